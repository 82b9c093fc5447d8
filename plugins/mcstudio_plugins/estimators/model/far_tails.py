"""Infinite moments that an input's own tails cause. Other inputs' noise can hide these from any run."""

import math
from typing import NamedTuple

import numpy as np

from mcstudio.formula import Program
from mcstudio_plugins.estimators.model.inputs import Inputs

#: Tail probabilities, each 2^STEP times less than the last, down to what the longest runs reach.
STEP = 7
LEVELS = 0.5 ** np.array([26, 26 + STEP, 26 + 2 * STEP])


class Cause(NamedTuple):
    #: The lowest moment that is infinite: "mean" or "variance".
    moment: str
    input: str


@np.errstate(all="ignore")
def causes(program: Program, inputs: Inputs) -> dict[int, Cause]:
    """By the output's row. If it grows as p^-k at an input's tail probability p, order 1/k is infinite."""
    # The others are held off their centres, and unlike each other, so that products and differences show.
    places = np.linspace(0.6, 0.8, len(inputs.names))
    held = np.array([each.quantile(p) for each, p in zip(inputs.distributions, places, strict=True)])
    steepest, found = np.full(len(program.outputs), 0.499), {}
    for row, distribution in enumerate(inputs.distributions):
        if math.isfinite(distribution.support[1] - distribution.support[0]):
            continue
        points = np.repeat(held[:, None], 1 + 2 * len(LEVELS), axis=1)
        points[row, 1:] = distribution.quantile(np.append(LEVELS, 1 - LEVELS))
        values = program.evaluate(points)
        sizes = np.log2(np.abs(values[:, 1:] - values[:, :1])).reshape(len(values), 2, -1)
        near, far = np.moveaxis(np.diff(sizes) / STEP, 2, 0)
        # A power law keeps its slope. A lognormal tail flattens, and so does growth from a threshold.
        steady = np.isfinite(near + far) & (far > 0.99 * near)
        growth = np.where(steady, np.minimum(near, far), 0).max(axis=1)
        for output in np.flatnonzero(growth > steepest).tolist():
            found[output] = Cause("mean" if growth[output] > 0.998 else "variance", inputs.names[row])
        steepest = np.maximum(steepest, growth)
    return found
