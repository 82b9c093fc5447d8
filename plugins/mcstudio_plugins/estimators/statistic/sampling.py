"""Draws samples a block at a time, and takes the statistic of each."""

import math

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.formula import Distribution
from mcstudio_plugins.estimators.statistic.reductions import standard_error
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: The values drawn at once, so that they stay in the processor's cache.
BLOCK_VALUES = 1 << 16
SHOWN_VALUES = 2000


def _block(size: int, count: int) -> Array:
    return np.empty((min(max(BLOCK_VALUES // size, 1), count), size))


def draw_statistics(
    stream: Stream,
    population: Distribution,
    size: int,
    statistic: Statistic,
    out: Array,
    errors: Array | None = None,
) -> Array:
    """Fill `out` with the statistics of new samples, and any `errors` with their standard errors.

    Returns the start of the last sample.
    """
    block = _block(size, len(out))
    for start in range(0, len(out), len(block)):
        stream.raise_if_cancelled()
        samples = block[: len(out) - start]
        population.fill(stream, samples.reshape(-1))
        shown = samples[-1, :SHOWN_VALUES].copy()
        part = slice(start, start + len(samples))
        if errors is None:
            out[part] = statistic.of_samples(samples)
        else:
            out[part], influences = statistic.with_influences(samples)
            errors[part] = standard_error(influences)
    return shown


class ResampledMeans:
    """The same for the commonest case, the mean of resampled data, without storing the resamples."""

    def __init__(self, data: Array) -> None:
        # Sums of offsets keep the digits of a small spread about a large mean, and zeros stay exact.
        self._data, self._origin = data, np.clip(0.0, data.min(), data.max())
        offsets = data - self._origin
        # In this unit their squares neither overflow nor vanish. A power of two changes no digit.
        self._unit = math.ldexp(0.5, math.frexp(np.abs(offsets).max())[1])
        self._offsets = offsets / self._unit

    def draw(self, stream: Stream, out: Array, errors: Array) -> Array:
        size = len(self._data)
        block = _block(size, len(out))
        for start in range(0, len(out), len(block)):
            uniforms = block[: len(out) - start]
            stream.uniform.fill(uniforms.reshape(-1))
            _mean_of_picks(uniforms, self._offsets, out[start:], errors[start:])
        out[:] = self._origin + self._unit * out
        errors *= self._unit
        return self._data.take((uniforms[-1, :SHOWN_VALUES] * size).astype(np.intp), mode="clip")


@kernel
def _mean_of_picks(uniforms: Array, data: Array, out: Array, errors: Array) -> None:
    size, last = len(data), np.uint32(len(data) - 1)
    picks = np.empty(size, np.uint32)
    for row in range(len(uniforms)):
        for i in range(size):
            picks[i] = min(np.uint32(np.int32(uniforms[row, i] * size)), last)
        # Four plain sums side by side are quicker than the processor's gather instructions.
        a = b = c = d = aa = bb = cc = dd = 0.0
        for i in range(size // 4):
            w, x = data[picks[4 * i]], data[picks[4 * i + 1]]
            y, z = data[picks[4 * i + 2]], data[picks[4 * i + 3]]
            a, b, c, d = a + w, b + x, c + y, d + z
            aa, bb, cc, dd = aa + w * w, bb + x * x, cc + y * y, dd + z * z
        for i in range(size // 4 * 4, size):
            a, aa = a + data[picks[i]], aa + data[picks[i]] ** 2
        out[row] = (a + b + c + d) / size
        errors[row] = math.sqrt(max((aa + bb + cc + dd) / size - out[row] ** 2, 0.0) / (size - 1))
