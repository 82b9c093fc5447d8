"""Estimates and diagnostics. The spread of independent chains' means allows for any autocorrelation."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array, Estimate, Findings, Table
from mcstudio.stats.intervals import UNSEEN_EVENTS, mapped, mean_estimate
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.factors import Factor, joined
from mcstudio_plugins.estimators.density.draws import DensityState
from mcstudio_plugins.estimators.density.tuning import TUNING

LOST_TERM = (
    "One term of the formula was never found, but bounds do not show that it is zero. If it is positive in "
    "some small region, that is missing from the draws: narrow the bounds."
)
ROUNDED_AWAY = (
    "Part of the density is lost to rounding, which moves {}. Write the formula without a difference of "
    "nearly equal numbers."
)
STEEP_POLE = (
    "The pole is too steep: part of the density lies closer to it than floats can reach, which moves {}. "
    "Sample the logarithm of the distance from the pole."
)
UNRESOLVED = "Bounds on this formula are too loose to rule out another narrow part, away from those found."


class DrawSummary:
    def __init__(self, box: Box, factors: list[Factor], state: DensityState) -> None:
        self._factors = factors
        self._box, self._state, self._by_chains, draws = box, state, state.acceptance is None, state.draws
        used = draws.counts > 0
        self._counts, self._total = draws.counts[used], float(draws.counts.sum())
        self._powers, self._visits = draws.powers[:, :, used], draws.visits[:, used]
        first, second, _ = self._powers
        with np.errstate(all="ignore"):
            mean = first.sum(axis=1, keepdims=True) / self._total
            self._moments = self._weighted(
                np.vstack([first, second - 2 * mean * first + mean * mean * self._counts])
            )

    def _weighted(self, sums: Array) -> Moments:
        """Of the chains' means. They are weighted, since a run may end before all are equally long."""
        means = sums.sum(axis=1, keepdims=True) / self._total
        return Moments.of(means + (sums - means * self._counts) / self._counts.mean())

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
            if not np.isnan(reference[j]).any():
                true_mean, true_sd = reference[j].tolist()
                mean, sd = mean.replace(reference=true_mean), sd.replace(reference=true_sd)
            # A moment that does not exist has no interval, in the plots either.
            estimates += [
                Estimate(each.name, each.value) if self._state.tails.lack_moment(order)[j] else each
                for order, each in enumerate((mean, sd), 1)
            ]
        return estimates

    @np.errstate(all="ignore")
    def findings(self) -> Findings:
        state, estimates, (r_hat, r_hat_of_modes) = self._state, self.estimates(), self._r_hats()
        tables, tails = self._tables(estimates, r_hat), state.tails
        overall = (
            f"The density appears improper: {tails.defect}. The results mean nothing." if tails.defect else ""
        )
        overall = overall or self._not_mixed(max(r_hat.max(), r_hat_of_modes)) or self._unvisited_mode()
        overall = overall or (LOST_TERM if any(survey.lost_term for survey in state.surveys) else "")
        # Each of these has a row for each variable, with a mark for its mean and one for its sd.
        missing, heavy = (np.column_stack([tails.lack_moment(k), tails.lack_moment(2 * k)]) for k in (1, 2))
        uneven = ~np.reshape([each.trusted for each in estimates], (-1, 2))
        uneven[:, 1] |= ~state.draws.reached.all(axis=0)
        # The mass that floats cannot place at a pole is missing from the draws.
        values, errors = np.reshape([(e.value, e.stderr or 0) for e in estimates], (-1, 2, 2)).transpose(
            2, 0, 1
        )
        away = np.abs(values[:, 0] - tails.poles)
        coarse = tails.unresolved[:, None] * np.column_stack([away, (away + values[:, 1]) / 2]) > errors / 2
        steep = coarse & (tails.poles == 0)[:, None]
        coarse |= (np.spacing(np.abs(state.scale.centre)) * 1e3 > state.scale.spread)[:, None]
        lost = (tails.lost > errors / 2) & ~missing
        doubts = {
            "The density's tails are so heavy that these do not exist: {}.": missing,
            "The density's tails are too heavy for a reliable interval on {}.": heavy & ~missing,
            "Too few draws have reached the tails for a reliable interval on {}. Draw more.": uneven & ~heavy,
            "Floating point is too coarse for {}. Shift the variable, or its pole, to 0.": coarse & ~steep,
            STEEP_POLE: steep,
            ROUNDED_AWAY: lost,
        }
        names = np.reshape([each.name for each in estimates], (-1, 2))
        warnings = [text.format(", ".join(names[marks])) for text, marks in doubts.items() if marks.any()]
        shown = tuple(
            each.replace(trusted=not (overall or doubted))
            for each, doubted in zip(estimates, (heavy | uneven | coarse | lost).flat, strict=True)
        )
        warnings = [overall] if overall else warnings
        if (undefined := state.draws.undefined).example is not None:
            warnings.append(
                f"The formula was undefined at {undefined.count:,} proposed points, such as "
                f"{self._box.describe(undefined.example)}. The density was taken as zero there."
            )
        return Findings(shown, tables, tuple(warnings), tuple(self._notes()))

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
        warm = all(survey.memory < math.inf for survey in self._state.surveys)
        most = TUNING.mixed_if_short if warm else TUNING.mixed
        limit = min(max(1 + 10 / self._counts.mean(), TUNING.mixed), most)
        if self._by_chains and self._counts.max() < 2:
            return "The chains have not mixed: none has made more than one draw. Draw more."
        if not self._by_chains or r_hat <= limit:
            return ""
        return (
            f"The chains have not mixed: R-hat is {r_hat:.3f}, and should be at most {limit:.3f}. The "
            "estimates and the weights of the modes cannot be relied on. Draw more."
        )

    def _by_factor(self) -> list[Array]:
        return np.split(self._visits, np.cumsum([len(survey.masses) for survey in self._state.surveys])[:-1])

    @np.errstate(all="ignore")
    def _unvisited_mode(self) -> str:
        """A mode of tiny weight still matters if it is far enough away."""
        state, errors = self._state, self._moments.sd[self._box.dimension :] / math.sqrt(len(self._counts))
        for factor, survey, visits in zip(self._factors, state.surveys, self._by_factor(), strict=True):
            seen = visits.sum(axis=1) if self._by_chains else survey.masses * self._total
            offsets = (survey.peaks.T - state.scale.centre[factor.rows]) / state.scale.spread[factor.rows]
            # What each mode adds to the error of the variance, beside that error as the chains show it.
            effects = (survey.masses / np.sqrt(np.maximum(seen, 1)))[:, None] * offsets**2
            missed = (seen < TUNING.fewest_visits) & (effects > errors[factor.rows] / 2).any(axis=1)
            if len(missed) > 1 and missed.any():
                place = factor.box.describe(survey.peaks[:, missed.argmax()])
                return f"The draws have not mixed: the far mode at {place} has had too few visits. Draw more."
        return ""

    def _modes(self) -> tuple[tuple[float, ...], ...]:
        """Each mode's weight, interval and peak. The factors are independent, so their shares multiply."""
        surveys, choices = self._state.surveys, []
        for survey, visits in zip(surveys, self._by_factor(), strict=True):
            shares = visits / self._counts if survey.has_separate_modes else np.ones((1, len(self._counts)))
            choices.append(list(zip(shares, survey.peaks.T, strict=False)))
        if not 1 < math.prod(map(len, choices)) <= TUNING.most_peaks:
            return ()
        modes = list(itertools.product(*choices))
        shares = np.array([math.prod(share for share, _ in mode) for mode in modes])
        moments, unseen, rows = self._weighted(shares * self._counts), UNSEEN_EVENTS / self._total, []
        for k, mode in enumerate(modes):
            weight = mean_estimate("", moments, k)
            # A mode that no draw has reached, or left, still has an interval.
            low, high = min(weight.low or 0, 1 - unseen), max(weight.high or 0, unseen)
            peak = joined(self._factors, [peak for _, peak in mode]).tolist()
            rows.append((*np.clip([weight.value, low, high], 0, 1).tolist(), *peak))
        return tuple(rows)

    def _tables(self, estimates: list[Estimate], r_hat: Array) -> tuple[Table, ...]:
        box, chains = self._box, self._by_chains
        rows = []
        for name, mean, sd, ratio in zip(box.names, estimates[::2], estimates[1::2], r_hat, strict=True):
            effective = (sd.value / mean.stderr) ** 2 if chains and mean.stderr else self._total
            size = round(min(effective, self._total)) if math.isfinite(effective) else None
            rows.append((name, size, float(ratio) if chains else None))
        tables = [
            Table(
                "diagnostics",
                ("variable", "ess", "r_hat"),
                tuple(rows),
                caption="Mixing of the draws",
                label="Mixing",
                column_labels=("Variable", "Effective number of draws", "R-hat"),
            )
        ]
        if chains and (modes := self._modes()):
            columns = ("weight", "low", "high", *(f"peak {name}" for name in box.names))
            labels = ("Weight", "Low end", "High end", *(f"{name} at the peak" for name in box.names))
            caption = "The share of the draws around each peak"
            tables.append(
                Table("modes", columns, modes, caption=caption, label="Modes", column_labels=labels)
            )
        return tuple(tables)

    def _notes(self) -> Iterator[str]:
        steps, jumps = self._state.draws.accepted / max(self._state.draws.proposed, 1)
        stride = max(survey.stride for survey in self._state.surveys)
        thinned = f", and one sweep in {stride} is kept" if stride > 1 else ""
        if self._by_chains:
            yield (
                f"{len(self._counts)} chains accepted {steps:.0%} of their steps and {jumps:.0%} of their "
                f"jumps. The warm-up is not counted{thinned}."
            )
        else:
            yield f"Rejection accepted {100 * steps:.3g}% of its proposals. The draws are independent."
        if any(survey.unresolved for survey in self._state.surveys):
            yield UNRESOLVED


def _sd(spread: float, variance: float) -> float:
    return spread * math.sqrt(max(variance, 0))
