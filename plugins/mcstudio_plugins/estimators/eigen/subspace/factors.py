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
#: The share of the machine's memory that a factorisation may take.
MEMORY_SHARE = 0.6


class Factors:
    """Keeps its last factor. Any shift gives the same one again, so a run's state holds only the shift."""

    def __init__(self, pencil: Pencil) -> None:
        self._pencil = pencil
        sums = np.abs(pencil.stiffness.diagonal) + pencil.stiffness.radii
        shares = float((pencil.masses[sums > 0] / sums[sums > 0]).sum())
        #: A typical K/M, which neither a few huge supports nor rows without mass can distort.
        self.scale = np.count_nonzero(sums) / shares if shares else 1.0
        self._analysis: Analysis | None = None
        self._last: tuple[float, Cholesky | None] = math.nan, None

    def margin(self, shift: float) -> float:
        """More than a factor's rounding moves an eigenvalue, and enough for λ - σ to have some digits."""
        return 16 * EPSILON * (self.scale + 1000 * abs(shift))

    def analysis(self, most_flops: float, stream: Stream) -> Analysis | None:
        """None if the factor would cost more than that, or not fit in memory."""
        found = self._analysis
        if found is None or found.flops > most_flops:
            pencil = self._pencil
            pattern = pencil.stiffness.csr()
            found = analyse(
                abs(pattern) + abs(pencil.mass.csr()) if pencil.mass else pattern, most_flops, stream
            )
        if found is None or found.bytes > MEMORY_SHARE * machine_memory():
            return None
        self._analysis = found
        return found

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
        analysis = self._analysis or self.analysis(math.inf, stream)
        if analysis is None:
            raise RunError(
                "The matrix must be factorised, and its factor would not fit in this machine's memory. "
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
            if self.factor(shift := shift - self.margin(shift), stream):
                return shift
        raise RunError("Some motion has neither mass nor a positive stiffness, so it has no eigenvalue.")

    def _guesses(self, above: float) -> Iterator[float]:
        if above > 0:
            yield from (0.0, -WRITTEN * self.scale)
        if math.isfinite(self._pencil.lowest):
            yield from (self._pencil.lowest - share * self._pencil.reach for share in (0, WRITTEN))
        yield from (-2 * max(abs(above), math.sqrt(WRITTEN) * self.scale) * 4.0**power for power in range(20))

    def solve(self, shift: float, panel: Panel, stream: Stream) -> Panel:
        factor = self.factor(shift, stream)
        if factor is None:
            raise RunError("The factorisation that this run began with fails on this machine. Run it anew.")
        return factor.solve(panel, stream)
