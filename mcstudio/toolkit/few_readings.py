"""An output of the mean of a few readings, whose t distribution has long tails as a matter of course."""

from dataclasses import dataclass
from functools import cached_property
from collections.abc import Sequence

from mcstudio.api import Estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_summary import QUANTILES, OutputSummary
from mcstudio.toolkit.outputs import coverage_levels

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
        """The input whose t is why the mean or sd is in doubt; empty if there is no doubt, or another reason."""
        assert self.inputs is not None
        names, evaluations = self.inputs.names, self.inputs.evaluations
        rows = [row for row in self.output.drivers if evaluations[row].is_studentised]
        if not rows or self.output.is_condition:
            return ""
        if self.undefined:
            example = self.tally.outputs[self.output.row].first_undefined.rows[0]
            rows = [row for row in rows if abs(example[row] - evaluations[row].value) > FAR * evaluations[row].uncertainty]
            rows *= self.undefined < NEGLIGIBLE * (1 - self.coverage) * self.tally.count
        elif self.cause:
            together = next((each.names for each in self.inputs.joint if self.cause.input in each.names), [self.cause.input])
            rows = [row for row in rows if names[row] in together]
        else:
            is_in_doubt = self.infinite or not (self.mean.trusted and self.sd.trusted)
            rows = [row for row in rows if is_in_doubt and evaluations[row].df <= FEW]
        return names[min(rows, key=lambda row: evaluations[row].df)] if rows else ""

    @cached_property
    def estimates(self) -> list[Estimate]:
        found = {each.name: each for each in super().estimates}
        if self.long_tailed:
            found = {name: each.replace(binding=each.binding and not self.undefined) for name, each in found.items()}
            for name in (f"{self.name}.mean", f"{self.name}.sd"):
                found[name] = found[name].replace(binding=False)
            for key, p in zip(QUANTILES, coverage_levels(self.coverage), strict=True) if self.undefined else ():
                name, share = f"{self.name}.{key}", self.undefined / self.tally.count
                # The undefined trials could all lie on either side.
                below, above = (quantile_estimate(name, self.sketch, p + way * share) for way in (-1, 1))
                found[name] = found[name].replace(
                    low=below.low, high=above.high, trusted=below.trusted and above.trusted, binding=True
                )
        return list(found.values())

    def warning(self, inputs: Sequence[str]) -> str:
        if self.long_tailed and all(each.trusted for each in self.estimates if each.binding):
            return ""
        return super().warning(inputs)

    @cached_property
    def note(self) -> str:
        if not self.long_tailed:
            return super().note
        assert self.inputs is not None
        df = self.inputs.evaluations[self.inputs.names.index(self.long_tailed)].df
        undefined = f" They make it undefined in {self.undefined:,} trials, which that interval allows for."
        return (
            f"With {degrees(df)}, {self.long_tailed} is drawn from a t distribution with long tails, so the simulated "
            f"mean and standard deviation of {self.name} need not settle. That is expected, and its median and "
            f"coverage interval are sound.{undefined * bool(self.undefined)}"
        )


def degrees(df: float) -> str:
    return f"{df:,.10g} degree{'s' * (df != 1)} of freedom"
