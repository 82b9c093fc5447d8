"""An output of the mean of a few readings, whose t distribution has long tails as a matter of course."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mcstudio.api import Estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.unseen.allowance import much_wider

#: Up to these degrees of freedom a t has no fourth moment, so a sample's sd has no standard error.
FEW = 4
#: Only a t's tail lies so many standard uncertainties out.
FAR = 10
#: Undefined trials are tolerated up to this share of those outside the coverage interval.
NEGLIGIBLE = 0.05


@dataclass
class FewReadingsSummary(OutputSummary):
    """Where those tails spoil the mean and sd, it says so in a note, and no tolerance waits for them."""

    inputs: Inputs | None = None

    @cached_property
    def long_tailed(self) -> str:
        """The input whose t is why the mean or sd is in doubt; empty if none is."""
        assert self.inputs is not None
        names, evaluations = self.inputs.names, self.inputs.evaluations
        rows = [row for row in self.output.drivers if evaluations[row].is_studentised]
        if not rows or self.output.is_condition:
            return ""
        if self.undefined:
            example = self.tally.outputs[self.output.row].first_undefined.rows[0]
            rows = [
                row
                for row in rows
                if abs(example[row] - evaluations[row].value) > FAR * evaluations[row].uncertainty
            ]
            rows *= self.undefined < NEGLIGIBLE * (1 - self.coverage) * self.tally.count
        elif self.cause:
            together = next(
                (each.names for each in self.inputs.joint if self.cause.input in each.names),
                [self.cause.input],
            )
            rows = [row for row in rows if names[row] in together]
        elif (
            self.unseen
            and any(self._beyond)
            and much_wider((self.mean, self.drawn_mean), (self.sd, self._drawn_sd))
        ):
            source = self.unseen.source(self.moments)
            rows = [row for row in rows if source.endswith(f" value of {names[row]}")]
        else:
            is_in_doubt = self.infinite or not (self.mean.trusted and self.sd.trusted)
            rows = [row for row in rows if is_in_doubt and evaluations[row].df <= FEW]
        return names[min(rows, key=lambda row: evaluations[row].df)] if rows else ""

    @cached_property
    def estimates(self) -> list[Estimate]:
        mean, *others = found = super().estimates
        if not self.long_tailed:
            return found
        moments = [each.replace(trusted=False, binding=False) for each in (mean, others.pop(0))]
        return [*moments, *(map(self._with_undefined, others) if self.undefined else others)]

    def _with_undefined(self, quantile: Estimate) -> Estimate:
        """The undefined trials could all lie on either side of it."""
        if ".shortest_" in quantile.name:
            return quantile.replace(binding=False)
        p, share = float(self.sketch.cdf(quantile.value)), self.undefined / self.tally.count
        if not share < p < 1 - share:
            return quantile
        below, above = (quantile_estimate(quantile.name, self.sketch, p + way * share) for way in (-1, 1))
        return quantile.replace(low=below.low, high=above.high, trusted=below.trusted and above.trusted)

    def warning(self, inputs: Sequence[str]) -> str:
        if not self.long_tailed:
            return super().warning(inputs)
        is_known = all(each.trusted for each in self.estimates if each.binding)
        return (
            ""
            if is_known
            else f"More trials are needed to say how precisely the quantiles of {self.name} are known."
        )

    @cached_property
    def note(self) -> str:
        if not self.long_tailed:
            return super().note
        assert self.inputs is not None
        df = self.inputs.evaluations[self.inputs.names.index(self.long_tailed)].df
        return (
            f"With {degrees(df)}, {self.long_tailed} is drawn from a t distribution with long tails, so the "
            f"simulated mean and standard deviation of {self.name} need not settle. That is expected, and "
            "its median and coverage interval are sound."
        ) + f" They allow for the {self.undefined:,} trials in which it is undefined." * bool(self.undefined)


def degrees(df: float) -> str:
    return f"{df:,.10g} degree{'s' * (df != 1)} of freedom"
