"""Metropolis-Hastings chains (Hastings, 1970), with a mixture of moves (Tierney, 1994).

A sweep is a random-walk step, and then an independent jump drawn from a mixture fitted to the modes.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.toolkit.log_density import DENSITY, Evaluator, LogDensity, evaluate
from mcstudio.toolkit.vectorised import allocation_free
from mcstudio_plugins.estimators.density.mixture import Mixture

#: A jump is Student's t with 8 degrees of freedom, or this often with 1, to reach heavy tails.
HEAVY_SHARE = 0.1
RANDOMS_AT_ONCE = 1 << 16
#: The rows of a move's uniforms. The last four make a chi-squared variate.
_COMPONENT, _SIZE, _ACCEPT, _SPREAD = range(4)
_UNIFORMS = 7
#: The rows that `_jump_density` fills.
_LOG, _MODE = range(2)


class Proposal(NamedTuple):
    """A `Mixture`, as the kernels take it."""

    cumulative_weights: Array
    #: Each component's weighted density at its centre, relative to the highest.
    heights: Array
    centres: Array
    factors: Array
    inverses: Array
    modes: Array


class Sweeps(NamedTuple):
    """What the chains did. The last two axes of the first four are the sweep and the chain."""

    z: Array
    x: Array
    logs: Array
    modes: Array
    #: How many steps and how many jumps were accepted.
    accepted: Array


def sweep(
    density: LogDensity, mixture: Mixture, z: Array, count: int, stream: Stream, jumps: bool
) -> Iterator[Sweeps]:
    """Move the chains, the columns of `z`, in place. Yields what they did, some sweeps at a time."""
    (dimension, chains), moves, weights = z.shape, 1 + jumps, mixture.weights
    tops = np.log(weights) - np.log(mixture.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    heights = np.exp(tops - tops.max())
    proposal = Proposal(
        weights.cumsum(), heights, mixture.centres, mixture.factors, mixture.inverses, mixture.modes
    )
    at_once = max(RANDOMS_AT_ONCE // (moves * chains * (dimension + _UNIFORMS)), 1)
    for done in range(0, count, at_once):
        stream.raise_if_cancelled()
        now = min(at_once, count - done)
        normals = stream.normal.draw(now * moves * chains * (dimension + 1)).reshape(now, moves, chains, -1)
        uniforms = stream.uniform.draw(now * moves * chains * _UNIFORMS).reshape(now, moves, chains, -1)
        (path_z, path_x), (logs, modes) = np.empty((2, dimension, now, chains)), np.empty((2, now, chains))
        out = Sweeps(path_z, path_x, logs, modes, np.zeros(2))
        _run(density.evaluator, proposal, z, normals, uniforms, out)
        yield out


@kernel
def _run(
    evaluator: Evaluator, proposal: Proposal, z: Array, normals: Array, uniforms: Array, out: Sweeps
) -> None:
    dimension, chains = z.shape
    x, new_z, new_x = np.empty(z.shape), np.empty(z.shape), np.empty(z.shape)
    rows, new_rows = np.empty((3, chains)), np.empty((3, chains))
    here, there = np.zeros((5, chains)), np.zeros((5, chains))
    evaluate(evaluator, z, x, rows)
    for at in range(len(normals)):
        for move in range(normals.shape[1]):
            jump = move == 1
            _propose(proposal, z, jump, normals[at, move], uniforms[at, move], new_z)
            evaluate(evaluator, new_z, new_x, new_rows)
            if jump:
                _jump_density(proposal, z, here)
                _jump_density(proposal, new_z, there)
            for i in range(chains):
                gain = (
                    new_rows[DENSITY, i]
                    - rows[DENSITY, i]
                    + (here[_LOG, i] - there[_LOG, i] if jump else 0.0)
                )
                if uniforms[at, move, i, _ACCEPT] < math.exp(min(gain, 0.0)) and not math.isnan(gain):
                    out.accepted[move] += 1
                    rows[DENSITY, i], here[_MODE, i] = new_rows[DENSITY, i], there[_MODE, i]
                    for j in range(dimension):
                        z[j, i], x[j, i] = new_z[j, i], new_x[j, i]
        for j in range(dimension):
            for i in range(chains):
                out.z[j, at, i], out.x[j, at, i] = z[j, i], x[j, i]
        for i in range(chains):
            out.logs[at, i], out.modes[at, i] = rows[DENSITY, i], here[_MODE, i]


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _propose(proposal: Proposal, z: Array, jump: bool, normals: Array, uniforms: Array, out: Array) -> None:
    """The component never depends on where a chain is, so a step is symmetric."""
    cumulative, centres, factors = proposal.cumulative_weights, proposal.centres, proposal.factors
    dimension, chains = z.shape
    for i in range(chains):
        k = 0
        while k < len(cumulative) - 1 and uniforms[i, _COMPONENT] >= cumulative[k]:
            k += 1
        kind = uniforms[i, _SIZE]
        if not jump:
            # The best size for a normal density, but one step in four is shorter, in case the fit is wide.
            size = 2.4 / math.sqrt(dimension) * (1.0 if kind > 0.25 else uniforms[i, _SPREAD] ** 2)
        elif kind < HEAVY_SHARE:
            size = 1 / abs(normals[i, dimension])
        else:
            product = 1.0
            for row in range(_SPREAD, _UNIFORMS):
                product *= uniforms[i, row]
            size = math.sqrt(-4 / math.log(product))
        for j in range(dimension):
            offset = 0.0
            for m in range(j + 1):
                offset += factors[k, j, m] * normals[i, m]
            out[j, i] = (centres[k, j] if jump else z[j, i]) + size * offset


@allocation_free
def _jump_density(proposal: Proposal, z: Array, out: Array) -> None:
    """The log density of a jump to each point, and the point's mode. The other rows of `out` are scratch."""
    _, heights, centres, _, inverses, modes = proposal
    dimension, chains = z.shape
    light = math.lgamma(4 + dimension / 2) - math.lgamma(4.0) - dimension / 2 * math.log(8.0)
    heavy = math.lgamma(0.5 + dimension / 2) - math.lgamma(0.5)
    heavy_weight = HEAVY_SHARE / (1 - HEAVY_SHARE) * math.exp(heavy - light)
    total, mode, squares, white, largest = out[_LOG], out[_MODE], out[2], out[3], out[4]
    for i in range(chains):
        total[i] = mode[i] = largest[i] = 0.0
    for k in range(len(heights)):
        for i in range(chains):
            squares[i] = 0.0
        for j in range(dimension):
            for i in range(chains):
                white[i] = 0.0
            for m in range(j + 1):
                entry, centre = inverses[k, j, m], centres[k, m]
                for i in range(chains):
                    white[i] += entry * (z[m, i] - centre)
            for i in range(chains):
                squares[i] += white[i] * white[i]
        height = heights[k]
        for i in range(chains):
            near, far = 1 / math.sqrt(1 + squares[i] / 8), 1 / math.sqrt(1 + squares[i])
            core = height * near ** (dimension + 8)
            total[i] += core + height * heavy_weight * far ** (dimension + 1)
            if modes[k] >= 0 and core > largest[i]:
                largest[i], mode[i] = core, modes[k]
    for i in range(chains):
        total[i] = math.log(total[i])
