"""The four kinds of sampler. An author writes `draw`, or `fill` to write into a block in place."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mcstudio.api.parameters import Parameters
from mcstudio.core.arrays import Array

if TYPE_CHECKING:
    from mcstudio.api.stream import Stream

KINDS = ("uniform", "normal", "sphere", "design")


class Sampler:
    """Turns a random stream into arrays. Each batch gets a new instance, used by one thread."""

    kind: ClassVar[str]
    name: ClassVar[str]
    description: ClassVar[str]
    #: True when the values do not follow the kind's distribution exactly.
    approximate: ClassVar[bool] = False
    #: The other kinds that it draws from, so that the window offers their pickers.
    uses: ClassVar[tuple[str, ...]] = ("uniform",)
    #: As for an estimator: raise it when the same stream would give other values.
    state_version: ClassVar[int | None] = None
    Parameters: ClassVar[type[Parameters]] = Parameters

    def __init__(self, stream: "Stream", parameters: Any) -> None:
        self.stream = stream
        self.parameters = parameters


class _ScalarSampler(Sampler):
    def draw(self, count: int) -> Array:
        """`count` float64 values."""
        out = np.empty(count)
        self.fill(out)
        return out

    def fill(self, out: Array) -> None:
        """Overwrite `out`, a contiguous one-dimensional float64 array."""
        out[:] = self.draw(len(out))


class _PointSampler(Sampler):
    def draw(self, count: int, dimension: int) -> Array:
        """`count` points, one to a row."""
        out = np.empty((count, dimension))
        self.fill(out)
        return out

    def fill(self, out: Array) -> None:
        """Overwrite `out`, a contiguous float64 array with one point to a row."""
        out[:] = self.draw(*out.shape)

    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        """Raise `InputError` if drawing so many points of this dimension is hopeless."""


class UniformSampler(_ScalarSampler):
    """Independent values in [0, 1). All its randomness must come from `self.stream.seed`."""

    kind = "uniform"
    uses: ClassVar[tuple[str, ...]] = ()


class NormalSampler(_ScalarSampler):
    """Independent standard normal values, made from `self.stream.uniform`."""

    kind = "normal"


class SphereSampler(_PointSampler):
    """Independent unit vectors, uniform over directions."""

    kind = "sphere"


class DesignSampler(_PointSampler):
    """Points in [0, 1)^d, each uniform by itself. One call of `draw` is one randomisation."""

    kind = "design"
    #: True when the points are independent. If not, error bars come from independent randomisations.
    independent: ClassVar[bool] = False
    #: It is asked only for multiples of this many points, such as 2 for pairs.
    group: ClassVar[int] = 1
    #: True when it also defines `sequence`, so that each batch can go on where the last ended.
    is_sequence: ClassVar[bool] = False
    #: True when it is at its best at powers of two, so that a run should end on one.
    doubling: ClassVar[bool] = False

    def sequence(self, dimension: int) -> Callable[[int, Array], None]:
        """Randomise an endless sequence, afresh at each call.

        Returns `continue_at(start, out)`, which draws nothing more from the stream, and overwrites
        `out`, of shape (dimension, n), with the n points from number `start` on.
        """
        raise NotImplementedError("A design with is_sequence = True must define sequence().")

    def fill_columns(self, out: Array) -> None:
        """As `fill`, with one point to a column. Estimators call this; override it only for speed."""
        out[:] = self.draw(*out.shape[::-1]).T
