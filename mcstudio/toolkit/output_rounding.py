"""What rounding in its formula can do to an output's estimates. More trials do not lessen it."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Estimate
from mcstudio.toolkit.rounding import NEGLIGIBLE, Rounding

#: Rounding gets a warning above this share of the output's sd, where it shows in a two-digit uncertainty.
SERIOUS = 0.01
#: Above this share it gets a note, once it is most of an interval.
NOTICEABLE = 1e-6
#: A quantile is moved by the errors of about so many of the nearest values.
NEIGHBOURS = 32


class RoundedOutput(NamedTuple):
    estimates: list[Estimate]
    warning: str = ""
    note: str = ""


class RareRounding(NamedTuple):
    """At points that the trials looked at are too few to meet, with the chance that each stands for."""

    rounding: Rounding
    weights: Array


class OutputRounding:
    """Judged from the errors in some of the trials."""

    @np.errstate(all="ignore")
    def __init__(self, name: str, rounding: Rounding, is_condition: bool, rare: RareRounding | None) -> None:
        self._name, self._rounding, self._is_condition = name, rounding, is_condition
        defined = np.isfinite(rounding.values)
        self._values, self._sizes = rounding.values[defined], rounding.error.size[defined]
        self._mean = self._sd = 0.0
        if unit := float(self._sizes.max(initial=0.0)):  # In this unit, squares stay within floats.
            shift, radius = (each[defined] / unit for each in rounding.error)
            self._mean = unit * (_largest_mean(shift) + float(radius.mean()))
            self._sd = unit * (_change_in_sd(self._values, shift, unit) + math.sqrt((radius**2).mean()))
        self._rare, self._rare_sd = np.zeros((3, 0)), 0.0
        if rare and len(self._values):
            self._add(rare)

    def _add(self, rare: RareRounding) -> None:
        values, sizes, weights = rare.rounding.values, rare.rounding.error.size, rare.weights
        self._rare = np.array([values, sizes, weights])[:, np.isfinite(values)]
        mean, sd = float(weights @ sizes), math.hypot(*np.sqrt(weights) * sizes)
        if sd > self._sd:
            self._rounding = rare.rounding.at(np.argsort(-weights * sizes)[:1])
        self._mean, self._sd = self._mean + mean, self._sd + sd
        # The trials' own sd may hold nothing of these values, beside which their errors may be small.
        values, _, weights = self._rare
        self._rare_sd = math.hypot(*np.sqrt(weights) * (values - np.median(self._values)))

    @np.errstate(all="ignore")
    def applied(self, estimates: Sequence[Estimate]) -> RoundedOutput:
        """`estimates` are the output's mean, and unless it is a condition, its sd and then its quantiles."""
        if not (self._mean or self._sd):
            return RoundedOutput(list(estimates))
        mean = estimates[0]
        errors = [self._mean]
        if self._is_condition:
            size = max(min(mean.value, 1 - mean.value), mean.half_width or 0.0)
        else:
            size = max(self._rare_sd, estimates[1].value) or abs(mean.value)
            errors += [
                self._sd if estimates[1].high != 0 else 0.0,
                *self._of_quantiles(np.array([each.value for each in estimates[2:]])),
            ]
        widened = [_widened(each, error, size) for each, error in zip(estimates, errors, strict=True)]
        spread = widened[0 if self._is_condition else 1]  # A probability and an sd cannot be negative.
        if spread.low is not None and spread.high is not None:
            high = min(spread.high, 1.0) if self._is_condition else spread.high
            widened[0 if self._is_condition else 1] = spread.replace(low=max(spread.low, 0.0), high=high)
        worst = max(errors[:2])
        leads = any(
            error > (each.half_width or 0.0) for each, error in zip(estimates[:2], errors, strict=False)
        )
        if not (worst > SERIOUS * size or (leads and worst > NOTICEABLE * size)):
            return RoundedOutput(widened)
        text = (
            f"Rounding can move the results for {self._name} by about {worst:.2g}: {self._rounding.cause()}."
        )
        text += " The intervals allow for it, and more trials will not lessen it." * (mean.low is not None)
        shift, radius = self._rounding.error
        # A constant that may really be 0, such as sin(pi), has lost nothing.
        may_be_zero = mean.low == mean.high == 0 and (np.abs(shift) <= radius).all()
        if worst > SERIOUS * size and not may_be_zero:
            advice = " Rewrite the formula to avoid it, or work with differences from a nominal value."
            return RoundedOutput(widened, warning=text + advice)
        return RoundedOutput(widened, note=text)

    def _of_quantiles(self, quantiles: Array) -> list[float]:
        """A value that is too far off to be moved past one counts only by its relative error."""
        distances = np.abs(self._values - quantiles[:, None])
        rank = min(NEIGHBOURS, len(self._values) - 1)
        near = np.partition(distances, rank)[:, rank, None]
        moves = self._sizes * np.where(distances <= near + self._sizes, 1.0, near / distances)
        errors = np.fmax.reduce(moves, axis=1, initial=0.0).clip(max=sys.float_info.max)
        # Rare values that may belong on its other side move it by their share of the ranks.
        values, sizes, chances = self._rare
        for at in range(len(quantiles) if len(values) else 0):
            crossing = np.abs(values - quantiles[at]) <= sizes
            moved = chances[crossing].sum() * 2 * near[at, 0] * len(self._values) / max(rank, 1)
            errors[at] += min(moved, sizes[crossing].max(initial=0))
        return list(errors.tolist())


def _largest_mean(values: Array) -> float:
    """The size that their mean could have in all trials: three standard errors more than in these."""
    return abs(float(values.mean())) + 3 * float(values.std()) / math.sqrt(len(values))


def _change_in_sd(values: Array, shift: Array, unit: float) -> float:
    """In `unit`s, as `shift` is. Errors that are independent of the values count only to second order."""
    deviations, shift = (values - values[0]) / unit, shift - shift.mean()
    deviations -= deviations.mean()
    change = _largest_mean(shift * (2 * deviations + shift)) / (deviations.std() + (deviations + shift).std())
    # The triangle inequality, with the same allowance for the trials that were not looked at.
    return float(np.fmin(change, math.sqrt(_largest_mean(shift**2))))


def _widened(estimate: Estimate, error: float, size: float) -> Estimate:
    """A negligible error is left out, so a die's median stays exact and an end at 0 stays there."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if low is None or high is None or not error > NEGLIGIBLE * min(high - low or size, size):
        return estimate
    return estimate.replace(
        low=min(low - error, math.nextafter(value, -math.inf)),
        high=max(high + error, math.nextafter(value, math.inf)),
        stderr=None if estimate.stderr is None else math.hypot(estimate.stderr, error / 2),
    )
