"""The queue, cut where a customer finds it empty. The pieces are independent and alike."""

from collections.abc import Callable

import numpy as np

from mcstudio.api import Array, Batch, Tally, kernel
from mcstudio.stats.head import Head
from mcstudio.stats.moments import Moments

#: A cycle's series: the customers who wait, the area under the queue length, the duration, and
#: the last two added, which gives their covariance.
WAITERS, AREA, DURATION, BOTH = range(4)
BLOCK = 8192
PATH_CUSTOMERS = 1500


class Cycles(Tally, stored_as="queue-root.tally"):
    moments: Moments
    #: The first customers: the time that each stays, and the gap to the next arrival.
    path: Head


def simulate(batch: Batch, draw_times: Callable[[Array, Array], None], series: int) -> Cycles:
    """Serve the batch's customers and finish the last cycle: cutting it would favour short ones.

    `draw_times` fills an array of gaps and one of service times. The first `series` series are kept.
    """
    unfinished = np.zeros(4)
    times, ended = np.empty((3, BLOCK)), np.empty((4, BLOCK))
    moments, path = Moments.of(ended[:series, :0]), Head(np.empty((0, 2)), PATH_CUSTOMERS)
    served = 0
    while served < batch.size or unfinished[1]:
        batch.stream.raise_if_cancelled()
        count = min(max(batch.size - served + 64, served // 4), BLOCK)
        gaps, services, stays = times[:, :count]
        draw_times(gaps, services)
        used, cycles = _serve(gaps, services, batch.size - served, unfinished, stays, ended)
        moments = moments.merge(Moments.of(ended[:series, :cycles]))
        if batch.start + served < PATH_CUSTOMERS:
            path = path.merge(Head.of(np.column_stack([stays[:used], gaps[:used]]), 0, PATH_CUSTOMERS))
        served += used
    return Cycles(moments, path)


@kernel
def _serve(
    gaps: Array, services: Array, wanted: int, unfinished: Array, stays: Array, ended: Array
) -> tuple[int, int]:
    """Lindley's recursion. Returns how many customers it served and how many cycles ended."""
    wait, customers, area, duration = unfinished[0], unfinished[1], unfinished[2], unfinished[3]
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
    unfinished[0], unfinished[1], unfinished[2], unfinished[3] = wait, customers, area, duration
    return used, cycles
