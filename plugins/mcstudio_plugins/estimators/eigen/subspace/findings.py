"""From a block to estimates and tables in the user's units, in ascending order."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Estimate, Findings, Table, subscripted
from mcstudio.toolkit.linear_algebra import fix_signs
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON, MOST_SMALL
from mcstudio_plugins.estimators.eigen.subspace.pencil import Pencil, side_by_side
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, RitzBlock, Subspace
from mcstudio_plugins.estimators.eigen.tables import accuracy_table, names_of

_RANDOM_START = (
    "Each interval is proven to hold an eigenvalue of its own. "
    "That none was skipped rests on the random start."
)


class SubspaceFindings:
    def __init__(self, pencil: Pencil, count: int, labels: Sequence[str], headings: tuple[str, ...]) -> None:
        self._headings = headings
        self._pencil, self._count, self.labels = pencil, count, labels
        self.names = names_of(count)
        #: Takes the wanted pairs from the block's order to ascending order, and back.
        self.order = slice(None, None, 1 if pencil.unit > 0 else -1)
        self._latest: tuple[Array, Array] | None = None

    def estimates(self, state: Subspace) -> tuple[Estimate, ...]:
        assert state.block and state.accuracy
        unit, found = self._pencil.unit, state.accuracy
        values = state.block.values[: self._count]
        # A Ritz value is never under its eigenvalue but for rounding, so a wide bound is cut short above it.
        above = np.minimum(found.bounds, np.maximum(found.depths, DIGITS * np.abs(values)))
        ends = np.sort([(values - found.depths) * unit, (values + above) * unit], axis=0)
        lows, highs = np.nextafter(ends, [[-math.inf], [math.inf]])
        references, error = self._lapack
        # Where LAPACK has fewer digits than the bound, it would only seem to contradict it.
        references = np.where(error < found.bounds.min(), references * unit, math.nan)
        scale = float(np.abs(values).max() * abs(unit))
        rows = np.column_stack([values * unit, lows, highs, references])[self.order].tolist()
        labels = subscripted("λ", self._count)
        return tuple(
            Estimate(
                name,
                value,
                low,
                high,
                None,
                None if math.isnan(lapack) else lapack,
                True,
                scale=scale,
                label=label,
            )
            for name, label, (value, low, high, lapack) in zip(self.names, labels, rows, strict=True)
        )

    @functools.cached_property
    def _lapack(self) -> tuple[Array, float]:
        """The reference for a small matrix, and its error. No estimate is made from it."""
        pencil = self._pencil
        if pencil.size > MOST_SMALL or not pencil.is_lumped:
            return np.full(self._count, math.nan), math.inf
        roots = np.sqrt(pencil.masses)
        values = np.linalg.eigvalsh(pencil.stiffness.csr().toarray() / np.outer(roots, roots))
        return values[: self._count], 8 * EPSILON * float(np.abs(values).max())

    def vectors(self, block: RitzBlock) -> Array:
        """One to a row. The tables and plots of one block share them."""
        latest, pencil = self._latest, self._pencil
        if latest is None or latest[0] is not block.mass:
            self._latest = None
            rows = np.empty((self._count, pencil.size))
            lengths = np.sqrt(
                block.mass.diagonal()[: self._count] / (pencil.mass.scale if pencil.mass else 1)
            )
            for piece in pencil.pieces:
                rows[self.order, piece] = (
                    side_by_side(block.vectors[:, piece])[:, : self._count] / lengths
                ).T
            fix_signs(rows)
            latest = self._latest = block.mass, rows
        return latest[1]

    def findings(self, state: Subspace, matrix_notes: tuple[str, ...]) -> Findings:
        assert state.block and state.accuracy
        pencil, estimates = self._pencil, self.estimates(state)
        values = np.array([estimate.value for estimate in estimates])
        bounds = state.accuracy.depths[self.order] * abs(pencil.unit)
        residuals = state.block.residuals[: self._count][self.order] / abs(pencil.stiffness.scale)
        size = "vector to a row, with x′Mx = 1 and" if pencil.mass else "unit vector to a row, with"
        residual = "Kx − λMx for a unit x" if pencil.mass else "Av − λv"
        tables = [
            Table(
                "eigenvectors",
                self.labels,
                self.vectors(state.block),
                self.names,
                f"One {size} its largest component positive.",
                label="Eigenvectors",
                column_labels=self._headings,
            ),
            accuracy_table((values, bounds, residuals), f"The residual is the length of {residual}."),
        ]
        if pencil.mass:
            tables.insert(0, self._frequencies(state.block, values))
        warnings, notes = self._remarks(state)
        return Findings(estimates, tuple(tables), warnings, (*notes, *matrix_notes))

    def _frequencies(self, block: RitzBlock, values: Array) -> Table:
        # The rounding of the entries alone gives a rigid body's modes such values.
        is_rigid = np.abs(block.values) <= EPSILON * block.sizes
        rows: list[tuple[float | None, ...]] = []
        for value, rigid in zip(values.tolist(), is_rigid[: self._count][self.order], strict=True):
            if rigid or value <= 0:
                rows.append((0.0, 0.0, None) if rigid or value == 0 else (None, None, None))
            else:
                rows.append((omega := math.sqrt(value), omega / math.tau, math.tau / omega))
        caption = (
            "ω = √λ, ω/2π and 2π/ω: in rad/s, Hz and s if K is in N/m and M in kg. "
            "A rigid mode, whose λ is within the entries' rounding of 0, has 0. An unstable one has none."
        )
        return Table(
            "frequencies",
            ("angular_frequency", "frequency", "period"),
            tuple(rows),
            self.names,
            caption,
            label="Frequencies",
            column_labels=("Angular frequency ω", "Frequency", "Period"),
        )

    def _remarks(self, state: Subspace) -> tuple[tuple[str, ...], tuple[str, ...]]:
        rounds = len(state.distances)
        means = "products with the matrix" if state.shift is None else "a Cholesky factor"
        work = f"{rounds:,} round{'s' * (rounds != 1)} on a block of {state.width:,} vectors, by {means}"
        if state.is_settled:
            return (), (f"Converged in {work}.", _RANDOM_START)
        if not state.is_over:
            return (), (f"Not converged after {work}. More rounds narrow the bounds.", _RANDOM_START)
        cause = "The eigenvalues are too close together, or too small beside the matrix's norm."
        return (f"The method gained no more after {work}, so the bounds are wide. {cause}",), (_RANDOM_START,)
