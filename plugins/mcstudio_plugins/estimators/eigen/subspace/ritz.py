"""The best vectors in a span, by Rayleigh-Ritz, and what their residuals prove."""

import math
from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.toolkit.matrices.lanes import WIDTH, like, load, store
from mcstudio.toolkit.matrices.products import Panel, new_panels
from mcstudio_plugins.estimators.eigen.subspace.pencil import (
    Block,
    Pencil,
    add_combinations,
    inner_products,
    side_by_side,
    tiles_of,
)
from mcstudio_plugins.estimators.eigen.subspace.state import RitzBlock, Subspace

#: A direction with less than this share of its vectors' squared length is lost in their Gram matrix.
DEPENDENT = 1e-8


def rayleigh_ritz(
    pencil: Pencil,
    state: Subspace,
    extra: Sequence[Panel],
    images: Sequence[Panel] | None,
    below: float,
    compensated: bool,
    stream: Stream,
) -> tuple[Array, Array]:
    """The lowest Ritz vectors in the span of the block and `extra`, and all the Ritz values.

    `images`, if known, are K times `extra`. `below` is under every eigenvalue.
    """
    block, found, width = state.block, state.accuracy, state.width
    # A direction with the share s of its vectors' squared length magnifies rounding by 1/√s, and leaving
    # it out keeps √s of the error. The two balance here.
    least_share = (
        min(float((found.floors / np.maximum(found.bounds, found.floors)).min()), 0.01) if found else 0.0
    )
    basis = [*(block.vectors if block else ()), *extra]
    known = WIDTH * (len(basis) - len(extra))

    def products(rows: slice) -> Array:
        if images is None:
            pushed = [pencil.stiffness.times(panel, rows, compensated) for panel in extra]
        else:
            pushed = [image[rows] for image in images]
        weighed = [pencil.mass_times(panel, rows, compensated) for panel in extra]
        return inner_products([panel[rows] for panel in basis], [*pushed, *weighed])

    grams = np.zeros((2, WIDTH * len(basis), WIDTH * len(basis)))
    grams[:, :, known:] = np.hsplit(np.sum(stream.map(products, pencil.pieces), axis=0), 2)
    grams[:, known:, :known] = grams[:, :known, known:].swapaxes(1, 2)
    if block:
        grams[:, :known, :known] = block.stiffness, block.mass
    stiffness, mass = (grams + grams.swapaxes(1, 2)) / 2
    values, weights = _small_problem(stiffness, mass, known, below, least_share)
    tiles = tiles_of(weights[:, : WIDTH * math.ceil(width / WIDTH)])
    vectors = new_panels(len(tiles), pencil.size)
    stream.map(lambda rows: add_combinations(basis, tiles, vectors, rows), pencil.pieces)
    return vectors, values


def _small_problem(
    stiffness: Array, mass: Array, known: int, below: float, least_share: float
) -> tuple[Array, Array]:
    """Solved for 1/(λ - below), which keeps the digits of small values and allows a singular mass."""
    energy = stiffness - below * mass
    axes = np.eye(len(energy))
    # The known vectors come first and whole: dropping a direction must never cost them accuracy.
    old = _orthonormal(axes[:, :known], energy, energy.diagonal()[:known], 0.0)
    rest = axes[:, known:]
    for _ in range(2):
        lengths = np.einsum("ij,ij->j", rest, energy @ rest)
        rest = _orthonormal(rest - old @ (old.T @ energy @ rest), energy, lengths, least_share)
    frame = np.hstack([old, rest])
    inverses, turns = np.linalg.eigh(frame.T @ mass @ frame)
    finite = inverses > 100 * len(inverses) * math.ulp(inverses[-1])
    weights = frame @ turns[:, finite]
    masses = np.einsum("ij,ij->j", weights, mass @ weights)
    weights = weights[:, masses > 0] / np.sqrt(masses[masses > 0])
    values = np.einsum("ij,ij->j", weights, stiffness @ weights)
    order = values.argsort(kind="stable")
    return values[order], weights[:, order]


def _orthonormal(vectors: Array, inner: Array, squared_lengths: Array, least_share: float) -> Array:
    vectors = vectors[:, squared_lengths > 0] / np.sqrt(squared_lengths[squared_lengths > 0])
    shares, turns = np.linalg.eigh(vectors.T @ inner @ vectors)
    kept = shares > max(least_share, DEPENDENT)
    independent: Array = vectors @ turns[:, kept] / np.sqrt(shares[kept])
    return independent


def measured(
    pencil: Pencil,
    vectors: Block,
    values: Array,
    weights: Array,
    compensated: bool,
    dtype: type,
    stream: Stream,
) -> tuple[RitzBlock, Block]:
    """The block, given all the Ritz values, and its residuals Kx - λMx times each row's weight."""
    width = min(WIDTH * len(vectors), len(values))
    padded = np.zeros((len(vectors), WIDTH))
    padded.flat[:width] = values[:width]
    residuals = new_panels(len(vectors), pencil.size, dtype=dtype)

    def sums(rows: slice) -> Array:
        own = [panel[rows] for panel in vectors]
        pushed = [pencil.stiffness.times(panel, rows, compensated) for panel in vectors]
        weighed = [pencil.mass_times(panel, rows, compensated) for panel in vectors]
        squares = np.zeros((len(vectors), 4, WIDTH))
        for parts in zip(own, pushed, weighed, padded, residuals[:, rows], squares, strict=True):
            _residuals(weights[rows], pencil.stiffness.row_sums[rows], *parts)
        return np.vstack([*np.hsplit(inner_products(own, [*pushed, *weighed]), 2), side_by_side(squares)])

    total = np.sum(stream.map(sums, pencil.pieces), axis=0)
    stiffness, mass = np.split(total[:-4], 2)
    squares, weighted, lengths, sizes = total[-4:, :width]
    block = RitzBlock(
        np.asarray(vectors),
        values,
        stiffness,
        mass,
        np.sqrt(squares / lengths),
        np.sqrt(weighted / mass.diagonal()[:width]),
        sizes / mass.diagonal()[:width],
    )
    return block, residuals


@kernel
def _residuals(
    weights: Array,
    sums: Array,
    own: Panel,
    pushed: Panel,
    weighed: Panel,
    values: Array,
    out: Panel,
    squares: Panel,
) -> None:
    """Fill `out` with the weighted residuals, and `squares` with r'r, r'Wr, x'x and x'Sx."""
    plain, weighted, lengths, sizes = like(squares, 0), like(squares, 0), like(squares, 0), like(squares, 0)
    for row in range(len(out)):
        residual = load(pushed, row) - load(values, 0) * load(weighed, row)
        store(out, row, weights[row] * residual)
        plain += residual * residual
        weighted += weights[row] * residual * residual
        lengths += load(own, row) * load(own, row)
        sizes += sums[row] * load(own, row) * load(own, row)
    store(squares, 0, plain)
    store(squares, 1, weighted)
    store(squares, 2, lengths)
    store(squares, 3, sizes)


def cluster_radii(centres: Array, radii: Array, gram: Array) -> Array:
    """Radii within which each of the ascending centres has an eigenvalue of its own.

    One residual proves one eigenvalue, which overlapping intervals might share. So those are taken
    together, by Kahan's theorem. `gram` holds the vectors' inner products.
    """
    lengths = np.sqrt(np.abs(gram.diagonal()))
    skew = gram / np.outer(lengths, lengths) - np.eye(len(gram))
    clusters: list[tuple[int, int, float]] = []
    for last in range(len(centres)):
        first, radius = last, float(radii[last])
        while clusters and centres[first] - radius <= centres[first - 1] + clusters[-1][2]:
            first = clusters.pop()[0]
            members = slice(first, last + 1)
            least = 1 - float(np.linalg.norm(skew[members, members]))
            radius = float(np.linalg.norm(radii[members])) / math.sqrt(least) if least > 0 else math.inf
        clusters.append((first, last, radius))
    return np.concatenate([np.full(last + 1 - first, radius) for first, last, radius in clusters])
