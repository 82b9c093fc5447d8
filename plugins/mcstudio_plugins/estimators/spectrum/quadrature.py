"""Gauss, Radau and Lobatto rules from Lanczos coefficients (Golub and Meurant, 2010).

The four rules and the true spectral measure share their moments. For log, exp, powers and the like, the
truth lies among the rules' values. Nodes are the operator's eigenvalues, and a rule's weights add up to 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream, kernel
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON

RULES = 4
#: Rotations between two looks at whether the run was cancelled.
PIECE = 200_000


def node_error(alphas: Array, betas: Array) -> float:
    """How far finding the nodes may move one."""
    return 4 * EPSILON * math.sqrt(len(alphas)) * float((np.abs(alphas) + betas).max())


def most_mass(alphas: Array, betas: Array, places: Array) -> Array:
    """The Christoffel function, with a row for each place: the most weight that can lie there.

    It also bounds how far two such measures can differ in their weight below that place (Chebyshev, Markov
    and Stieltjes), and beyond the nodes, all the weight further out.
    """
    return np.array([_at(alphas, betas, place)[0] for place in places]).reshape(-1, alphas.shape[1])


def rules(alphas: Array, betas: Array, low: float, high: float, stream: Stream) -> tuple[Array, Array]:
    """Nodes and weights of shape (steps + 1, rule, probe), given bounds on the operator's eigenvalues.

    Gauss's rule is first. Its spare node has no weight.
    """
    steps, probes = alphas.shape
    margin = node_error(alphas, betas) + EPSILON * max(abs(low), abs(high), 1e-100)
    low, at_low = _beyond_nodes(alphas, betas, low, -margin)
    high, at_high = _beyond_nodes(alphas, betas, high, margin)
    diagonals, beside = np.zeros((2, steps + 1, RULES, probes))
    diagonals[:-1], beside[:-2] = alphas[:, None], betas[:-1, None]
    last, lobatto = betas[-1], (high - low) / (1 / at_low - 1 / at_high)
    diagonals[-1] = alphas[0], low + last**2 / at_low, high + last**2 / at_high, low + lobatto / at_low
    beside[-2, 1:] = last, last, np.sqrt(lobatto)
    return _nodes_and_weights(diagonals, beside, stream)


def ritz_range(alphas: Array, betas: Array) -> tuple[float, float]:
    """The extreme Gauss nodes of all probes. The operator's eigenvalues reach at least so far."""
    return -_top_node(-alphas, betas), _top_node(alphas, betas)


@kernel
def _top_node(alphas: Array, betas: Array) -> float:
    low, high = alphas.max(), alphas.max() + 2 * betas.max()
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if _at(alphas, betas, middle)[2] == alphas.size else (middle, high)
    return float(low)


def _beyond_nodes(alphas: Array, betas: Array, end: float, margin: float) -> tuple[float, Array]:
    """Move an end out until rounding has left no node beyond it, and give the last pivots there."""
    while True:
        _, pivots, below = _at(alphas, betas, end + margin)
        if below == (alphas.size if margin > 0 else 0) or not math.isfinite(margin):
            return end + margin, pivots
        margin *= 4


@kernel
def _at(alphas: Array, betas: Array, place: float) -> tuple[Array, Array, int]:
    """The Christoffel function, the last pivots of T - place I, and the number of nodes below `place`."""
    probes = alphas.shape[1]
    pivots, squares, sums, carried = np.ones(probes), np.ones(probes), np.ones(probes), np.zeros(probes)
    below = 0
    for step in range(len(alphas)):
        for probe in range(probes):
            pivot = alphas[step, probe] - place - carried[probe]
            pivot = pivot if pivot != 0 else -1e-100
            below += int(pivot < 0)
            pivots[probe], carried[probe] = pivot, betas[step, probe] ** 2 / pivot
            squares[probe] *= (pivot / betas[step, probe]) ** 2
            sums[probe] += squares[probe]
    return np.where(sums < np.inf, 1 / sums, 0.0), pivots, below


def _nodes_and_weights(diagonals: Array, beside: Array, stream: Stream) -> tuple[Array, Array]:
    shape, size = diagonals.shape, len(diagonals)
    diagonals, beside = diagonals.reshape(size, -1), beside.reshape(size, -1)
    nodes, tops = np.zeros((2, *diagonals.shape))
    tops[0] = 1
    found, origins = np.zeros(diagonals.shape[1], np.int64), np.zeros(diagonals.shape[1])
    negligible = EPSILON * (np.abs(diagonals) + beside).max(axis=0)
    while found.min() < size:
        stream.raise_if_cancelled()
        _sweeps(diagonals, beside, tops, negligible, found, origins, nodes, PIECE // size + 1)
    return nodes.reshape(shape), np.square(tops).reshape(shape)


@kernel(fastmath={"contract"})
def _sweeps(
    diagonals: Array,
    beside: Array,
    tops: Array,
    negligible: Array,
    found: NDArray[np.int64],
    origins: Array,
    nodes: Array,
    count: int,
) -> None:
    """QL sweeps with explicit Wilkinson shifts, on all the matrices at once so that they vectorise.

    LAPACK would need whole eigenvectors to give their first entries, `tops` (Golub and Welsch, 1969).
    """
    size, width = diagonals.shape
    shifts, pivots, cosines, sines = np.zeros(width), np.empty(width), np.empty(width), np.empty(width)
    for _ in range(count):
        for lane in range(width):
            at = found[lane]
            while at < size and (at == size - 1 or not abs(beside[at, lane]) > negligible[lane]):
                nodes[at, lane], beside[at, lane] = diagonals[at, lane] + origins[lane], 0.0
                at += 1
            found[lane], shifts[lane] = at, 0.0
            if at < size:
                gap = (diagonals[at + 1, lane] - diagonals[at, lane]) / (2 * beside[at, lane])
                root = gap + math.copysign(math.sqrt(gap * gap + 1), gap)
                shifts[lane] = diagonals[at, lane] - beside[at, lane] / root
            origins[lane] += shifts[lane]
            pivots[lane], cosines[lane], sines[lane] = diagonals[size - 1, lane] - shifts[lane], 1.0, 0.0
        first = found.min()
        if first == size:
            return
        for row in range(size - 2, first - 1, -1):
            _rotate(row, diagonals, beside, tops, shifts, pivots, cosines, sines)
        for lane in range(width):
            beside[first, lane] = sines[lane] * pivots[lane]
            diagonals[first, lane] = cosines[lane] * pivots[lane]


@kernel(_nrt=False, fastmath={"contract"})
def _rotate(
    row: int,
    diagonals: Array,
    beside: Array,
    tops: Array,
    shifts: Array,
    pivots: Array,
    cosines: Array,
    sines: Array,
) -> None:
    d, d_next, e, e_next = diagonals[row], diagonals[row + 1], beside[row], beside[row + 1]
    for lane in range(len(shifts)):
        p, c, off, entry = pivots[lane], cosines[lane], e[lane], d[lane] - shifts[lane]
        square = p * p + off * off
        length = math.sqrt(square)
        inverse = 1 / length
        cosine, sine = (p * inverse, off * inverse) if square > 1e-290 else (1.0, 0.0)
        e_next[lane] = sines[lane] * length
        d_next[lane] = c * p + sine * (cosine * c * off + sine * entry)
        pivots[lane], cosines[lane], sines[lane] = cosine * entry - sine * c * off, cosine, sine
    top, top_next = tops[row], tops[row + 1]
    for lane in range(len(shifts)):
        upper, lower = top[lane], top_next[lane]
        top[lane] = cosines[lane] * upper - sines[lane] * lower
        top_next[lane] = sines[lane] * upper + cosines[lane] * lower
