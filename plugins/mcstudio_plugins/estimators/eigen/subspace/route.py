"""What the three ways of correcting a block have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.toolkit.matrices.products import Panel
from mcstudio_plugins.estimators.eigen.subspace import accuracy, chebyshev, ritz
from mcstudio_plugins.estimators.eigen.subspace.pencil import Block, Pencil
from mcstudio_plugins.estimators.eigen.subspace.state import Subspace


class Expansion(NamedTuple):
    """New vectors for the block's span, and K times them if that is known."""

    state: Subspace
    vectors: Sequence[Panel]
    images: Sequence[Panel] | None = None


class Route(ABC):
    """A block's *drives* are its residuals, in the form from which the next corrections start."""

    def __init__(self, pencil: Pencil, count: int) -> None:
        self.pencil, self.count = pencil, count

    @abstractmethod
    def first(self, state: Subspace, normals: Block, stream: Stream) -> Expansion: ...

    @abstractmethod
    def following(self, state: Subspace, drives: Block, stream: Stream) -> Expansion: ...

    @abstractmethod
    def plan(self, state: Subspace) -> chebyshev.Filter:
        """The next filter, which also tells how fast the block converges."""

    @abstractmethod
    def best(self, expansion: Expansion, stream: Stream) -> tuple[Subspace, Block, Array]:
        """The Ritz vectors that are kept, and all the Ritz values."""

    @abstractmethod
    def measured(
        self, state: Subspace, vectors: Block, values: Array, stream: Stream
    ) -> tuple[Subspace, Block]:
        """With these as its block, and their drives. A block of too few vectors gets no accuracy."""


class ProductRoute(Route):
    """Uses K only in products. M is diagonal or absent."""

    dtype: type

    def plan(self, state: Subspace) -> chebyshev.Filter:
        assert state.block
        values, reach = state.block.values_and_next, self.pencil.reach
        return chebyshev.plan(values / reach, state.far / reach, state, float(np.finfo(self.dtype).eps))

    def best(self, expansion: Expansion, stream: Stream) -> tuple[Subspace, Block, Array]:
        pencil, (state, extra, images) = self.pencil, expansion
        vectors, values = ritz.rayleigh_ritz(
            pencil, state, extra, images, pencil.lowest - pencil.reach, False, stream
        )
        lowest, highest, far = float(values[0]), float(values[-1]), state.far
        # An end that was put too near shows itself, since the filter lifts whatever lies beyond it.
        if highest > far:
            far = min(highest + (highest - lowest) / 10, pencil.highest)
        return state.replace(far=max(far, highest + accuracy.FLOOR * pencil.reach)), vectors, values

    def measured(
        self, state: Subspace, vectors: Block, values: Array, stream: Stream
    ) -> tuple[Subspace, Block]:
        pencil, count = self.pencil, self.count
        compensated = accuracy.needs_compensation(pencil.stiffness.slack * pencil.reach, values[:count])
        block, drives = ritz.measured(
            pencil, vectors, values, 1 / pencil.masses, compensated, self.dtype, stream
        )
        found = accuracy.direct_accuracy(pencil, block, count, compensated) if len(values) >= count else None
        return state.replace(block=block, accuracy=found), drives
