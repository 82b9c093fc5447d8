"""A function whose mass and moments are known. It serves as an integrand and as a density."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.generated.dice import Dice
from mcstudio.core.arrays import Array


@dataclass(frozen=True)
class Part:
    #: Negative for a hole, or for an overlap that would count twice.
    mass: float
    mean: Array
    variance: Array


@dataclass(frozen=True)
class Integrand:
    formula: str
    bounds: list[tuple[float, float]]
    parts: list[Part]
    #: Whether the formula is a condition.
    is_condition: bool = False

    @property
    def whole(self) -> Part:
        mass = math.fsum(part.mass for part in self.parts)
        # Moments about one part keep their digits at a large offset.
        origin = self.parts[0].mean
        shift = sum(part.mass / mass * (part.mean - origin) for part in self.parts)
        variance = sum(
            part.mass / mass * (part.variance + (part.mean - origin - shift) ** 2) for part in self.parts
        )
        return Part(mass, origin + shift, np.asarray(variance))


def variables(dimension: int) -> list[str]:
    return list("xyzw"[:dimension]) if dimension <= 4 else [f"x{axis + 1}" for axis in range(dimension)]


def bounds_around(dice: Dice, low: Array, high: Array, slack: float = 3) -> list[tuple[float, float]]:
    """Bounds that hold a box: infinite, some of each, or finite with up to `slack` decades to spare."""
    infinite = dice.choice((0, 0, 0.5, 1, 1)) if slack > 0 else 0
    room = (high - low) * dice.decades(-2, slack)
    return [
        (
            -math.inf if dice.chance(infinite) else float(start - spare * dice.uniform(0.1, 1)),
            math.inf if dice.chance(infinite) else float(end + spare * dice.uniform(0.1, 1)),
        )
        for start, end, spare in zip(low, high, room, strict=True)
    ]
