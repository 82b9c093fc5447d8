"""Sixteen Lanczos runs side by side, without reorthogonalisation, which quadrature does not need."""

from typing import Any

import numpy as np

from mcstudio.api import Array, Stream, UniformSampler
from mcstudio.toolkit.matrices.products import Panel, new_panels
from mcstudio_plugins.estimators.spectrum import recurrence
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON
from mcstudio_plugins.estimators.spectrum.operators import Operator, pieces, summed
from mcstudio_plugins.estimators.spectrum.plan import BLOCK


def signs(size: int, source: UniformSampler | np.random.Generator, dtype: Any, stream: Stream) -> Panel:
    """Of all probes with independent entries, these give the least variance."""
    probes = new_panels(size, dtype=dtype)
    draw = source.random if isinstance(source, np.random.Generator) else source.draw
    for rows in pieces(size):
        stream.raise_if_cancelled()
        recurrence.store_signs(draw(probes[rows].size), probes[rows])
    return probes


class Lanczos:
    def __init__(self, operator: Operator, start: Panel, stream: Stream) -> None:
        """It overwrites `start`."""
        self.operator, self._stream = operator, stream
        self._current, self._older = start, new_panels(len(start), dtype=start.dtype)
        self._factors, self._pieces = np.zeros((2, BLOCK)), pieces(len(start), 1 << 16)
        #: The squared lengths of the starts.
        self.mass = self._add(start, np.zeros(BLOCK), start)
        self._scales = np.divide(1, np.sqrt(self.mass), out=np.zeros(BLOCK), where=self.mass > 0)
        self._alphas: list[Array] = []
        self._betas: list[Array] = []

    @property
    def steps(self) -> int:
        return len(self._alphas)

    @property
    def coefficients(self) -> tuple[Array, Array]:
        """The diagonals, and the entries below them, with a row for each step."""
        return np.array(self._alphas), np.array(self._betas)

    def advance_to(self, steps: int) -> None:
        while self.steps < steps:
            self._step()

    def add_vectors(self, coefficients: Array, total: Panel) -> None:
        """Go on for a step for each row of `coefficients`, adding that much of its vectors to `total`."""
        for row in coefficients:
            self._add(self._current, row * self._scales, total)
            self._step()

    def _step(self) -> None:
        self._factors[0] = scales = self._scales
        alpha = self.operator.apply(self._current, self._older, self._factors, self._stream) * scales
        beta = np.sqrt(self._add(self._current, -alpha * scales, self._older))
        # A run that has broken down is exact. It goes on as a block that is coupled to nothing.
        size = np.abs(alpha) + (self._betas[-1] if self._betas else 0)
        beta[beta <= EPSILON * size] = 0
        self._alphas.append(np.where(scales > 0, alpha, self._alphas[0]) if self._alphas else alpha)
        self._betas.append(beta)
        self._factors[1] = beta * scales
        self._scales = np.divide(1, beta, out=np.zeros(BLOCK), where=beta > 0)
        self._current, self._older = self._older, self._current

    def _add(self, source: Panel, factor: Array, target: Panel) -> Array:
        """Add a multiple of `source` to `target`, and give the squared lengths of the result."""
        factors = np.full((2, BLOCK), -1.0)
        factors[0] = factor

        def piece(rows: slice) -> Array:
            return recurrence.combine(source[rows], target[rows], factors, target[rows])

        return summed(piece, self._pieces, self._stream)
