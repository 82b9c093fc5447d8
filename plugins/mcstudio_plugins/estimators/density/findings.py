"""Estimates and diagnostics. The spread of independent chains' means allows for any autocorrelation."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array, Estimate, Findings, Table
from mcstudio.stats.intervals import mapped, mean_estimate
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.density.draws import DensityState
from mcstudio_plugins.estimators.density.tuning import TUNING


class DrawSummary:
    def __init__(self, box: Box, state: DensityState) -> None:
        self._box, self._state, self._by_chains, draws = box, state, state.acceptance is None, state.draws
        used = draws.counts > 0
        self._counts, self._total = draws.counts[used], float(draws.counts.sum())
        self._powers, self._visits = draws.powers[:, :, used], draws.visits[:, used]
        first, second, _ = self._powers
        with np.errstate(all="ignore"):
            mean = first.sum(axis=1, keepdims=True) / self._total
            sums = np.vstack([first, second - 2 * mean * first + mean * mean * self._counts, self._visits])
            means = sums.sum(axis=1, keepdims=True) / self._total
            # Each chain's mean of every variable, of their squared deviations, and of its visits to each
            # mode. They are weighted by its length, since a run may end before all are equally long.
            self._moments = Moments.of(means + (sums - means * self._counts) / self._counts.mean())

    def estimates(self) -> list[Estimate]:
        """The mean and the sd of each variable."""
        scale, reference, dimension = self._state.scale, self._state.reference, self._box.dimension
        estimates = []
        for j, name in enumerate(self._box.names):
            centre, spread = float(scale.centre[j]), float(scale.spread[j])
            mean = mean_estimate(f"{name}.mean", self._moments, j, scale=spread)
            variance = mean_estimate(f"{name}.sd", self._moments, dimension + j)
            mean = mapped(mean, centre.__add__).replace(stderr=mean.stderr)
            sd = mapped(variance, functools.partial(_sd, spread))
            if reference is not None:
                true_mean, true_sd = reference[j].tolist()
                mean, sd = mean.replace(reference=true_mean), sd.replace(reference=true_sd)
            estimates += [mean, sd]
        return estimates

    def findings(self) -> Findings:
        state, estimates, (r_hat, r_hat_of_modes) = self._state, self.estimates(), self._r_hats()
        tables, tails = self._tables(estimates, r_hat), state.tails
        overall = f"{tails.defect} The results mean nothing." if tails.defect else ""
        overall = overall or self._not_mixed(max(r_hat.max(), r_hat_of_modes)) or self._unvisited_mode()
        # Each of these has a row for each variable, with a mark for its mean and one for its sd.
        missing, heavy = (np.column_stack([tails.lack_moment(k), tails.lack_moment(2 * k)]) for k in (1, 2))
        uneven = ~np.reshape([each.trusted for each in estimates], (-1, 2))
        uneven[:, 1] |= ~state.draws.reached.all(axis=0)
        coarse = np.repeat(np.spacing(np.abs(state.scale.centre)) * 1e3 > state.scale.spread, 2).reshape(
            -1, 2
        )
        doubts = {
            "The density's tails are so heavy that these do not exist: {}.": missing,
            "The density's tails are too heavy for a reliable interval on {}.": heavy & ~missing,
            "Too few draws have reached the tails for a reliable interval on {}. Draw more.": uneven & ~heavy,
            "Floating point is too coarse for {}. Shift the variable to 0.": coarse,
        }
        names = np.reshape([each.name for each in estimates], (-1, 2))
        warnings = [text.format(", ".join(names[marks])) for text, marks in doubts.items() if marks.any()]
        shown = tuple(
            (Estimate(each.name, each.value) if absent else each).replace(trusted=not (overall or doubted))
            for each, absent, doubted in zip(
                estimates, missing.flat, (heavy | uneven | coarse).flat, strict=True
            )
        )
        return Findings(
            shown, tables, (*([overall] if overall else warnings), *self._gaps()), (self._note(),)
        )

    def _gaps(self) -> Iterator[str]:
        """Warnings about parts of the formula that gave no draws."""
        if self._state.survey.lost_term:
            yield (
                "One term of the formula was zero at every point tried. If it is positive in some small "
                "region, that mode is missing from the draws: narrow the bounds."
            )
        if (undefined := self._state.draws.undefined).example is not None:
            yield (
                f"The formula was undefined at {undefined.count:,} proposed points, such as "
                f"{self._box.describe(undefined.example)}. The density was taken as zero there."
            )

    def _r_hats(self) -> tuple[Array, float]:
        """R-hat (Gelman and Rubin, 1992) of each variable or its square, and the worst of the modes'."""
        first, second, fourth = self._powers
        sums, squares = np.vstack([first, second, self._visits]), np.vstack([second, fourth, self._visits])
        with np.errstate(all="ignore"):
            overall = squares.sum(axis=1) - sums.sum(axis=1) ** 2 / self._total
            within = squares.sum(axis=1) - (sums**2 / self._counts).sum(axis=1)
            # Without the usual correction for length, so that short chains cannot pass for mixed ones.
            ratios = np.sqrt(np.where(overall == 0, 1, np.where(within > 0, overall / within, np.inf)))
        of_variables = ratios[: 2 * len(first)].reshape(2, -1).max(axis=0)
        return of_variables, float(ratios[2 * len(first) :].max())

    def _not_mixed(self, r_hat: float) -> str:
        most = TUNING.mixed_if_short if self._state.survey.memory < math.inf else TUNING.mixed
        limit = min(max(1 + 10 / self._counts.mean(), TUNING.mixed), most)
        if self._by_chains and self._counts.max() < 2:
            return "The chains have not mixed: none has made more than one draw. Draw more."
        if not self._by_chains or r_hat <= limit:
            return ""
        return (
            f"The chains have not mixed: R-hat is {r_hat:.3f}, and should be at most {limit:.3f}. The "
            "estimates and the weights of the modes cannot be relied on. Draw more."
        )

    def _unvisited_mode(self) -> str:
        """A mode of tiny weight still matters if it is far enough away."""
        survey, scale, dimension = self._state.survey, self._state.scale, self._box.dimension
        rare = (
            self._visits.sum(axis=1) if self._by_chains else survey.masses * self._total
        ) < TUNING.fewest_visits
        with np.errstate(all="ignore"):
            effects = survey.masses * ((survey.peaks - scale.centre[:, None]) / scale.spread[:, None]) ** 2
            errors = self._moments.sd[dimension : 2 * dimension, None] / math.sqrt(len(self._counts))
        if len(rare) == 1 or not (missed := rare & (effects > errors / 2).any(axis=0)).any():
            return ""
        place = self._box.describe(survey.peaks[:, missed.argmax()])
        return f"The draws have not mixed: the far mode at {place} has had too few visits. Draw more."

    def _tables(self, estimates: list[Estimate], r_hat: Array) -> tuple[Table, ...]:
        box, chains = self._box, self._by_chains
        rows = []
        for name, mean, sd, ratio in zip(box.names, estimates[::2], estimates[1::2], r_hat, strict=True):
            effective = (sd.value / mean.stderr) ** 2 if chains and mean.stderr else self._total
            size = round(min(effective, self._total)) if math.isfinite(effective) else None
            rows.append((name, size, float(ratio) if chains else None))
        tables = [
            Table("diagnostics", ("variable", "ess", "r_hat"), tuple(rows), caption="Mixing of the draws")
        ]
        if chains and self._state.survey.has_separate_modes:
            peaks = self._state.survey.peaks.T.tolist()
            shares = [mean_estimate("", self._moments, 2 * box.dimension + k) for k in range(len(peaks))]
            shares = [mapped(share, lambda value: min(max(value, 0.0), 1.0)) for share in shares]
            modes = tuple((s.value, s.low, s.high, *peak) for s, peak in zip(shares, peaks, strict=True))
            columns = ("weight", "low", "high", *(f"peak {name}" for name in box.names))
            tables.append(Table("modes", columns, modes, caption="The share of the draws around each peak"))
        return tuple(tables)

    def _note(self) -> str:
        steps, jumps = self._state.draws.accepted / max(self._state.draws.proposed, 1)
        if not self._by_chains:
            return f"Rejection accepted {100 * steps:.3g}% of its proposals. The draws are independent."
        return (
            f"{len(self._counts)} chains accepted {steps:.0%} of their steps and {jumps:.0%} of their jumps. "
            "The warm-up is not counted."
        )


def _sd(spread: float, variance: float) -> float:
    return spread * math.sqrt(max(variance, 0))
