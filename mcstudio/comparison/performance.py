"""What many repeats say about one estimate. Every figure has its own Monte Carlo standard error."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.stats.intervals import t_quantile

#: What is kept of an estimate in each repeat. NaN stands for what is missing.
KEPT = ("value", "low", "high", "truth")
RESULT = np.dtype([(name, float) for name in KEPT])


class Measure(NamedTuple):
    value: float = math.nan
    #: Its standard error, and the number of repeats behind that.
    error: float = math.nan
    repeats: int = 0

    @property
    def half_width(self) -> float:
        """Of its 95% interval, which is what follows a ± everywhere."""
        return self.error * t_quantile(self.repeats - 1) if self.repeats > 1 else math.nan


@dataclass(frozen=True, eq=False)
class Performance:
    #: A `RESULT` for each repeat.
    results: NDArray[np.void]
    #: How many repeats gave a value.
    count: int
    truth: float
    mean: Measure
    bias: Measure
    spread: Measure
    rmse: Measure
    coverage: Measure

    def error(self, has_truth: bool) -> Measure:
        return self.rmse if has_truth else self.spread

    @classmethod
    def of(cls, results: NDArray[np.void]) -> "Performance":
        values, low, high, truth = (results[name][np.isfinite(results["value"])] for name in KEPT)
        known = np.isfinite(truth)
        errors = (values - truth)[known]
        judged = known & ~np.isnan(low) & ~np.isnan(high)
        return cls(
            results,
            len(values),
            float(truth[known][-1]) if known.any() else math.nan,
            mean(values),
            mean(errors),
            spread(values),
            root_mean_square(errors),
            proportion(((low <= truth) & (truth <= high))[judged]),
        )


def _scaled(values: Array) -> tuple[Array, float]:
    """Values near 1, so that their powers neither overflow nor vanish."""
    scale = float(np.abs(values).max()) or 1.0
    return values / scale, scale


def mean(values: Array) -> Measure:
    if len(values) == 0:
        return Measure()
    return Measure(
        float(values[0] + (values - values[0]).mean()),
        spread(values).value / math.sqrt(len(values)),
        len(values),
    )


def spread(values: Array) -> Measure:
    """The standard deviation. Its error uses the fourth moment, as the values need not be normal."""
    count = len(values)
    if count < 2:
        return Measure()
    shifted = values - values[0]
    deviations, scale = _scaled(shifted - shifted.mean())
    squares = deviations * deviations
    variance = float(squares.sum()) / (count - 1)
    if variance == 0:
        return Measure(0.0, 0.0, count)
    kurtosis = float(squares @ squares / count / squares.mean() ** 2)
    deviation = scale * math.sqrt(variance)
    return Measure(
        deviation, deviation * math.sqrt((kurtosis - (count - 3) / (count - 1)) / (4 * count)), count
    )


def root_mean_square(errors: Array) -> Measure:
    if len(errors) == 0:
        return Measure()
    scaled, scale = _scaled(errors)
    square = mean(scaled * scaled)
    root = math.sqrt(square.value)
    return Measure(scale * root, scale * square.error / (2 * root) if root else square.error, len(errors))


def proportion(hits: Array) -> Measure:
    """The error adds two hits and two misses, after Agresti and Coull, so that it is never zero."""
    if len(hits) == 0:
        return Measure()
    padded = (hits.sum() + 2) / (len(hits) + 4)
    return Measure(float(hits.mean()), math.sqrt(padded * (1 - padded) / (len(hits) + 4)), len(hits))
