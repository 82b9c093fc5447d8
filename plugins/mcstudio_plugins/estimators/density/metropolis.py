"""Metropolis-Hastings chains (Hastings, 1970), with a mixture of moves (Tierney, 1994).

A sweep is a random-walk step, and then an independent jump drawn from a mixture fitted to the modes.
Where those are slow, a jump to one of the `Cells` comes between them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.toolkit.bounds.cells import NO_TREE, Cells
from mcstudio.toolkit.bounds.parts import shares_of
from mcstudio.toolkit.bounds.survey import descend
from mcstudio.toolkit.log_density import DENSITY, Evaluator, LogDensity, evaluate
from mcstudio.toolkit.vectorised import allocation_free
from mcstudio_plugins.estimators.density.mixture import Mixture

#: A jump is Student's t with 8 degrees of freedom, or this often with 1, to reach heavy tails.
HEAVY_SHARE = 0.1
RANDOMS_AT_ONCE = 1 << 16
_STEP, _JUMP, _TO_CELL = range(3)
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
    #: How many of each kind of move were accepted.
    accepted: Array


def _proposal_of(mixture: Mixture) -> Proposal:
    tops = np.log(mixture.weights) - np.log(mixture.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    shapes = mixture.centres, mixture.factors, mixture.inverses, mixture.modes
    return Proposal(mixture.weights.cumsum(), np.exp(tops - tops.max()), *shapes)


def sweep(
    density: LogDensity,
    mixture: Mixture,
    z: Array,
    count: int,
    stream: Stream,
    jumps: bool = True,
    cells: Cells | None = None,
    stride: int = 1,
) -> Sweeps:
    """Move the chains, the columns of `z`, in place. `count` times, keep the last of `stride` sweeps."""
    (dimension, chains), moves, proposal = z.shape, 1 + jumps + (cells is not None), _proposal_of(mixture)
    (path_z, path_x), (logs, modes) = np.empty((2, dimension, count, chains)), np.empty((2, count, chains))
    out, tree = Sweeps(path_z, path_x, logs, modes, np.zeros(3)), cells.tree if cells else NO_TREE
    at_once = max(RANDOMS_AT_ONCE // (moves * chains * (dimension + _UNIFORMS)), 1)
    for done in range(0, count * stride, at_once):
        stream.raise_if_cancelled()
        now = min(at_once, count * stride - done)
        normals = stream.normal.draw(now * moves * chains * (dimension + 1)).reshape(now, moves, chains, -1)
        uniforms = stream.uniform.draw(now * moves * chains * _UNIFORMS).reshape(now, moves, chains, -1)
        if cells:  # These jumps do not depend on the chains, so they take the place of their normals.
            normals[:, _TO_CELL, :, :-1] = cells.draw(now * chains, stream)[0].T.reshape(now, chains, -1)
        _run(
            density.evaluator,
            proposal,
            z,
            normals,
            uniforms,
            out,
            np.arange(done, done + now) // stride,
            tree,
        )
    return out


def component_masses(density: LogDensity, mixture: Mixture, stream: Stream) -> Array:
    """By importance sampling: the share of the density that is nearest to each component."""
    count, dimension = mixture.centres.shape
    proposal, size = _proposal_of(mixture)._replace(modes=np.arange(float(count))), max(128 * count, 4096)
    z, rows = np.empty((dimension, size)), np.empty((5, size))
    normals, uniforms = stream.normal.draw(size * (dimension + 1)), stream.uniform.draw(size * _UNIFORMS)
    _propose(proposal, z, True, normals.reshape(size, -1), uniforms.reshape(size, -1), z)
    _jump_density(proposal, z, rows)
    logs = density.at(z) - np.maximum(rows[_LOG], -745)
    return np.asarray(np.bincount(rows[_MODE].astype(int), shares_of(logs), count), float)


@kernel
def _run(
    evaluator: Evaluator,
    proposal: Proposal,
    z: Array,
    normals: Array,
    uniforms: Array,
    out: Sweeps,
    places: Any,
    tree: Any,
) -> None:
    dimension, chains = z.shape
    x, new_z, new_x = np.empty(z.shape), np.empty(z.shape), np.empty(z.shape)
    rows, new_rows = np.empty((3, chains)), np.empty((3, chains))
    here, there = np.zeros((5, chains)), np.zeros((5, chains))
    axes, cuts, children, levels = tree
    evaluate(evaluator, z, x, rows)
    for turn, at in enumerate(places):
        for order in range(normals.shape[1]):
            # The jump comes last, since it tells each chain's mode.
            move = (_STEP, _TO_CELL, _JUMP)[order] if normals.shape[1] > _TO_CELL else order
            if move == _TO_CELL:
                for i in range(chains):
                    for j in range(dimension):
                        new_z[j, i] = normals[turn, move, i, j]
                old, new = descend(axes, cuts, children, z), descend(axes, cuts, children, new_z)
                for i in range(chains):
                    here[_LOG, i], there[_LOG, i] = levels[old[i]], levels[new[i]]
            else:
                _propose(proposal, z, move == _JUMP, normals[turn, move], uniforms[turn, move], new_z)
            evaluate(evaluator, new_z, new_x, new_rows)
            if move == _JUMP:
                _jump_density(proposal, z, here)
                _jump_density(proposal, new_z, there)
            for i in range(chains):
                gain = new_rows[DENSITY, i] - rows[DENSITY, i]
                gain += 0.0 if move == _STEP else here[_LOG, i] - there[_LOG, i]
                if uniforms[turn, move, i, _ACCEPT] < math.exp(min(gain, 0.0)) and not math.isnan(gain):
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
