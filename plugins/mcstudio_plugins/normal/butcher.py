"""What the two Butcher samplers share: a size is proposed, given a sign, and kept or rejected."""

import math

from mcstudio.api import Array
from mcstudio_plugins.elementary import exp
from mcstudio_plugins.normal.base import BLOCK
from mcstudio_plugins.vectorised import inlined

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
    return value if 2.0 * min(uniform, 1.0 - uniform) < exp(-0.5 * distance * distance) else math.nan


@inlined
def keep_accepted(trials: Array, out: Array) -> int:
    kept = 0
    for at in range(TRIALS):
        # No branch: it would be mispredicted too often.
        out[kept] = trials[at]
        kept += not math.isnan(trials[at])
    return kept
