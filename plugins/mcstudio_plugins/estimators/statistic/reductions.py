"""The functions that turn a sample into a number, and what each one tends to in a whole population."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio.formula import Signature
from mcstudio.toolkit.outputs import scaled


class WeightedValues(NamedTuple):
    """A population: values, their probabilities, and the size of the samples drawn from it."""

    values: Array
    weights: Array
    size: int

    def mean(self) -> float:
        centre = self.values[self.weights.argmax()]
        return float(centre + np.sum(self.weights * (self.values - centre)))

    def variance(self) -> float:
        return float(np.sum(self.weights * (self.values - self.mean()) ** 2))

    def ascending(self) -> tuple[Array, Array]:
        """The values in order, and the probability up to and including each."""
        order = np.argsort(self.values, kind="stable")
        return self.values[order], np.cumsum(self.weights[order])

    def quantile(self, p: float) -> float:
        """Where a whole gap between two values qualifies, its middle."""
        values, cumulative = self.ascending()
        places = np.searchsorted(cumulative, [p - 1e-12, p + 1e-12])
        return float(values.take(places, mode="clip").mean())

    def trimmed_mean(self, share: float) -> float:
        values, cumulative = self.ascending()
        kept = np.diff(np.clip(cumulative, share, 1 - share), prepend=share)
        return WeightedValues(values[kept > 0], kept[kept > 0] / kept.sum(), self.size).mean()


def _quantile(rows: Array, p: float) -> Array:
    """Straight between order statistics, as in NumPy, R and spreadsheets."""
    rank, fraction = divmod(p * (rows.shape[1] - 1), 1)
    rows.partition(int(rank), axis=1)
    below = rows[:, int(rank)].copy()
    return below + fraction * (rows[:, int(rank) + 1 :].min(axis=1) - below) if fraction else below


def _cut(size: int, share: float) -> int:
    return min(math.floor(share * size + 1e-9), (size - 1) // 2)


def _trimmed_mean(rows: Array, share: float) -> Array:
    cut = _cut(size := rows.shape[1], share)
    rows.sort(axis=1)
    return np.asarray(rows[:, cut : size - cut].mean(axis=1))


@kernel(fastmath={"reassoc"})
def _variance(rows: Array) -> Array:
    count, size = rows.shape
    variances = np.empty(count)
    for row in range(count):
        # Measured from the first value, it is exactly zero when all the values are the same.
        first, total, squares = rows[row, 0], 0.0, 0.0
        for i in range(size):
            total += scaled(rows[row, i], first, 1.0)
        for i in range(size):
            squares += scaled(scaled(rows[row, i], first, 1.0), total / size, 1.0) ** 2
        variances[row] = squares / (size - 1)
    return variances


def _sd(rows: Array) -> Array:
    sd: Array = np.sqrt(_variance(rows))
    extreme = ~((sd > 1e-140) & (sd < 1e140))  # Squares may have underflowed or overflowed.
    if extreme.any():
        unit = np.abs(rows[extreme]).max(axis=1) + 1e-300
        sd[extreme] = unit * np.sqrt(_variance(rows[extreme] / unit[:, None]))
    return sd


@np.errstate(all="ignore")
def standard_error(influences: Array) -> Array:
    """Of each row's statistic, by the delta method."""
    return _sd(influences) / math.sqrt(influences.shape[1])


def _on_variance(rows: Array, _: Array) -> Array:
    return np.asarray((rows - rows.mean(axis=1, keepdims=True)) ** 2)


def _on_sd(rows: Array, sds: Array) -> Array:
    unit = np.where(sds > 0, sds, 1.0)[:, None]
    influences: Array = rows - rows.mean(axis=1, keepdims=True)
    influences *= influences * (0.5 / unit)
    return influences


def _counted_sum(rows: Array, counts: Array) -> Array:
    return np.asarray((rows * counts).sum(axis=1))  # Pairwise, which rounds less than a matrix product.


def _counted_mean(rows: Array, counts: Array) -> Array:
    return np.asarray(_counted_sum(rows, counts) / counts.sum())


def _counted_sd(rows: Array, counts: Array) -> Array:
    offsets = rows - rows[:, [len(counts) // 2]]
    unit = np.abs(offsets).max(axis=1) + 1e-300  # Squares could underflow or overflow.
    offsets /= unit[:, None]
    offsets -= _counted_mean(offsets, counts)[:, None]
    return np.asarray(unit * np.sqrt(offsets**2 @ counts / (counts.sum() - 1)))


def _between_ranks(rows: Array, counts: Array, first: float, last: float) -> Array:
    """The mean over a stretch of ranks, in which the least value goes from 0 to 1."""
    order = rows.argsort(axis=1, kind="stable")
    kept = np.diff(counts[order].cumsum(axis=1).clip(first, last), prepend=first) / (last - first)
    return np.asarray((np.where(kept > 0, np.take_along_axis(rows, order, axis=1), 0) * kept).sum(axis=1))


def _counted_quantile(rows: Array, counts: Array, p: float = 0.5) -> Array:
    rank = p * (counts.sum() - 1)
    return _between_ranks(rows, counts, rank, rank + 1)


def _counted_trimmed_mean(rows: Array, counts: Array, share: float) -> Array:
    cut = _cut(size := int(counts.sum()), share)
    return _between_ranks(rows, counts, cut, size - cut)


class Reducer(NamedTuple):
    #: Takes one sample to a row, and may reorder each row.
    of_samples: Callable[..., Array]
    #: A sum's is for each value.
    of_population: Callable[..., float]
    #: As `of_samples`, where each column stands for a count of values.
    of_counted: Callable[..., Array]
    signature: Signature = Signature()
    least_size: int = 1
    #: If it is smooth: from the rows and their results, each value's influence, up to a constant.
    influences: Callable[[Array, Array], Array] | None = None


REDUCERS = {
    "mean": Reducer(
        lambda rows: rows.mean(axis=1), WeightedValues.mean, _counted_mean, influences=lambda rows, _: rows
    ),
    "sum": Reducer(
        lambda rows: rows.sum(axis=1),
        WeightedValues.mean,
        _counted_sum,
        influences=lambda rows, _: rows * rows.shape[1],
    ),
    "var": Reducer(
        _variance,
        WeightedValues.variance,
        lambda *given: _counted_sd(*given) ** 2,
        least_size=2,
        influences=_on_variance,
    ),
    "sd": Reducer(_sd, lambda whole: whole.variance() ** 0.5, _counted_sd, least_size=2, influences=_on_sd),
    "min": Reducer(
        lambda rows: rows.min(axis=1), lambda whole: whole.values.min(), lambda rows, _: rows.min(axis=1)
    ),
    "max": Reducer(
        lambda rows: rows.max(axis=1), lambda whole: whole.values.max(), lambda rows, _: rows.max(axis=1)
    ),
    "median": Reducer(
        lambda rows: _quantile(rows, 0.5), lambda whole: whole.quantile(0.5), _counted_quantile
    ),
    "quantile": Reducer(_quantile, WeightedValues.quantile, _counted_quantile, Signature("x, p", 2, 2)),
    "trimmed_mean": Reducer(
        _trimmed_mean, WeightedValues.trimmed_mean, _counted_trimmed_mean, Signature("x, share", 2, 2)
    ),
}
