"""Drawing from any design so that a valid error bar can be formed.

Independent points give their own error bar. Any other design is run as a fixed number of independent
replicates of equal size: keep a sum for each, and pass their means to `intervals.replicate_estimate`.
"""

from collections.abc import Iterator

import numpy as np

from mcstudio.api.estimator import Batch
from mcstudio.api.samplers import DesignSampler
from mcstudio.api.schedule import Schedule
from mcstudio.core.arrays import Array

#: A sequence gains more from long replicates than from many; other designs lose nothing by many.
SEQUENCE_REPLICATES = 16
OTHER_REPLICATES = 32
#: Keeps the sequences' randomness apart from an estimator's own children of the round's stream.
_SEQUENCE_KEY = 0x5E9


def replicates(design: type[DesignSampler]) -> int:
    """The number of independent randomisations; 1 if the points are independent."""
    if design.independent:
        return 1
    return SEQUENCE_REPLICATES if design.is_sequence else OTHER_REPLICATES


def schedule_for(design: type[DesignSampler], largest: int, growth: float = Schedule.growth) -> Schedule:
    """Batches of at most about `largest` points, which `blocks` can split equally.

    `growth` applies to independent points; other designs double.
    """
    if design.independent:
        return Schedule(largest=max(largest, Schedule.first), growth=growth)
    multiple = replicates(design) * design.group
    largest = _doubled_up_to(multiple, largest)
    return Schedule(multiple, largest, growth=1.0, multiple=multiple, doubling=design.doubling)


def blocks(batch: Batch, dimension: int, block_size: int) -> Iterator[tuple[int, Array]]:
    """The batch's points, as a replicate's index and a new array of shape (dimension, n <= block_size).

    The batch must come from `schedule_for`.
    """
    design = type(batch.stream.design)
    # A sequence is randomised alike in every batch, so that each goes on where the last one ended.
    stream = batch.round_stream.child(_SEQUENCE_KEY) if design.is_sequence else batch.stream
    sampler = stream.design
    count = replicates(design)
    share, start = batch.size // count, batch.start // count
    step = block_size if design.independent else _doubled_up_to(design.group, block_size)
    for replicate in range(count):
        continue_at = sampler.sequence(dimension) if design.is_sequence else None
        for done in range(0, share, step):
            batch.stream.raise_if_cancelled()
            points = np.empty((dimension, min(step, share - done)))
            if continue_at is None:
                sampler.fill_columns(points)
            else:
                continue_at(start + done, points)
            yield replicate, points


def _doubled_up_to(unit: int, limit: int) -> int:
    return unit << max((limit // unit).bit_length() - 1, 0)
