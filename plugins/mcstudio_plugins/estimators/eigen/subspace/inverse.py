"""A Chebyshev filter in B = (K - σM)⁻¹M: shift and invert."""

import math

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio.toolkit.matrices.lanes import load, store
from mcstudio.toolkit.matrices.products import Panel, new_panels
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON
from mcstudio_plugins.estimators.eigen.subspace import accuracy, chebyshev, ritz
from mcstudio_plugins.estimators.eigen.subspace.factors import Factors
from mcstudio_plugins.estimators.eigen.subspace.pencil import Block, Pencil
from mcstudio_plugins.estimators.eigen.subspace.route import Expansion, Route
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, RitzBlock, Subspace

#: A solve takes as long for one entry of the factor as this many flops of factorising.
SOLVE_FLOPS = 100
#: The rest of a factorisation takes as long as this many solves.
FACTOR_SOLVES = 10


class InverseRoute(Route):
    def __init__(self, pencil: Pencil, count: int, factors: Factors, shift: float) -> None:
        super().__init__(pencil, count)
        self._factors, self._shift, self._margin = factors, shift, factors.margin(shift)

    def first(self, state: Subspace, normals: Block, stream: Stream) -> Expansion:
        pencil = self.pencil
        # Rows with huge entries would otherwise hold nearly all of each vector's energy.
        diagonal = pencil.stiffness.diagonal + (self._height(state) - self._shift) * pencil.masses
        scaled = list(normals / np.sqrt(diagonal)[:, None])
        return Expansion(state, [*scaled, *(self._image(panel, stream) for panel in scaled)])

    def following(self, state: Subspace, drives: Block, stream: Stream) -> Expansion:
        def step(current: Panel, previous: Panel, drive: Panel, a: float, b: float, weights: Array) -> None:
            given = self._image(current, stream), current, previous, drive, a, b, weights
            stream.map(lambda rows: _step(*given, rows), self.pencil.pieces)

        assert state.block
        chosen = self.plan(state)
        vectors = chebyshev.corrections(
            chosen, drives, 1.0, step, float, self.pencil, state.block.vectors, stream
        )
        return Expansion(state.after_steps(chosen.degree), vectors)

    def _image(self, panel: Panel, stream: Stream) -> Panel:
        weighed = panel
        if mass := self.pencil.mass:
            weighed = new_panels(len(panel))
            stream.map(lambda rows: np.copyto(weighed[rows], mass.times(panel, rows)), self.pencil.pieces)
        return self._factors.solve(self._shift, weighed, stream)

    def plan(self, state: Subspace) -> chebyshev.Filter:
        assert state.block
        heights = np.maximum(state.block.values_and_next - self._shift, self._margin / 2)
        return chebyshev.plan(1 / heights, 0.0, state, EPSILON)

    def _height(self, state: Subspace) -> float:
        """Of the block's last value above the shift. Before there is one, the diagonal stands in."""
        if state.block:
            return max(float(state.block.values[-1]) - self._shift, self._margin)
        return float(np.partition(self.pencil.axis_values, state.width - 1)[state.width - 1]) - self._shift

    def best(self, expansion: Expansion, stream: Stream) -> tuple[Subspace, Block, Array]:
        state, extra, _ = expansion
        # Further down, the lowest values would lose digits; nearer, the highest would.
        below = self._shift - max(1e-4 * self._height(state), self._margin)
        block, slack = state.block, self.pencil.stiffness.slack
        compensated = block is None or accuracy.needs_compensation(
            slack * float(block.sizes.max()), block.values - self._shift
        )
        return state, *ritz.rayleigh_ritz(self.pencil, state, extra, None, below, compensated, stream)

    def measured(
        self, state: Subspace, vectors: Block, values: Array, stream: Stream
    ) -> tuple[Subspace, Block]:
        pencil, factors = self.pencil, self._factors
        block, residuals = ritz.measured(pencil, vectors, values, np.ones(pencil.size), True, float, stream)
        drives = [factors.solve(self._shift, panel, stream) for panel in residuals]
        found = None
        if len(values) >= self.count:
            energies = np.hstack(
                [np.einsum("ij,ij->j", *pair) for pair in zip(residuals, drives, strict=True)]
            )
            found = accuracy.inverse_accuracy(
                pencil, block, self.count, energies, self._shift, self._margin, factors.scale
            )
        return state.replace(block=block, accuracy=found), drives

    def _clear(self, block: RitzBlock, roundings: float) -> float:
        """The highest shift that is so many roundings under each wanted value."""
        return float((block.values - roundings * EPSILON * block.sizes)[: self.count].min())

    def needed_shift(self, state: Subspace, stream: Stream) -> float:
        """Its own, unless the bounds cannot rest on that, or cannot give a tiny value its digits."""
        block, found = state.block, state.accuracy
        if block is None or found is None:
            return self._shift
        clear, values = self._clear(block, 16) - self._margin, block.values[: self.count]
        if self._shift >= self._clear(block, 4):
            return clear
        nearer = min(clear, _backed_off(values))
        is_short = ((found.digits_excess > 0) & (found.floors > DIGITS * np.abs(values))).any()
        is_worthwhile = is_short and values[0] - nearer < (values[0] - self._shift) / 16
        return nearer if is_worthwhile and self._factors.factor(nearer, stream) else self._shift

    def better_shift(self, state: Subspace, stream: Stream) -> float | None:
        """One just under the lowest value, if it promises to pay for its factor. Or else one further off."""
        assert state.block
        values = state.block.values[: self.count]
        further = _backed_off(values)
        if (
            state.has_slowed
            and not state.is_settled
            and values[0] - self._shift < (values[0] - further) / 100
        ):
            return further
        return self._nearer_shift(state, stream)

    def _nearer_shift(self, state: Subspace, stream: Stream) -> float | None:
        assert state.block and state.accuracy
        shift, lowest, last = self._shift, float(state.block.values[0]), float(state.block.values[-1])
        top = min(lowest, state.shift_refused)
        doubt = min(float(state.accuracy.bounds[0]), lowest - shift)
        nearer = min(lowest - max(doubt, (last - lowest) / 4), top - (top - shift) / 1e3)
        nearer = min(nearer, self._clear(state.block, 16)) - self._margin
        if top - nearer > (top - shift) / 4 or not (analysis := self._factors.analysis(stream)):
            return None
        saved_solves = self.plan(state).steps_left * (1 - math.sqrt((last - nearer) / (last - shift)))
        return (
            nearer if saved_solves > FACTOR_SOLVES + analysis.flops / analysis.entries / SOLVE_FLOPS else None
        )


def _backed_off(values: Array) -> float:
    """The higher vectors' rounding errors along the lowest count as one over the root of its height."""
    return float(values[0] - 1e-6 * (values[-1] - values[0]))


@kernel
def _step(
    image: Panel,
    current: Panel,
    previous: Panel,
    drive: Panel,
    a: float,
    b: float,
    weights: Array,
    rows: slice,
) -> None:
    for row in range(rows.start, rows.stop):
        rest = b * load(current, row) + load(weights, 0) * load(drive, row) - load(previous, row)
        store(previous, row, a * load(image, row) + rest)
