"""The matrix and its formulas, with what is too large to store and is made again when a run goes on."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numpy as np

from mcstudio.api import Matrix, SparseMatrix, Stream, machine_memory
from mcstudio.toolkit.matrices.products import Panel, new_panels
from mcstudio_plugins.estimators.spectrum import costs
from mcstudio_plugins.estimators.spectrum.enclosure import enclosure_of
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos, signs
from mcstudio_plugins.estimators.spectrum.operators import Factoriser, Inverse, Operator, Product
from mcstudio_plugins.estimators.spectrum.plan import Pass
from mcstudio_plugins.estimators.spectrum.summands import Summands

T = TypeVar("T")


@contextlib.contextmanager
def _held(lock: Any, stream: Stream) -> Iterator[None]:
    while not lock.acquire(timeout=0.05):
        stream.raise_if_cancelled()
    try:
        yield
    finally:
        lock.release()


class Problem:
    def __init__(self, matrix: Matrix | SparseMatrix, summands: Summands, probes: int) -> None:
        self.matrix, self.size, self.summands = matrix, matrix.size, summands
        #: In a default run. Lanczos runs are long enough for at least so many.
        self.probes = probes
        self.enclosure = enclosure_of(matrix)
        #: Just enough to let a singular matrix be factored.
        self.least_shift = 4 * self.enclosure.blur
        self._lock = threading.RLock()
        self._kept: dict[Hashable, tuple[Hashable, Any]] = {}
        spare = machine_memory() / 2 - 2 * matrix.bytes
        self._room = threading.Semaphore(max(int(spare / costs.block_bytes(matrix)), 1))

    def room_for_block(self, stream: Stream) -> contextlib.AbstractContextManager[None]:
        """Workers take turns where there are more of them than the memory can hold."""
        return _held(self._room, stream)

    def product(self, single: bool, stream: Stream) -> Product:
        return self._keep(single, None, lambda: Product(self.matrix, self.enclosure, single), stream)

    def factoriser(self, stream: Stream) -> Factoriser:
        return self._keep("analysis", None, lambda: Factoriser(self.matrix, self.enclosure, stream), stream)

    def inverse(self, shift: float, stream: Stream) -> Inverse | None:
        slot = "factor", self.is_least(shift)
        return self._keep(slot, shift, lambda: self.factoriser(stream).inverse(shift, stream), stream)

    def is_least(self, shift: float | None) -> bool:
        return shift in (0, self.least_shift)

    def forget_least_shift(self, stream: Stream) -> None:
        with _held(self._lock, stream):
            self._kept.pop(("factor", True), None)

    def operator(self, each: Pass, probes_before: int, stream: Stream) -> Operator:
        if each.shift is None:
            return self.product(probes_before < each.single_until, stream)
        inverse = self.inverse(each.shift, stream)
        assert inverse is not None
        return inverse

    def pilot_probes(self, operator: Operator, seed: int, stream: Stream) -> Panel:
        return signs(self.size, np.random.Generator(np.random.SFC64(seed)), operator.dtype, stream)

    def directions(self, each: Pass, seed: int, stream: Stream) -> Panel:
        """An orthonormal basis of f(A) times the pilot's probes, as in Hutch++ (Meyer et al., 2021)."""

        def make() -> Panel:
            assert each.deflation is not None
            operator = self.operator(each.replace(single_until=int(each.deflation.single)), 0, stream)
            total = new_panels(self.size, dtype=operator.dtype)
            run = Lanczos(operator, self.pilot_probes(operator, seed, stream), stream)
            run.add_vectors(each.deflation.coefficients, total)
            del run
            return _orthonormal(total, stream)

        return self._keep(
            ("directions", each.shift is None, self.is_least(each.shift)),
            (seed, each.shift),
            make,
            stream,
        )

    def _keep(self, slot: Hashable, key: Hashable, make: Callable[[], T], stream: Stream) -> T:
        with _held(self._lock, stream):
            if slot not in self._kept or self._kept[slot][0] != key:
                self._kept.pop(slot, None)  # Its memory is needed first.
                self._kept[slot] = key, make()
            kept: T = self._kept[slot][1]
            return kept


def _orthonormal(vectors: Panel, stream: Stream) -> Panel:
    """By a QR factorisation of each run of rows and then of their triangles, so that it can be cancelled."""
    basis, triangles = new_panels(len(vectors)), []
    count = max(len(vectors) >> 13, 1)
    for part, out in zip(np.array_split(vectors, count), np.array_split(basis, count), strict=True):
        stream.raise_if_cancelled()
        out[:], triangle = np.linalg.qr(part.astype(float))
        triangles.append(triangle)
    turns = np.split(np.linalg.qr(np.vstack(triangles))[0], count)
    for out, turn in zip(np.array_split(basis, count), turns, strict=True):
        stream.raise_if_cancelled()
        out[:] = out @ turn
    return basis
