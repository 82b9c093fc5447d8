"""The queue by the recursion of Lindley (1952), cut into cycles where a customer finds it empty.

The cycles are independent and alike: this is the regenerative method of Crane and Iglehart (1974).
"""

from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Batch, Tally, kernel
from mcstudio.formula import Distribution
from mcstudio.stats.head import Head
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.queue_root.parameters import QueueParameters

#: A cycle's series: the customers who wait, the area under the queue length, the duration, and
#: the last two added, which gives their covariance.
WAITERS, AREA, DURATION, BOTH = range(4)
BLOCK = 8192
PATH_CUSTOMERS = 1500
#: Times are measured in mean service times.
SERVICE = Distribution.parse("exponential(rate=1)")


class Cycles(Tally, stored_as="queue-root.tally"):
    moments: Moments
    #: The first customers: the time that each stays, and the gap to the next arrival.
    path: Head


class OpenCycle(NamedTuple):
    """The next customer's wait, and the totals of the cycle so far."""

    wait: float = 0.0
    customers: float = 0.0
    area: float = 0.0
    duration: float = 0.0


def simulate(batch: Batch, queue: QueueParameters) -> Cycles:
    """Serve the batch's customers and finish the last cycle: cutting it would favour short ones."""
    series = 1 if queue.method == "waiting" else 4
    unfinished = OpenCycle()
    times, ended = np.empty((3, BLOCK)), np.empty((4, BLOCK))
    moments, path = Moments.of(ended[:series, :0]), Head(np.empty((0, 2)), PATH_CUSTOMERS)
    served = 0
    while served < batch.size or unfinished.customers:
        batch.stream.raise_if_cancelled()
        count = min(max(batch.size - served + 64, served // 4), BLOCK)
        gaps, services, stays = times[:, :count]
        queue.interarrival.fill(batch.stream, gaps)
        with np.errstate(over="ignore"):
            np.minimum(gaps * queue.service_rate, 1e290, out=gaps)
        SERVICE.fill(batch.stream, services)
        used, cycles, unfinished = _serve(gaps, services, batch.size - served, unfinished, stays, ended)
        moments = moments.merge(Moments.of(ended[:series, :cycles]))
        if batch.start + served < PATH_CUSTOMERS:
            path = path.merge(Head.of(np.column_stack([stays[:used], gaps[:used]]), 0, PATH_CUSTOMERS))
        served += used
    return Cycles(moments, path)


@kernel
def _serve(
    gaps: Array, services: Array, wanted: int, unfinished: OpenCycle, stays: Array, ended: Array
) -> tuple[int, int, OpenCycle]:
    """Returns how many customers it served, how many cycles ended, and the cycle under way."""
    wait, customers, area, duration = unfinished
    used = cycles = 0
    while used < len(gaps) and (used < wanted or customers > 0):
        stay = stays[used] = wait + services[used]
        area += stay
        duration += gaps[used]
        wait = max(stay - gaps[used], 0.0)
        # Whether a cycle ends is a coin toss, so writing every time is faster than branching.
        ended[WAITERS, cycles] = customers
        ended[AREA, cycles] = area
        ended[DURATION, cycles] = duration
        ended[BOTH, cycles] = area + duration
        goes_on = wait > 0
        cycles += 1 - goes_on
        customers = (customers + 1) * goes_on
        area *= goes_on
        duration *= goes_on
        used += 1
    return used, cycles, OpenCycle(wait, customers, area, duration)
