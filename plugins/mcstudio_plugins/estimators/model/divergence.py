"""Infinite moments that show along one input's range, though a run may be too short or noisy to see them."""

import functools
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output

#: Tail probabilities, each 2^STEP times less than the last, down to what the longest runs reach.
STEP = 7
LEVELS = 0.5 ** np.arange(19, 41, STEP)
#: Poles are sought at these probabilities, out to 1e-9: a normal input's 6 sds.
SCAN = np.array([NormalDist().cdf(score) for score in np.linspace(-6.25, 6.25, 51)])
ZOOMS, ZOOM = 7, 16

#: Every output's change, a row each, as one input takes some values and the others are held.
Changes: TypeAlias = Callable[[Array], Array]


class Cause(NamedTuple):
    #: The lowest moment that is infinite: "mean" or "variance".
    moment: str
    reason: str


@np.errstate(all="ignore")
def causes(program: Program, inputs: Inputs, outputs: list[Output]) -> dict[int, Cause]:
    """By the output's row."""
    # The others are held off their centres, and unlike each other, so that products and differences show.
    places = np.linspace(0.6, 0.8, len(inputs.names))
    held = np.array([each.quantile(p) for each, p in zip(inputs.distributions, places, strict=True)])
    base = program.evaluate(held[:, None].copy())
    found: dict[int, Cause] = {}
    for row, (name, distribution) in enumerate(zip(inputs.names, inputs.distributions, strict=True)):
        if distribution.discrete:
            continue

        def changes(values: Array, row: int = row) -> Array:
            points = np.repeat(held[:, None], len(values), axis=1)
            points[row] = values
            return np.asarray(np.abs(program.evaluate(points) - base))

        growth = _tail_growth(changes(distribution.quantile(np.append(LEVELS, 1 - LEVELS))))
        tails = f"because of the extremes of {name}"
        for output in np.flatnonzero(growth > 0.499).tolist():
            found.setdefault(output, Cause("variance", tails))
        found |= dict.fromkeys(np.flatnonzero(growth > 0.998).tolist(), Cause("mean", tails))
        pole = Cause("mean", f"because {name} can reach a pole, such as a divisor of 0")
        found |= dict.fromkeys(_with_poles(changes, distribution.quantile(SCAN)), pole)
    # Inputs that move together may never take the values tried here.
    dependent = {inputs.names.index(name) for name in inputs.dependent}
    for each in outputs:
        if len(dependent.intersection(each.uses)) > 1:
            found.pop(each.row, None)
    return found


def _tail_growth(changes: Array) -> Array:
    """The k for which each output grows as p^-k at the tail probability p. Order 1/k is then infinite."""
    slopes = np.diff(np.log2(changes).reshape(len(changes), 2, -1)) / STEP
    # A power law keeps its slope. A lognormal tail flattens, and so does growth from a threshold.
    steady = np.isfinite(slopes).all(axis=2) & (slopes[..., -1] > 0.99 * slopes[..., -2])
    return np.asarray(np.where(steady, slopes.min(axis=2), 0).max(axis=1))


def _with_poles(changes: Changes, scan: Array) -> Iterator[int]:
    """The outputs whose highest peak grows as 1 / distance, or faster."""

    @functools.cache  # Outputs that are built on each other peak together.
    def between(low: float, high: float) -> tuple[Array, Array]:
        values = np.linspace(low, high, 2 * ZOOM + 1)
        return values, np.fmax(changes(values), 0)

    for output, peak in enumerate(np.fmax(changes(scan), 0).argmax(axis=1).tolist()):
        if not 0 < peak < len(scan) - 1:
            continue
        values, heights = scan, [0.0]
        for _ in range(ZOOMS):
            values, rows = between(values[peak - 1], values[peak + 1])
            sizes = rows[output]
            peak = int(sizes[1:-1].argmax()) + 1
            # Unlike the peak's own height, its neighbours' hardly depends on how the grid falls.
            heights.append(min(sizes[peak - 1], sizes[peak + 1]))
            if not ZOOM / 2 * heights[-2] < heights[-1] < np.inf:
                break
        else:
            yield output
