"""Metropolis chains. A sweep is a random-walk step, then a jump drawn from a mixture fitted to the modes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Record, Stream, kernel
from mcstudio_plugins.estimators.density.target import log_density

#: A jump is Student's t with 8 degrees of freedom, or this often with 1, to reach heavy tails.
HEAVY_SHARE = 0.1
RANDOMS_AT_ONCE = 1 << 16
#: The rows of a move's uniforms. The last four make a chi-squared variate.
_COMPONENT, _SIZE, _ACCEPT, _SPREAD = range(4)
_UNIFORMS = 7


class Component(NamedTuple):
    """A normal distribution that resembles part of the density."""

    centre: Array
    #: The lower Cholesky factor of its covariance.
    factor: Array
    #: The mode that it belongs to, or -1 if it spans several.
    mode: int = -1


class Mixture(Record, stored_as="density.mixture"):
    weights: Array
    centres: Array
    factors: Array
    inverses: Array
    modes: Array

    @classmethod
    def of(cls, components: Sequence[Component], weights: Array) -> Self:
        centres, factors, modes = (np.array(each, dtype=float) for each in zip(*components, strict=True))
        return cls(weights / weights.sum(), centres, factors, np.array([invert(f) for f in factors]), modes)


def invert(factor: Array) -> Array:
    """Rows are scaled first, so that pivoting is not misled by variables of very different sizes."""
    diagonal = factor.diagonal()
    return np.ascontiguousarray(np.linalg.inv(factor / diagonal[:, None]) / diagonal)


class Sweeps(NamedTuple):
    """Each array has a first axis of sweeps and a last one of chains."""

    z: Array
    x: Array
    logs: Array
    modes: Array
    #: How many steps and how many jumps were accepted.
    accepted: Array


def sweep(
    machine: Any, mixture: Mixture, z: Array, count: int, stream: Stream, jumps: bool
) -> Iterator[Sweeps]:
    """Move the chains, the columns of `z`, in place. Yields what they did, some sweeps at a time."""
    dimension, chains = z.shape
    moves = 1 + jumps
    heights = np.log(mixture.weights) - np.log(mixture.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    parts = mixture.centres, mixture.factors, mixture.inverses, heights, mixture.modes
    at_once = max(RANDOMS_AT_ONCE // (moves * chains * (dimension + _UNIFORMS)), 1)
    for done in range(0, count, at_once):
        stream.raise_if_cancelled()
        now = min(at_once, count - done)
        normals = stream.normal.draw(now * moves * chains * (dimension + 1)).reshape(now, moves, chains, -1)
        uniforms = stream.uniform.draw(now * moves * chains * _UNIFORMS).reshape(now, moves, chains, -1)
        paths, marks, accepted = np.empty((2, now, *z.shape)), np.empty((2, now, chains)), np.zeros(2)
        _run(machine, parts, mixture.weights.cumsum(), z, normals, uniforms, paths, marks, accepted)
        yield Sweeps(paths[0], paths[1], marks[0], marks[1], accepted)


@kernel
def _run(
    machine: Any,
    parts: Any,
    cumulative: Array,
    z: Array,
    normals: Array,
    uniforms: Array,
    paths: Array,
    marks: Array,
    accepted: Array,
) -> None:
    dimension, chains = z.shape
    x, new_z, new_x = np.empty(z.shape), np.empty(z.shape), np.empty(z.shape)
    work, new_work = np.empty((3, chains)), np.empty((3, chains))
    here, there = np.zeros((5, chains)), np.zeros((5, chains))
    log_density(machine, z, x, work)
    for at in range(len(normals)):
        for move in range(normals.shape[1]):
            _propose(parts, cumulative, z, move == 1, normals[at, move], uniforms[at, move], new_z)
            log_density(machine, new_z, new_x, new_work)
            if move == 1:
                _mixture_density(parts, z, here)
                _mixture_density(parts, new_z, there)
            for i in range(chains):
                gain = new_work[2, i] - work[2, i] + (here[0, i] - there[0, i] if move == 1 else 0.0)
                if uniforms[at, move, i, _ACCEPT] < math.exp(min(gain, 0.0)) and not math.isnan(gain):
                    accepted[move] += 1
                    work[2, i], here[1, i] = new_work[2, i], there[1, i]
                    for j in range(dimension):
                        z[j, i], x[j, i] = new_z[j, i], new_x[j, i]
        for j in range(dimension):
            for i in range(chains):
                paths[0, at, j, i], paths[1, at, j, i] = z[j, i], x[j, i]
        for i in range(chains):
            marks[0, at, i], marks[1, at, i] = work[2, i], here[1, i]


@kernel(fastmath={"reassoc", "contract"})
def _propose(
    parts: Any, cumulative: Array, z: Array, jump: bool, normals: Array, uniforms: Array, out: Array
) -> None:
    """The component never depends on where a chain is, so a step is symmetric."""
    centres, factors = parts[0], parts[1]
    dimension, chains = z.shape
    for i in range(chains):
        k = 0
        while k < len(cumulative) - 1 and uniforms[i, _COMPONENT] >= cumulative[k]:
            k += 1
        kind = uniforms[i, _SIZE]
        if not jump:
            # One step in four is far shorter, for the places where the fit is too wide.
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


@kernel
def _mixture_density(parts: Any, z: Array, out: Array) -> None:
    """Row 0 of `out` gets the log density of a jump to each point, row 1 its mode. The rest is scratch."""
    centres, _, inverses, heights, modes = parts
    dimension, chains = z.shape
    light = math.lgamma(4 + dimension / 2) - math.lgamma(4.0) - dimension / 2 * math.log(8.0)
    heavy = math.lgamma(0.5 + dimension / 2) - math.lgamma(0.5)
    heavy_weight = HEAVY_SHARE / (1 - HEAVY_SHARE) * math.exp(heavy - light)
    total, mode, squares, white, largest = out[0], out[1], out[2], out[3], out[4]
    top = heights.max()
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
        height = math.exp(heights[k] - top)
        for i in range(chains):
            near, far = 1 / math.sqrt(1 + squares[i] / 8), 1 / math.sqrt(1 + squares[i])
            core = height * near ** (dimension + 8)
            total[i] += core + height * heavy_weight * far ** (dimension + 1)
            if modes[k] >= 0 and core > largest[i]:
                largest[i], mode[i] = core, modes[k]
    for i in range(chains):
        total[i] = math.log(total[i])
