"""Infinite moments that show along one input's range, though a run may be too short or noisy to see them."""

import functools
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Program
from mcstudio.toolkit.growth import growth_power
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output

#: Tail probabilities, down to what the longest runs reach.
LEVELS = 0.5 ** np.arange(19, 41, 7)
#: Poles are sought at these probabilities, out to 1e-9: a normal input's 6 sds.
SCAN = np.array([NormalDist().cdf(score) for score in np.linspace(-6.25, 6.25, 51)])
#: A peak is then looked at this many times, each time so much closer.
ZOOMS, ZOOM = 7, 16
#: A peak is a pole if it always grows at least as this power of 1 / distance.
POLE_POWER = 0.75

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

        # An output that grows as p^-k at the tail probability p has no moment of order 1/k.
        logs = np.log(changes(distribution.quantile(np.append(LEVELS, 1 - LEVELS))))
        growth = growth_power(1 / LEVELS, logs.reshape(len(logs), 2, -1), steadiness=0.99).max(axis=1)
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


def _with_poles(changes: Changes, scan: Array) -> Iterator[int]:
    """The outputs whose highest peak grows as 1 / distance, or faster."""

    @functools.cache  # Outputs that are built on each other peak together.
    def between(low: float, high: float) -> tuple[Array, Array]:
        values = np.linspace(low, high, 2 * ZOOM + 1)
        return values, np.fmax(changes(values), 0)

    for output, peak in enumerate(np.fmax(changes(scan), 0).argmax(axis=1).tolist()):
        if not 0 < peak < len(scan) - 1:
            continue
        values, heights = scan, []
        for zoom in range(ZOOMS):
            values, rows = between(values[peak - 1], values[peak + 1])
            sizes = rows[output]
            peak = int(sizes[1:-1].argmax()) + 1
            # Unlike the peak's own height, its neighbours' hardly depends on how the grid falls.
            heights.append(min(sizes[peak - 1], sizes[peak + 1]))
            if zoom and not POLE_POWER < growth_power(np.array([1, ZOOM]), np.log(heights[-2:])) < np.inf:
                break
        else:
            yield output
