"""What the two Butcher samplers share: a size is proposed, given a sign, and kept or rejected."""

import math

import numpy as np

from mcstudio.api import Array
from mcstudio.stats.elementary import log_normal
from mcstudio.toolkit.vectorised import inlined
from mcstudio_plugins.samplers.normal.base import BLOCK

#: A trial takes one uniform from each half of a block: for the proposal, and for the test.
TRIALS = BLOCK // 2


@inlined
def split(uniform: float) -> tuple[float, float]:
    """A random sign, and an independent uniform in (0, 1]."""
    centred = 2.0 * uniform - 1.0
    return math.copysign(1.0, centred), max(abs(centred), 2.0**-53)


@inlined
def tested(value: float, distance: float, uniform: float) -> float:
    """`value` with probability exp(-distance^2 / 2), and otherwise NaN."""
    # Folded so that both ends of the range accept: a source stuck at either still gives values.
    test = max(2.0 * min(uniform, 1.0 - uniform), 2.0**-54)
    # Unlike an exponential, this logarithm need not wait for the proposal's.
    return value if distance * distance < -2.0 * log_normal(test) else math.nan


@inlined
def keep_accepted(trials: Array, out: Array) -> int:
    kept = 0
    for at in range(TRIALS):
        # No branch: it would be mispredicted too often.
        value = trials[at]
        out[np.uint64(kept)] = value
        kept += not math.isnan(value)
    return kept
