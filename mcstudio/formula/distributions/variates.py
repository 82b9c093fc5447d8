"""Fast exact ways to turn uniform and normal values into others."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.core.errors import RunError
from mcstudio.core.kernels import kernel
from mcstudio.formula.language.formulas import Formula
from mcstudio.formula.language.program import Program

#: Overwrites an array with independent draws.
Fill: TypeAlias = Callable[[Stream, Array], None]

#: A standard exponential value from a uniform one, u. It is positive and finite for any u in [0, 1).
EXPONENTIAL = "(2^-54 - log(1 - u))"
#: Far more rounds of rejection than random values ever need.
MOST_ROUNDS = 200
#: Probabilities are kept within these, so that a uniform of exactly 0 or 1 gives a finite value.
LEAST_PROBABILITY, GREATEST_PROBABILITY = 2.0**-54, 1 - 2.0**-53


def inside(p: Array, out: Array | None = None) -> Array:
    return np.clip(p, LEAST_PROBABILITY, GREATEST_PROBABILITY, out=out)


@functools.lru_cache(maxsize=4096)
def _program(formula: str, inputs: tuple[str, ...]) -> Program:
    return Program([Formula.parse(formula)], inputs)


def transform(formula: str, out: Array, **inputs: Array) -> None:
    """Write a formula's values to `out`, which may be one of the inputs."""
    values = next(iter(inputs.values()))[None] if len(inputs) == 1 else np.array(list(inputs.values()))
    _program(formula, tuple(inputs)).evaluate(values, out[None])


def from_uniform(formula: str) -> Fill:
    """Draws that are a formula in one uniform value, u."""

    def fill(stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)
        transform(formula, out, u=out)

    return fill


def by_rejection(propose: Fill, stream: Stream, out: Array) -> None:
    """`propose` fills an array with candidates, and puts NaN for those that it rejects."""
    propose(stream, out)
    gaps = np.flatnonzero(np.isnan(out))
    for _ in range(MOST_ROUNDS):
        if not len(gaps):
            return
        spare = np.empty(len(gaps) * 3 // 2 + 8)
        propose(stream, spare)
        spare = spare[~np.isnan(spare)][: len(gaps)]
        out[gaps[: len(spare)]] = spare
        gaps = gaps[len(spare) :]
    raise RunError("A distribution rejected every value that it was offered. Are the samplers random?")


def fill_gamma(shape: float, stream: Stream, out: Array) -> None:
    """By the method of Marsaglia and Tsang (2000). A shape below 1 is reached from the shape above it."""
    d = shape + (shape < 1) - 1 / 3

    def propose(stream: Stream, candidates: Array) -> None:
        stream.normal.fill(candidates)
        _gamma_candidates(d, candidates, stream.uniform.draw(len(candidates)))

    by_rejection(propose, stream, out)
    if shape < 1:
        transform(f"g * exp(log(1 - u) / {shape})", out, g=out, u=stream.uniform.draw(len(out)))


@kernel
def _gamma_candidates(d: float, normals: Array, uniforms: Array) -> None:
    """It is no formula, since a table of three-point estimates would need two programs for each row."""
    c = 1 / math.sqrt(9 * d)
    for i in range(len(normals)):
        z, u = normals[i], uniforms[i]
        root, square = 1 + c * z, z * z
        v = root * root * root
        is_squeezed = u < 1 - 0.0331 * square * square
        is_kept = is_squeezed or (v > 0 and math.log(u) < square * 0.5 + d * (1 - v + math.log(v)))
        normals[i] = d * v if is_kept else math.nan


def fill_beta(a: float, b: float, stream: Stream, out: Array) -> None:
    other = np.empty_like(out)
    fill_gamma(a, stream, out)
    fill_gamma(b, stream, other)
    other += out
    out /= other


def fill_student_t(df: float, stream: Stream, out: Array) -> None:
    fill_gamma(df / 2, stream, out)
    transform(f"z * sqrt({df / 2} / g)", out, g=out, z=stream.normal.draw(len(out)))


def fill_lognormal(log_sd: float, stream: Stream, out: Array) -> None:
    stream.normal.fill(out)
    transform(f"exp({log_sd} * z)", out, z=out)


@kernel
def stretch(out: Array, shift: float, scale: float, low: float, high: float) -> None:
    for i in range(len(out)):
        value = shift + scale * out[i]
        value = low if value < low else value
        out[i] = high if value > high else value


@kernel
def pick_evenly(out: Array, values: Array) -> None:
    """Replace each uniform by one of `values`."""
    count, last = float(len(values)), np.uint64(len(values) - 1)
    for i in range(len(out)):
        out[i] = values[min(np.uint64(np.int64(out[i] * count)), last)]


@kernel
def pick(out: Array, values: Array, cumulative: Array, guide: NDArray[np.intp]) -> None:
    """Replace each uniform by its quantile. `guide` says where to start looking in each equal cell."""
    cells, last = float(len(guide)), len(values) - 1
    for i in range(len(out)):
        u = out[i]
        place = guide[min(np.uint64(np.int64(u * cells)), np.uint64(len(guide) - 1))]
        while cumulative[place] <= u and place < last:
            place += 1
        out[i] = values[place]
