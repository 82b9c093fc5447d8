"""Draws samples a block at a time, and takes the statistic of each."""

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.formula import Distribution
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: The values drawn at once, so that they stay in the processor's cache.
BLOCK_VALUES = 1 << 16
SHOWN_VALUES = 2000


def _block(size: int, count: int) -> Array:
    return np.empty((min(max(BLOCK_VALUES // size, 1), count), size))


def draw_statistics(
    stream: Stream, population: Distribution, size: int, statistic: Statistic, out: Array
) -> Array:
    """Fill `out` with the statistics of new samples. Returns the start of the last sample."""
    block = _block(size, len(out))
    for start in range(0, len(out), len(block)):
        stream.raise_if_cancelled()
        samples = block[: len(out) - start]
        population.fill(stream, samples.reshape(-1))
        shown = samples[-1, :SHOWN_VALUES].copy()
        out[start : start + len(samples)] = statistic.of_samples(samples)
    return shown


def draw_resampled_means(stream: Stream, data: Array, out: Array) -> Array:
    """The same for the commonest case, the mean of resampled data, without storing the resamples."""
    # Sums of offsets keep the digits of a small spread about a large mean, and zeros stay exact.
    origin = np.clip(0.0, data.min(), data.max())
    offsets = data - origin
    block = _block(len(data), len(out))
    for start in range(0, len(out), len(block)):
        uniforms = block[: len(out) - start]
        stream.uniform.fill(uniforms.reshape(-1))
        _mean_of_picks(uniforms, offsets, out[start:])
    out += origin
    return data.take((uniforms[-1, :SHOWN_VALUES] * len(data)).astype(np.intp), mode="clip")


@kernel
def _mean_of_picks(uniforms: Array, data: Array, out: Array) -> None:
    size, last = len(data), np.uint32(len(data) - 1)
    picks = np.empty(size, np.uint32)
    for row in range(len(uniforms)):
        for i in range(size):
            picks[i] = min(np.uint32(np.int32(uniforms[row, i] * size)), last)
        # Four plain sums side by side are quicker than the processor's gather instructions.
        a = b = c = d = 0.0
        for i in range(size // 4):
            a += data[picks[4 * i]]
            b += data[picks[4 * i + 1]]
            c += data[picks[4 * i + 2]]
            d += data[picks[4 * i + 3]]
        for i in range(size // 4 * 4, size):
            a += data[picks[i]]
        out[row] = (a + b + c + d) / size
