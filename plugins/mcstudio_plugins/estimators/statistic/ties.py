"""How fast a statistic grows as some of a sample's values close up, as it does if it divides by a spread."""

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.growth import SLOWEST_DECAY, growth_power
from mcstudio.toolkit.unseen.tail_growth import STEADY
from mcstudio_plugins.estimators.statistic.blocks import Blocks
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: The work grows as the cube of a sample's size, so only those up to this size are tried.
LARGEST_SAMPLE = 32
#: The shares of their distances that the values keep.
_GAPS = 10.0 ** -np.arange(1, 8)
#: A power is measured over so many successive changes.
_CHANGES = 3


def tie_power(statistic: Statistic, blocks: Blocks, origin: Array) -> float:
    """That k values lie within a gap g has a chance of order g^(k-1). This is the power of that chance
    at which the statistic grows fastest, over every run of neighbouring ranks in the scores `origin`."""
    if statistic.simple or not 1 < blocks.size <= LARGEST_SAMPLE:
        return 0.0
    # Closing up the values, and not their scores, keeps the sample's mean, and so any branch that it decides.
    usual, ranks = blocks.values(np.sort(origin)), np.arange(blocks.size)
    first, last = np.triu_indices(blocks.size, 1)
    tied = (first[:, None] <= ranks) & (ranks <= last[:, None])
    offsets = tied * (usual - (tied @ usual / tied.sum(axis=1))[:, None])
    samples = (usual - offsets)[:, None] + offsets[:, None] * _GAPS[:, None]
    found = statistic.rounding(samples.reshape(-1, blocks.size), None)
    values, errors = (each.reshape(len(tied), -1) for each in (found.values, found.error.size))
    # Differences leave out what a pole stands on. Rounding grows as the gap closes, and could pass for one.
    changes = np.abs(np.diff(values))
    sound = np.logical_and.accumulate(errors[:, 1:] <= -SLOWEST_DECAY * changes, axis=1).sum(axis=1)
    runs = np.flatnonzero(sound >= _CHANGES)
    nearest = sound[runs, None] + np.arange(-_CHANGES, 0)
    powers = growth_power(1 / _GAPS[nearest], np.log(changes[runs[:, None], nearest]), STEADY)
    return float((powers / (last - first)[runs]).max(initial=0))
