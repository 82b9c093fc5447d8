"""Reads the draws. Chains are independent, so the spread of their means allows for any autocorrelation."""

import functools
import math

import numpy as np

from mcstudio.api import Array, Estimate, Findings, Record, Table
from mcstudio.stats.intervals import mapped, mean_estimate
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.density.draws import Draws, Scale
from mcstudio_plugins.estimators.density.exploration import Survey
from mcstudio_plugins.estimators.density.quadrature import Reference
from mcstudio_plugins.estimators.density.tails import SLACK, Tails

#: The highest R-hat allowed. Chains too short to reach it may have more, if the warm-up saw them mix.
MIXED, MIXED_IF_SHORT = 1.01, 1.05


class Setting(Record, stored_as="density.setting"):
    """All that is fixed before the first counted draw."""

    survey: Survey
    scale: Scale
    tails: Tails
    reference: Reference | None
    #: The share of proposals that rejection accepts; None for chains.
    acceptance: float | None


class Summary:
    def __init__(self, box: Box, setting: Setting, draws: Draws) -> None:
        self._box, self._setting, self._draws = box, setting, draws
        used = draws.counts > 0
        self._counts, self._total = draws.counts[used], float(draws.counts.sum())
        self._powers, self._visits = draws.powers[:, :, used], draws.visits[:, used]
        first, second, _ = self._powers
        with np.errstate(all="ignore"):
            mean = first.sum(axis=1, keepdims=True) / self._total
            sums = np.vstack([first, second - 2 * mean * first + mean * mean * self._counts, self._visits])
            means = sums.sum(axis=1, keepdims=True) / self._total
            # Each chain's mean, weighted by its length: a run may end before all are equally long.
            self._moments = Moments.of(means + (sums - means * self._counts) / self._counts.mean())

    def estimates(self) -> list[Estimate]:
        """The mean and the sd of each variable."""
        scale, reference, dimension = self._setting.scale, self._setting.reference, self._box.dimension
        estimates = []
        for j, name in enumerate(self._box.names):
            centre, spread = float(scale.centre[j]), float(scale.spread[j])
            mean = mean_estimate(f"{name}.mean", self._moments, j, scale=spread)
            variance = mean_estimate(f"{name}.sd", self._moments, dimension + j)
            mean = mapped(mean, centre.__add__).replace(stderr=mean.stderr)
            sd = mapped(variance, functools.partial(_sd, spread))
            if reference is not None:
                mean = mean.replace(reference=float(reference.means[j]))
                sd = sd.replace(reference=float(reference.sds[j]))
            estimates += [mean, sd]
        return estimates

    def findings(self) -> Findings:
        box, setting, estimates = self._box, self._setting, self.estimates()
        r_hat, r_hat_of_modes = self._r_hats()
        warnings, orders = [], setting.tails.orders
        if setting.tails.defect:
            warnings.append(f"{setting.tails.defect} The results mean nothing.")
            orders = np.zeros(box.dimension)
        elif doubt := self._not_mixed(max(r_hat.max(), r_hat_of_modes)) or self._unvisited_mode():
            warnings.append(doubt)
        doubted = bool(warnings)
        heavy = np.array([orders <= 2 + SLACK, orders <= 4 + SLACK])
        missing = np.array([orders <= 1 + SLACK, orders <= 2 + SLACK])
        extremes, reach = self._draws.extremes, setting.tails.reach
        uneven = ~np.array([each.trusted for each in estimates]).reshape(-1, 2).T
        uneven[1] |= (extremes[0] > reach[0]) | (extremes[1] < reach[1])
        coarse = np.spacing(np.abs(setting.scale.centre)) * 1e3 > setting.scale.spread
        for marked, message in (
            (missing, "The density's tails are so heavy that these do not exist: {}."),
            (heavy & ~missing, "The density's tails are too heavy for a reliable interval on {}."),
            (
                uneven & ~heavy,
                "Too few draws have reached the tails for a reliable interval on {}. Draw more.",
            ),
            (
                np.array([coarse, coarse]),
                "Floating point is too coarse for {}. Shift the variable to 0.",
            ),
        ):
            names = [each.name for each, mark in zip(estimates, marked.T.ravel(), strict=True) if mark]
            if names and not doubted:
                warnings.append(message.format(", ".join(names)))
        trusted = ~(heavy | uneven | coarse | doubted)
        tables = self._tables(estimates, r_hat)
        for index, (trust, absent) in enumerate(zip(trusted.T.ravel(), missing.T.ravel(), strict=True)):
            each = estimates[index]
            estimates[index] = (Estimate(each.name, each.value) if absent else each).replace(
                trusted=bool(trust)
            )
        if setting.survey.lost_term:
            warnings.append(
                "One term of the formula was zero at every point tried. If it is positive in some small "
                "region, that mode is missing from the draws: narrow the bounds."
            )
        if self._draws.undefined[-1]:
            warnings.append(
                f"The formula was undefined at {self._draws.undefined[-1]:,.0f} proposed points, such as "
                f"{box.describe(self._draws.undefined[:-1])}. The density was taken as zero there."
            )
        return Findings(tuple(estimates), tables, tuple(warnings), (self._note(),))

    def _r_hats(self) -> tuple[Array, float]:
        """For each variable, the worse of its value's and its square's; and the worst of the modes'."""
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
        limit = MIXED
        if self._setting.survey.memory < math.inf:
            limit = min(max(1 + 10 / self._counts.mean(), MIXED), MIXED_IF_SHORT)
        if self._setting.acceptance is None and self._counts.max() < 2:
            return "The chains have not mixed: none has made more than one draw. Draw more."
        if self._setting.acceptance is not None or r_hat <= limit:
            return ""
        return (
            f"The chains have not mixed: R-hat is {r_hat:.3f}, and should be at most {limit:.3f}. The "
            "estimates and the weights of the modes cannot be relied on. Draw more."
        )

    def _unvisited_mode(self) -> str:
        """A mode of tiny weight still matters if it is far enough away."""
        found, scale, dimension = self._setting.survey, self._setting.scale, self._box.dimension
        if self._setting.acceptance is None:
            rare = self._visits.sum(axis=1) < 20
        else:
            rare = found.masses * self._total < 20
        with np.errstate(all="ignore"):
            effects = found.masses * ((found.peaks - scale.centre[:, None]) / scale.spread[:, None]) ** 2
            errors = self._moments.sd[dimension : 2 * dimension, None] / math.sqrt(len(self._counts))
        if len(rare) == 1 or not (missed := rare & (effects > errors / 2).any(axis=0)).any():
            return ""
        place = self._box.describe(found.peaks[:, missed.argmax()])
        return f"The draws have not mixed: the far mode at {place} has had too few visits. Draw more."

    def _tables(self, estimates: list[Estimate], r_hat: Array) -> tuple[Table, ...]:
        box, chains = self._box, self._setting.acceptance is None
        rows = []
        for name, mean, sd, ratio in zip(box.names, estimates[::2], estimates[1::2], r_hat, strict=True):
            effective = (sd.value / mean.stderr) ** 2 if chains and mean.stderr else self._total
            size = round(min(effective, self._total)) if math.isfinite(effective) else None
            rows.append((name, size, float(ratio) if chains else None))
        tables = [
            Table("diagnostics", ("variable", "ess", "r_hat"), tuple(rows), caption="Mixing of the draws")
        ]
        if chains and self._setting.survey.has_separate_modes:
            peaks = self._setting.survey.peaks.T.tolist()
            shares = [mean_estimate("", self._moments, 2 * box.dimension + k) for k in range(len(peaks))]
            shares = [mapped(share, lambda value: min(max(value, 0.0), 1.0)) for share in shares]
            modes = tuple((s.value, s.low, s.high, *peak) for s, peak in zip(shares, peaks, strict=True))
            columns = ("weight", "low", "high", *(f"peak {name}" for name in box.names))
            tables.append(Table("modes", columns, modes, caption="The share of the draws around each peak"))
        return tuple(tables)

    def _note(self) -> str:
        steps, jumps = self._draws.moves[0] / np.maximum(self._draws.moves[1], 1)
        if self._setting.acceptance is not None:
            return f"Rejection accepted {100 * steps:.3g}% of its proposals. The draws are independent."
        return (
            f"{len(self._counts)} chains accepted {steps:.0%} of their steps and {jumps:.0%} of their jumps. "
            "The warm-up is not counted."
        )


def _sd(spread: float, variance: float) -> float:
    return spread * math.sqrt(max(variance, 0))
