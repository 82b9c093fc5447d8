"""A Chebyshev polynomial that damps the unwanted eigenvalues of an operator B, and lifts the wanted ones.

Only the correction T(B)x - T(μ)x is formed, from the residual Bx - μx. Its rounding errors are then in
proportion to the residual, so single precision serves to the last digit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.toolkit.matrices.lanes import WIDTH
from mcstudio.toolkit.matrices.products import Panel, new_panels
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON
from mcstudio_plugins.estimators.eigen.subspace.pencil import (
    Block,
    Pencil,
    add_combinations,
    inner_products,
    tiles_of,
)
from mcstudio_plugins.estimators.eigen.subspace.state import Subspace

# Gains are natural logarithms of how far a round lifts an eigenvector above the damped ones.
LEAST_GAIN, MOST_GAIN = 3.0, 8.0
#: How far another eigenvector may outgrow a vector's own correction before it swamps it.
SWAMPING = 1e3
#: Rather than hold a round under this degree, far eigenvectors that are known are taken out at each step.
LEAST_WORTHWHILE_DEGREE = 6
#: `step(current, previous, drive, a, b, weights)` sets previous to a*B*current + b*current - previous
#: + weights*drive.
Step: TypeAlias = Callable[[Panel, Panel, Panel, float, float, Array], None]


class Filter(NamedTuple):
    centre: float
    #: Half the damped interval, signed so that the wanted values lie beyond 1.
    radius: float
    degree: int
    #: The gain at each step for the last wanted vector, and the steps that would finish the job.
    rate: float
    steps_left: float
    #: The block's values, on the scale in which -1 to 1 is damped.
    points: Array
    #: So many first vectors are taken out at each step.
    deflated: int = 0


def plan(values_and_next: Array, far: float, state: Subspace, precision: float) -> Filter:
    """For Ritz values of B, the most wanted first, whose spectrum has its other end at `far`."""
    assert state.accuracy
    values, next_value = values_and_next[:-1], values_and_next[-1]
    gains, angles, most_degree = state.gains, state.accuracy.angles, state.most_degree
    last = values[len(gains) - 1] - far
    # Where the block ends inside a cluster, its own last value would leave no gap to work with.
    ends = (
        values[-1] - far,
        last + (next_value - far - last) / 10,
        last / math.cosh(LEAST_GAIN / most_degree / 2) ** 2,
    )
    radius = min(ends, key=abs) / 2
    points = (values - far) / radius - 1
    rates = np.arccosh(np.maximum(points, 1))
    rate = float(rates[len(gains) - 1])
    steps_left = float((np.where(gains > 0, gains + math.log(4), 0) / rates[: len(gains)]).max())
    degree = min(steps_left, MOST_GAIN / rate, most_degree)
    with np.errstate(divide="ignore"):
        allowed = np.log(SWAMPING / np.clip(angles, precision, 1)) / np.maximum(rates - rate, 0)
    in_the_way = (allowed < min(degree + 1, LEAST_WORTHWHILE_DEGREE)) & (angles < 1 / SWAMPING)
    deflated = int(np.flatnonzero(in_the_way).max(initial=-1)) + 1
    # Taking a vector out leaves a trace of it, which must not outgrow the rest either.
    net = (rates - rate + np.log(np.maximum(angles**2, SWAMPING * EPSILON)))[:deflated]
    allowed[:deflated] = math.log(SWAMPING) / np.maximum(net, EPSILON)
    degree = min(math.ceil(degree), allowed.min())
    return Filter(far + radius, radius, max(int(degree), 1), rate, steps_left, points, deflated)


def first_plan(lowest: float, cut: float, far: float, size: int, most_degree: int) -> Filter:
    """For random vectors, in which each eigenvector has only 1/√size to begin with."""
    radius = (cut - far) / 2
    rate = math.acosh(max((lowest - far) / radius - 1, math.cosh(LEAST_GAIN / most_degree)))
    degree = min(max(int(math.log(SWAMPING * math.sqrt(size)) / rate), 1), most_degree)
    return Filter(far + radius, radius, degree, rate, math.inf, np.empty(0))


def filtered(chosen: Filter, panel: Panel, dtype: type, step: Step) -> Panel:
    """The polynomial of the second kind, times the panel."""
    current, previous = (new_panels(len(panel), dtype=dtype) for _ in range(2))
    current[:] = panel
    for _ in range(chosen.degree):
        step(
            current, previous, current, 2 / chosen.radius, -2 * chosen.centre / chosen.radius, np.zeros(WIDTH)
        )
        current, previous = previous, current
    return current


def corrections(
    chosen: Filter,
    drives: Block,
    scales: Array | float,
    step: Step,
    dtype: type,
    pencil: Pencil,
    vectors: Block,
    stream: Stream,
) -> list[Panel]:
    """T(B)x - T(μ)x for each vector, times some number. `drives` times `scales` are of moderate size."""
    weights = np.zeros((chosen.degree, WIDTH * len(drives)))
    weights[:, : len(chosen.points)] = 2 * scales * _polynomials(chosen.points, chosen.degree)
    found = []
    for drive, own in zip(drives, np.split(weights, len(drives), axis=1), strict=True):
        current, previous = (new_panels(pencil.size, dtype=dtype) for _ in range(2))
        np.multiply(drive, (own[0] / 2).astype(dtype), out=current)
        _deflate(pencil, current, vectors, chosen.deflated, stream)
        for row in own[1:]:
            step(current, previous, drive, 2 / chosen.radius, -2 * chosen.centre / chosen.radius, row)
            current, previous = previous, current
            _deflate(pencil, current, vectors, chosen.deflated, stream)
        found.append(current)
    return found


def _polynomials(points: Array, count: int) -> Array:
    """T_0, T_1... in rows. Each column is scaled to end near 1, so that none overflows."""
    orders = np.arange(count)[:, None]
    rates = np.arccosh(np.maximum(points, 1))
    outside = (np.exp((orders - count + 1) * rates) + np.exp((-orders - count + 1) * rates)) / 2
    outside[outside < 1e-20] = 0  # Subnormal numbers are very slow on some processors.
    return np.where(points > 1, outside, np.cos(orders * np.arccos(np.clip(points, -1, 1))))


def _deflate(pencil: Pencil, panel: Panel, vectors: Block, count: int, stream: Stream) -> None:
    if not count:
        return
    known = list(vectors[: math.ceil(count / WIDTH)])

    def overlaps(rows: slice) -> Array:
        return inner_products([each[rows] for each in known], [pencil.mass_times(panel, rows)])

    parts = np.sum(stream.map(overlaps, pencil.pieces), axis=0)
    parts[count:] = 0
    tiles = tiles_of(-parts)
    stream.map(lambda rows: add_combinations(known, tiles, [panel], rows), pencil.pieces)
