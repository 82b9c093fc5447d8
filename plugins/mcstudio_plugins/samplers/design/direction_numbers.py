"""The Sobol direction numbers of Joe and Kuo (2008), read off the unscrambled points that SciPy gives."""

import bisect
from typing import TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.toolkit.disk_cache import cached_on_disk

Words: TypeAlias = NDArray[np.uint32]

BITS = 32
#: Each axis after the first has a primitive polynomial. So many axes have one of degree up to 0, 1, 2...
AXES = (1, 2, 3, 5, 7, 13, 19, 37, 53, 101, 161, 337, 481, 1111, 1867, 3667, 5715, 13425, 21201)
MAX_DIMENSION = AXES[-1]
#: The table up to this degree is quick to make, and serves nearly every study.
USUAL_DEGREE = 13


def reversed_directions(dimension: int) -> Words:
    """A row of direction numbers for each axis, each with its bits reversed."""
    degree = max(bisect.bisect_left(AXES, dimension), USUAL_DEGREE)
    # Importing scipy.stats would add a third to a short run, so only the first run ever does.
    return cached_on_disk(f"sobol-directions-{degree}", lambda: _from_scipy(degree))[:dimension]


def _from_scipy(most_degree: int) -> Words:
    """Number k takes SciPy 2^k steps to reach, so the later ones come from each axis's recurrence."""
    sobol = scipy.stats.qmc.Sobol(AXES[most_degree], scramble=False, bits=BITS)
    sobol.random(1)
    numbers = np.zeros((BITS, sobol.d), np.uint32)
    for k in range(most_degree + 1):
        # SciPy counts in Gray code, so its point 2^(k + 1) - 1 is direction number k.
        (point,) = sobol.fast_forward(2**k - 1).random(1)
        numbers[k] = sum((point * 2 ** (bit + 1) % 2).astype(np.uint32) << bit for bit in range(k + 1))
    numbers[:, 0] = 1 << np.arange(BITS)
    for degree in range(1, most_degree + 1):
        _extend(numbers[:, AXES[degree - 1] : AXES[degree]], degree)
    return np.ascontiguousarray(numbers.T)


def _extend(numbers: Words, degree: int) -> None:
    """Fill in the rows after row `degree`, which is the first that the recurrence gives."""
    # Number k's highest bit is bit k, so that row's bits show the coefficients one after another.
    rest = numbers[degree] ^ numbers[0] << degree
    coefficients = np.empty_like(numbers[:degree])
    for k in reversed(range(degree)):
        coefficients[k] = rest >> k & 1
        rest ^= coefficients[k] * numbers[k]
    for k in range(degree + 1, BITS):
        earlier = numbers[k - degree : k]
        numbers[k] = np.bitwise_xor.reduce(coefficients * earlier) ^ earlier[0] << degree
