"""Mergeable moments, up to the fourth, that keep their digits at any offset and scale."""

import math
from typing import Self

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.core.records import Tally

# The mean is ORIGIN + OFFSET, which together hold more digits than one float. The central sums are
# in units of half the range, so that a fourth power neither overflows nor vanishes.
_LOW, _HIGH, _ORIGIN, _OFFSET, _SUM2, _SUM3, _SUM4 = range(7)
_SMALLEST_UNIT = 1e-305


class Moments(Tally, stored_as="moments"):
    """Of k series with the same count. Each property is an array of k, with NaN where undefined."""

    count: int
    table: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        """`values` has shape (n,) or (k, n). Leave out NaN and infinities: they spoil their series."""
        rows = np.ascontiguousarray(values if values.ndim == 2 else values[None], dtype=np.float64)
        table = np.full((7, len(rows)), np.nan)
        if rows.size:
            np.minimum.reduce(rows, axis=1, out=table[_LOW])
            np.maximum.reduce(rows, axis=1, out=table[_HIGH])
            _measure(rows, table)
        return cls(rows.shape[1], table)

    def merge(self, later: Self) -> Self:
        if not (self.count and later.count):
            return self if self.count else later
        table = np.empty_like(self.table)
        _combine(self.table, float(self.count), later.table, float(later.count), table)
        return type(self)(self.count + later.count, table)

    @property
    def min(self) -> Array:
        return self.table[_LOW, :]

    @property
    def max(self) -> Array:
        return self.table[_HIGH, :]

    @property
    def mean(self) -> Array:
        return self.table[_ORIGIN, :] + self.table[_OFFSET, :]

    @property
    def sd(self) -> Array:
        """With divisor n - 1."""
        if self.count < 2:
            return np.full_like(self.min, np.nan)
        unit = np.maximum(self.max / 2 - self.min / 2, _SMALLEST_UNIT)
        return np.asarray(unit * np.sqrt(self.table[_SUM2, :] / (self.count - 1)))

    @property
    def variance(self) -> Array:
        """With divisor n - 1. It overflows long before `sd` does."""
        with np.errstate(over="ignore"):
            return np.square(self.sd)

    @property
    def skewness(self) -> Array:
        with np.errstate(all="ignore"):
            return math.sqrt(self.count) * self.table[_SUM3, :] / self.table[_SUM2, :] ** 1.5

    @property
    def kurtosis(self) -> Array:
        """Not the excess: a normal distribution has 3."""
        with np.errstate(all="ignore"):
            return self.count * self.table[_SUM4, :] / self.table[_SUM2, :] ** 2


@kernel
def _unit(table: Array, series: int) -> float:
    return float(max(table[_HIGH, series] / 2 - table[_LOW, series] / 2, _SMALLEST_UNIT))


@kernel(fastmath={"reassoc", "nsz"})
def _power_sums(row: Array, centre: float, scale: float) -> tuple[float, float, float, float]:
    sum1 = sum2 = sum3 = sum4 = 0.0
    for i in range(len(row)):
        deviation = _deviation(row[i], centre, scale)
        square = deviation * deviation
        sum1 += deviation
        sum2 += square
        sum3 += square * deviation
        sum4 += square * square
    return sum1, sum2, sum3, sum4


@kernel(fastmath=False)
def _deviation(value: float, centre: float, scale: float) -> float:
    # Apart from the loop, so that only the order of its sums may be changed.
    return (value - centre) * scale


@kernel
def _measure(rows: Array, table: Array) -> None:
    count = rows.shape[1]
    for series in range(rows.shape[0]):
        row, unit = rows[series], _unit(table, series)
        origin = row[0] + _power_sums(row, row[0], 1 / unit)[0] / count * unit
        sum1, sum2, sum3, sum4 = _power_sums(row, origin, 1 / unit)
        shift = sum1 / count
        table[_ORIGIN, series] = origin
        table[_OFFSET, series] = shift * unit
        table[_SUM2, series] = sum2 - shift * sum1
        table[_SUM3, series] = sum3 - shift * (3 * sum2 - 2 * shift * sum1)
        table[_SUM4, series] = sum4 - shift * (4 * sum3 - shift * (6 * sum2 - 3 * shift * sum1))


@kernel
def _combine(first: Array, first_count: float, later: Array, later_count: float, out: Array) -> None:
    for series in range(out.shape[1]):
        out[_LOW, series] = min(first[_LOW, series], later[_LOW, series])
        out[_HIGH, series] = max(first[_HIGH, series], later[_HIGH, series])
        unit = _unit(out, series)
        gap = (later[_ORIGIN, series] - first[_ORIGIN, series]) + (
            later[_OFFSET, series] - first[_OFFSET, series]
        )
        share = later_count / (first_count + later_count)
        offset = first[_OFFSET, series] + gap * share
        out[_ORIGIN, series] = first[_ORIGIN, series] + offset
        out[_OFFSET, series] = offset - (out[_ORIGIN, series] - first[_ORIGIN, series])
        out[_SUM2, series] = out[_SUM3, series] = out[_SUM4, series] = 0.0
        _add_about(first, first_count, series, -gap / unit * share, out)
        _add_about(later, later_count, series, gap / unit * (1 - share), out)


@kernel
def _add_about(part: Array, count: float, series: int, shift: float, out: Array) -> None:
    """Add a part's central sums, taken about a centre that lies `shift` units below its own."""
    ratio = _unit(part, series) / _unit(out, series)
    sum2 = part[_SUM2, series] * ratio**2
    sum3 = part[_SUM3, series] * ratio**3
    sum4 = part[_SUM4, series] * ratio**4
    out[_SUM2, series] += sum2 + count * shift**2
    out[_SUM3, series] += sum3 + shift * (3 * sum2 + count * shift**2)
    out[_SUM4, series] += sum4 + shift * (4 * sum3 + shift * (6 * sum2 + count * shift**2))
