"""Gauss, Radau and Lobatto rules from Lanczos coefficients (Golub and Meurant, 2010).

The four rules and the true spectral measure share their moments. For log, exp, powers and the like, the
truth lies among the rules' values. Nodes are the operator's eigenvalues, and a rule's weights add up to 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream, kernel
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON
from mcstudio_plugins.estimators.spectrum.plan import BLOCK

RULES = 4
LANES = RULES * BLOCK
_DIAGONAL, _BESIDE, _TOP = range(3)
_SHIFT, _PIVOT, _COSINE, _SINE = range(4)
#: Rotations between two looks at whether the run was cancelled.
PIECE = 100_000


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
    rows, nodes = np.zeros((size, 3, LANES)), np.empty((size, LANES))
    rows[:, _DIAGONAL], rows[:, _BESIDE], rows[0, _TOP] = (
        diagonals.reshape(size, -1),
        beside.reshape(size, -1),
        1,
    )
    found, origins = np.zeros(LANES, np.int64), np.zeros(LANES)
    negligible = EPSILON * (np.abs(diagonals) + beside).max(axis=0).ravel()
    while found.min() < size:
        stream.raise_if_cancelled()
        _sweeps(rows, negligible, found, origins, nodes, PIECE // size + 1)
    return nodes.reshape(shape), np.square(rows[:, _TOP]).reshape(shape)


@kernel
def _sweeps(
    rows: Array, negligible: Array, found: NDArray[np.int64], origins: Array, nodes: Array, count: int
) -> None:
    """QL sweeps with explicit Wilkinson shifts, on all the matrices at once so that they vectorise.

    The weights need only the top entries of the eigenvectors (Golub and Welsch, 1969). LAPACK would find all.
    """
    size, carried = len(rows), np.empty((4, LANES))
    diagonals, beside = rows[:, _DIAGONAL], rows[:, _BESIDE]
    flat, flat_carried = rows.reshape(-1), carried.reshape(-1)
    for _ in range(count):
        for lane in range(LANES):
            at, shift = found[lane], 0.0
            while at < size and (at == size - 1 or not abs(beside[at, lane]) > negligible[lane]):
                nodes[at, lane], beside[at, lane] = diagonals[at, lane] + origins[lane], 0.0
                at += 1
            if at < size:
                gap = (diagonals[at + 1, lane] - diagonals[at, lane]) / (2 * beside[at, lane])
                root = gap + math.copysign(math.sqrt(gap * gap + 1), gap)
                shift = diagonals[at, lane] - beside[at, lane] / root
            found[lane], origins[lane] = at, origins[lane] + shift
            carried[_SHIFT, lane], carried[_PIVOT, lane] = shift, diagonals[size - 1, lane] - shift
            carried[_COSINE, lane], carried[_SINE, lane] = 1.0, 0.0
        first = found.min()
        if first == size:
            return
        _sweep(flat, flat_carried, first, size)
        for lane in range(LANES):
            beside[first, lane] = carried[_SINE, lane] * carried[_PIVOT, lane]
            diagonals[first, lane] = carried[_COSINE, lane] * carried[_PIVOT, lane]


@kernel(_nrt=False, fastmath={"contract"})
def _sweep(rows: Array, carried: Array, first: int, size: int) -> None:
    """Both arrays are flat: with fixed offsets the compiler can tell that nothing overlaps."""
    below = 3 * LANES
    for row in range(size - 2, first - 1, -1):
        pair = rows[row * below :]
        for lane in range(LANES):
            d, e, z = _DIAGONAL * LANES + lane, _BESIDE * LANES + lane, _TOP * LANES + lane
            p, c, s = _PIVOT * LANES + lane, _COSINE * LANES + lane, _SINE * LANES + lane
            pivot, before, off = carried[p], carried[c], pair[e]
            entry, square = pair[d] - carried[_SHIFT * LANES + lane], pivot * pivot + off * off
            length = math.sqrt(square)
            inverse = 1 / length
            cosine = pivot * inverse if square > 1e-290 else 1.0
            sine = off * inverse if square > 1e-290 else 0.0
            pair[e + below] = carried[s] * length
            pair[d + below] = before * pivot + sine * (cosine * before * off + sine * entry)
            carried[p], carried[c], carried[s] = cosine * entry - sine * before * off, cosine, sine
            upper, lower = pair[z], pair[z + below]
            pair[z], pair[z + below] = cosine * upper - sine * lower, sine * upper + cosine * lower
