"""Subspace iteration: each round corrects a block of vectors, and keeps the best in the span of both."""

import math

from mcstudio.api import (
    Array,
    Batch,
    Matrix,
    RunError,
    Schedule,
    SparseMatrix,
    Stop,
    Stream,
    check_memory,
    machine_memory,
)
from mcstudio.toolkit.matrices.lanes import WIDTH
from mcstudio.toolkit.matrices.products import new_panels
from mcstudio_plugins.estimators.eigen.subspace.chebyshev import LEAST_GAIN
from mcstudio_plugins.estimators.eigen.subspace.factors import MEMORY_SHARE, MOST_FLOPS, Factors
from mcstudio_plugins.estimators.eigen.subspace.inverse import InverseRoute
from mcstudio_plugins.estimators.eigen.subspace.krylov import KrylovRoute
from mcstudio_plugins.estimators.eigen.subspace.pencil import Block, Pencil, side_by_side
from mcstudio_plugins.estimators.eigen.subspace.polynomial import ROW_WORK, PolynomialRoute
from mcstudio_plugins.estimators.eigen.subspace.route import Expansion, Route
from mcstudio_plugins.estimators.eigen.subspace.state import MOST_DEGREE, NormalBlock, Subspace, block_width

#: The most that the first filter may have, without a factor and with one.
FIRST_DEGREE, FIRST_INVERSE_DEGREE = 40, 3
#: A factorisation does this many flops in the time that a product takes for one entry.
FLOPS_AN_ENTRY = 10
#: A sparse matrix is factorised at once if that costs less than this many products.
FEW_STEPS = 250
#: The most bytes that a run holds for each number of the block, and for each entry of a sparse matrix.
BYTES_A_NUMBER, BYTES_AN_ENTRY = 72, 24
MOST_WIDENING = 8


class SubspaceMethod:
    def __init__(
        self, matrix: Matrix | SparseMatrix, mass: Matrix | SparseMatrix | None, count: int, largest: bool
    ) -> None:
        self.pencil = pencil = Pencil(matrix, mass, -1.0 if largest else 1.0)
        pencil.check_masses(count)
        self.count = count
        self._width = min(block_width(count), pencil.rank)
        check_memory(self._bytes(self._width), f"A block of {self._width:,} vectors", "count")
        self._products = (KrylovRoute if pencil.stiffness.is_dense else PolynomialRoute)(pencil, count)
        self._step_flops = FLOPS_AN_ENTRY * (len(pencil.stiffness.entries) + ROW_WORK * pencil.size)
        self._latest_factors: Factors | None = None
        #: The newest block's Ritz values, which tell it from any other, and its drives.
        self._latest: tuple[Array, float | None, Block] | None = None

    def _factors(self, most_flops: float) -> Factors:
        factors = self._latest_factors
        if factors is None or factors.most_flops != most_flops:
            factors = self._latest_factors = Factors(self.pencil, most_flops)
        return factors

    def _bytes(self, width: int) -> int:
        stiffness = self.pencil.stiffness
        entries = 0 if stiffness.is_dense else len(stiffness.entries)
        return BYTES_A_NUMBER * width * (stiffness.size + 4 * width) + BYTES_AN_ENTRY * entries

    def _route(self, state: Subspace) -> Route:
        if state.shift is None:
            return self._products
        return InverseRoute(self.pencil, self.count, self._factors(state.most_flops), state.shift)

    def default_stop(self) -> Stop:
        return Stop()

    def start(self, stream: Stream) -> Subspace:
        return Subspace(self._width, FIRST_DEGREE)

    def schedule(self, state: Subspace) -> Schedule | None:
        width = state.width
        return None if state.is_over else Schedule(first=width, largest=width, total=width, whole=True)

    def progress(self, state: Subspace) -> float:
        """The share of the digits gained, since every round gains about as many."""
        if state.is_over or state.accuracy is None:
            return float(state.is_over)
        gained = state.distances[0] - min(state.distances) + 1
        return min(gained / (gained + float(state.gains.mean())), 0.99)

    def draw(self, state: Subspace, batch: Batch) -> NormalBlock:
        if state.block:
            return NormalBlock(None)
        normals = self._normals(batch.size, batch.stream)
        if batch.draws is not None:
            batch.draws.append(side_by_side(normals).T[: batch.size])
        return NormalBlock(normals)

    def _normals(self, count: int, stream: Stream) -> Array:
        normals = new_panels(math.ceil(count / WIDTH), self.pencil.size)
        stream.normal.fill(normals.reshape(-1))
        normals[-1, :, (count - 1) % WIDTH + 1 :] = 0
        return normals

    def adapt(self, state: Subspace, tally: NormalBlock, stream: Stream) -> Subspace:
        if tally.vectors is None:
            state, drives = self._with_drives(self._reconsidered(state, stream), stream)
            self._latest = None
            expansion = self._route(state).following(state, drives, stream)
            del drives
        else:
            state = self._with_first_route(state, stream)
            expansion = self._route(state).first(state, tally.vectors, stream)
        state = self._improved(expansion, stream)
        # Vectors that a filter has pressed together count as one, so the block may need new ones.
        for _ in range(2):
            if (missing := state.width - state.found) > 0:
                state = self._improved(Expansion(state, list(self._normals(missing, stream))), stream)
        if state.accuracy is None:
            cause = "The mass matrix is singular" if self.pencil.mass else "Check the normal sampler"
            raise RunError(f"Only {state.found} of {self.count} eigenvalues could be found. {cause}.")
        return state.after_round()

    def _improved(self, expansion: Expansion, stream: Stream) -> Subspace:
        route = self._route(expansion.state)
        state, drives = route.measured(*route.best(expansion, stream), stream)
        if isinstance(route, InverseRoute) and (shift := route.needed_shift(state, stream)) != state.shift:
            state, drives = self._with_drives(state.replace(shift=shift), stream)
        assert state.block
        self._latest = state.block.all_values, state.shift, drives
        return state

    def _with_drives(self, state: Subspace, stream: Stream) -> tuple[Subspace, Block]:
        """They are too large to store, so a run that goes on from a checkpoint forms them again."""
        block, latest = state.block, self._latest
        assert block
        if latest and latest[0] is block.all_values and latest[1] == state.shift:
            return state, latest[2]
        return self._route(state).measured(state, block.vectors, block.all_values, stream)

    def _with_first_route(self, state: Subspace, stream: Stream) -> Subspace:
        pencil = self.pencil
        if not pencil.is_lumped or (pencil.mass and pencil.stiffness.is_dense):
            self._factors(MOST_FLOPS).check_mass(stream)
            return self._shifted(state.replace(most_flops=MOST_FLOPS), stream)
        return (
            state
            if pencil.stiffness.is_dense
            else self._factorised(state, FEW_STEPS * self._step_flops, stream)
        )

    def _reconsidered(self, state: Subspace, stream: Stream) -> Subspace:
        """Where convergence is slow: factorise, move the shift closer, or else widen the block."""
        route = self._route(state)
        chosen = route.plan(state)
        if not isinstance(route, InverseRoute):
            # A young block overstates what is left, so that is believed only in proportion to what was spent.
            steps = min(max(chosen.steps_left, state.steps / 2), 10 * state.steps) * math.ceil(
                state.width / WIDTH
            )
            state = self._factorised(state, steps * self._step_flops, stream)
            if state.shift is not None:
                return state
        elif (shift := route.better_shift(state, stream)) is not None:
            if self._factors(state.most_flops).factor(shift, stream):
                return state.replace(shift=shift, most_degree=FIRST_INVERSE_DEGREE**2)
            state = state.replace(shift_refused=shift)
        wider = min(2 * state.width, self.pencil.rank, MOST_WIDENING * self._width)
        is_stuck = not state.is_settled and (chosen.rate * MOST_DEGREE < 2 * LEAST_GAIN or state.idle > 2)
        fits = self._bytes(wider) < MEMORY_SHARE * machine_memory()
        return state.replace(width=wider) if is_stuck and fits else state

    def _factorised(self, state: Subspace, most_flops: float, stream: Stream) -> Subspace:
        """With a shift, if a factor is to be had for these flops."""
        stiffness, most_flops = self.pencil.stiffness, min(most_flops, MOST_FLOPS)
        # A dense matrix mostly needs a second shift too.
        if most_flops <= 4 * state.most_flops or (stiffness.is_dense and stiffness.size**3 > most_flops):
            return state
        state = state.replace(most_flops=most_flops)
        return self._shifted(state, stream) if self._factors(most_flops).analysis(stream) else state

    def _shifted(self, state: Subspace, stream: Stream) -> Subspace:
        above = state.block.values[0] if state.block else self.pencil.axis_values.min()
        shift = self._factors(state.most_flops).first_shift(float(above), stream)
        return state.replace(shift=shift, most_degree=FIRST_INVERSE_DEGREE)
