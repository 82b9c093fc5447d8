"""Where the subspace method stands. It needs no Numba, so that a stored run can be read without."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record, Tally

#: By default a run ends with every residual under this share of the norm, and six digits in every value.
RESIDUAL, DIGITS = 1e-8, 5e-7
MOST_ROUNDS = 1000
#: A filter's degree is at most this many times the highest so far, and never more than this.
DEGREE_GROWTH, MOST_DEGREE = 3, 1000
#: A run ends after so many rounds in a row that gain nothing: short of its goal, and past it.
MOST_IDLE, MOST_IDLE_WHEN_SETTLED = 12, 2


def block_width(count: int) -> int:
    """Half as many again as are wanted, in whole panels: the spare ones set the gap that gives the speed."""
    return 16 * math.ceil(1.5 * count / 16)


class NormalBlock(Tally, stored_as="eigen.normal_block"):
    """The first round's normal vectors. Later rounds refine them, and draw none."""

    vectors: NDArray[Any] | None


class RitzBlock(Record, stored_as="eigen.ritz_block"):
    """Ritz vectors as panels, of shape (panels, rows, 16), with X'MX nearly the identity."""

    vectors: Array
    #: Every Ritz value of the span that they were chosen from, ascending.
    all_values: Array
    #: X'KX and X'MX, as computed from the vectors themselves.
    stiffness: Array
    mass: Array
    #: The length of Kx - λMx for a unit x, and that of the same residual with its rows' weights.
    residuals: Array
    weighted_residuals: Array
    #: Each value as it would be if no entries cancelled. Their rounding moves it by a share of this.
    sizes: Array

    @property
    def values(self) -> Array:
        return self.all_values[: len(self.residuals)]

    @property
    def values_and_next(self) -> Array:
        """With the first Ritz value that was left out, or the last again if none was."""
        return np.append(self.values, self.all_values[: len(self.residuals) + 1][-1])


class Accuracy(Record, stored_as="eigen.accuracy"):
    """Of the wanted pairs, except for `angles`, which has the whole block."""

    #: Each value is within this of an eigenvalue of its own.
    bounds: Array
    #: How far below it the eigenvalue of its rank may lie. It is the bound, once the pair has its place.
    depths: Array
    #: The least bounds that can be hoped for.
    floors: Array
    #: How many times too large each pair's error is for the default goal.
    excess: Array
    #: The same for six digits alone, where a value is known not to be 0. Floors may not allow them.
    digits_excess: Array
    #: How far each vector may point outside the block, in radians.
    angles: Array


class Subspace(Record, stored_as="eigen.subspace"):
    """In the units of its `Pencil`."""

    #: The number of vectors that the block should have.
    width: int
    most_degree: int
    block: RitzBlock | None = None
    accuracy: Accuracy | None = None
    #: The products or solves that each vector has been through.
    steps: int = 0
    #: The spectrum's other end.
    far: float = -math.inf
    #: Not None once K - σM is factorised.
    shift: float | None = None
    #: A shift that was inside the spectrum.
    shift_refused: float = math.inf
    #: The most that a factor was last allowed to cost.
    most_flops: float = 0.0
    #: After each round, the mean logarithm of how far the bounds were from their floors.
    distances: tuple[float, ...] = ()
    #: The rounds since that last fell.
    idle: int = 0
    #: The rounds in a row that have ended within the default goal.
    within_goal: int = 0

    @property
    def found(self) -> int:
        return len(self.block.values) if self.block else 0

    @property
    def is_settled(self) -> bool:
        # A floor is only a guess, so a value that lacks its digits gets one more round.
        return self.accuracy is not None and self.within_goal > bool(self.accuracy.digits_excess.max() > 1)

    @property
    def has_slowed(self) -> bool:
        return len(self.distances) > 1 and self.distances[-2] - self.distances[-1] < 0.5

    @property
    def is_over(self) -> bool:
        if self.is_settled and (self.distances[-1] == 0 or self.idle >= MOST_IDLE_WHEN_SETTLED):
            return True
        return self.idle >= MOST_IDLE or len(self.distances) >= MOST_ROUNDS

    @property
    def gains(self) -> Array:
        """The logarithm of how far each pair has to go: to the goal, and after that to its floor."""
        assert self.accuracy
        excess = self.accuracy.bounds / self.accuracy.floors if self.is_settled else self.accuracy.excess
        if self.within_goal:
            excess = np.maximum(excess, self.accuracy.digits_excess)
        return np.log(np.clip(excess, 1, 1e20))

    def after_steps(self, degree: int) -> "Subspace":
        most_degree = min(max(self.most_degree, DEGREE_GROWTH * degree), MOST_DEGREE)
        return self.replace(steps=self.steps + degree, most_degree=most_degree)

    def after_round(self) -> "Subspace":
        assert self.accuracy
        distance = float(np.log(np.clip(self.accuracy.bounds / self.accuracy.floors, 1, 1e20)).mean())
        has_gained = distance < min(self.distances, default=math.inf) - 0.01
        return self.replace(
            width=self.found,
            within_goal=(self.within_goal + 1) * bool((self.accuracy.excess <= 1).all()),
            distances=(*self.distances, distance),
            idle=0 if has_gained else self.idle + 1,
        )
