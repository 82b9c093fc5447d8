"""Cholesky factors of K - σM. That there is one proves σ to be below the spectrum."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

from mcstudio.api import InputError, RunError, Stream, machine_memory
from mcstudio.toolkit.matrices.cholesky import Analysis, Cholesky, analyse
from mcstudio.toolkit.matrices.products import Panel
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON
from mcstudio_plugins.estimators.eigen.subspace.pencil import Pencil

#: How far entries that were written with nine digits can move an eigenvalue, as a share of their scale.
WRITTEN = 1e-8
#: The first shift keeps this far off. Nearer, an eigenvalue of 0 would drown the others in its rounding.
FIRST_GAP = 1e-11
#: More than this would take hours, and a hundred gigabytes.
MOST_FLOPS = 2e14
#: The share of the machine's memory that a factorisation may take.
MEMORY_SHARE = 0.6


class Factors:
    """It keeps its last factor. `most_flops` and the shift give that again, so a state holds only those."""

    def __init__(self, pencil: Pencil, most_flops: float) -> None:
        self._pencil, self.most_flops = pencil, most_flops
        sums = pencil.stiffness.row_sums
        shares = float((pencil.masses[sums > 0] / sums[sums > 0]).sum())
        #: A typical K/M, which neither a few huge supports nor rows without mass can distort.
        self.scale = np.count_nonzero(sums) / shares if shares else 1.0
        self._analysis: Analysis | None = None
        self._last: tuple[float, Cholesky | None] = math.nan, None

    def margin(self, shift: float) -> float:
        """More than a factor's rounding moves an eigenvalue, and enough for λ - σ to have some digits."""
        return 16 * EPSILON * (self.scale + 1000 * abs(shift))

    def analysis(self, stream: Stream) -> Analysis | None:
        """None if the factor would cost too much, or not fit in memory."""
        if self._analysis is None:
            pencil, room = self._pencil, MEMORY_SHARE * machine_memory()
            pattern = (
                abs(pencil.stiffness.csr()) + abs(pencil.mass.csr())
                if pencil.mass
                else pencil.stiffness.csr()
            )
            found = analyse(pattern, self.most_flops, stream)
            self._analysis = found if found and found.bytes < room else None
        return self._analysis

    def factor(self, shift: float, stream: Stream) -> Cholesky | None:
        last_shift, factor = self._last
        if last_shift != shift:
            self._last = math.nan, (factor := None)  # Two factors may not fit at once.
            pencil = self._pencil
            mass = pencil.mass.csr() if pencil.mass else scipy.sparse.eye_array(pencil.size, format="csr")
            factor = self._factor_of(pencil.stiffness.csr() - shift * mass, stream)
            self._last = shift, factor
        return factor

    def _factor_of(self, matrix: Any, stream: Stream) -> Cholesky | None:
        analysis = self.analysis(stream)
        if analysis is None:
            raise RunError(
                "The matrix must be factorised, and its factor is too large for this machine. "
                "A diagonal (lumped) mass matrix with no zeros needs no factor."
            )
        return analysis.factor(matrix, stream)

    def check_mass(self, stream: Stream) -> None:
        """M must be positive semidefinite, and definite if the largest eigenvalues are wanted."""
        pencil = self._pencil
        if pencil.mass is None or (pencil.mass.diagonal > pencil.mass.radii).all():
            return
        mass, masses = pencil.mass.csr(), pencil.masses
        if (
            pencil.unit < 0
            and self._factor_of(mass - scipy.sparse.diags_array(WRITTEN * masses), stream) is None
        ):
            raise InputError("The largest eigenvalues need a mass matrix that is positive definite.", "mass")
        lifted = mass + scipy.sparse.diags_array(np.where(masses > 0, WRITTEN * masses, 1.0))
        if pencil.unit > 0 and self._factor_of(lifted, stream) is None:
            raise InputError("It is not positive semidefinite: some motion has a negative mass.", "mass")

    def first_shift(self, above: float, stream: Stream) -> float:
        """A shift under the spectrum, given a value that is not."""
        for guess in self._guesses(above):
            shift = max(guess, self._pencil.lowest) if guess == 0 else guess
            if self.factor(shift := shift - self.margin(shift) - FIRST_GAP * self.scale, stream):
                return shift
        raise RunError("Some motion has neither mass nor a positive stiffness, so it has no eigenvalue.")

    def _guesses(self, above: float) -> Iterator[float]:
        if above > 0:
            yield from (0.0, -WRITTEN * self.scale)
        if math.isfinite(self._pencil.lowest):
            yield from (self._pencil.lowest - share * self._pencil.reach for share in (0, WRITTEN))
        yield from (-2 * max(abs(above), math.sqrt(WRITTEN) * self.scale) * 8.0**power for power in range(40))

    def solve(self, shift: float, panel: Panel, stream: Stream) -> Panel:
        factor = self.factor(shift, stream)
        if factor is None:
            raise RunError("The factorisation that this run began with fails on this machine. Run it anew.")
        return factor.solve(panel, stream)
