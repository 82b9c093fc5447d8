"""Where shapes and peaks lie, and how they are stretched and turned."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.generated.dice import Dice, number, scaled, shifted
from benchmarks.generated.integrands import Part, variables
from mcstudio.core.arrays import Array


@dataclass(frozen=True)
class Place:
    """The points `centre + axes @ z`, where z holds a standard shape's own coordinates."""

    centre: Array
    axes: Array
    #: The determinant of `axes`, from its factors.
    volume: float

    @property
    def coordinates(self) -> list[str]:
        names = variables(len(self.centre))
        if np.count_nonzero(self.axes) == len(names):
            return [scaled(*axis) for axis in zip(names, self.centre, self.axes.diagonal(), strict=True)]
        moved = [shifted(*axis) for axis in zip(names, self.centre, strict=True)]
        return [
            "(" + " + ".join(f"{number(c)}*{x}" for c, x in zip(row, moved, strict=True) if c) + ")"
            for row in np.linalg.inv(self.axes)
        ]

    @property
    def squared_radius(self) -> str:
        return " + ".join(f"{z}^2" for z in self.coordinates)

    @property
    def reach(self) -> Array:
        """How far the cube of coordinates within 1 extends along each variable."""
        return np.asarray(np.abs(self.axes).sum(axis=1))

    def part(self, mass: float, variance: float) -> Part:
        """From the standard shape's mass, and the variance of each of its coordinates."""
        return Part(mass * self.volume, self.centre, variance * (self.axes**2).sum(axis=1))


def ball_volume(dimension: int) -> float:
    return float(math.pi ** (dimension / 2) / math.gamma(dimension / 2 + 1))


def places(dice: Dice, dimension: int, sizes: list[float], farthest: float, nested: bool) -> list[Place]:
    """One place of each size. Unless nested, their cubes are disjoint and up to `farthest` decades apart."""
    units = np.full(dimension, dice.scale())
    if dice.chance(0.3):
        units *= [dice.decades(-3, 3) for _ in units]
    origin = np.array([dice.offset(unit) for unit in units]) * dice.chance(0.7)
    gap = 1 + dice.decades(-1, farthest)
    found: list[Place] = []
    for size in sizes:
        widths = np.full(dimension, size)
        turn = np.eye(dimension)
        if dice.chance(0.5):
            stretch = np.array([dice.decades(-0.7, 0.7) for _ in widths])
            widths *= stretch / stretch.prod() ** (1 / dimension)
            if dimension > 1 and dice.chance(0.5):
                turn = np.linalg.qr([[dice.gauss(0, 1) for _ in widths] for _ in widths]).Q
        axes, volume = units[:, None] * turn * widths, float(np.prod(units * widths))
        place = Place(origin, axes, volume)
        distance = 1.0 if nested else 2 * gap
        while found:
            step = np.array([dice.gauss(0, 1) for _ in widths])
            if dice.chance(0.2):
                step *= np.arange(dimension) == dice.randrange(dimension)
            place = Place(origin + units * distance * step / np.linalg.norm(step), axes, volume)
            if nested or all(np.any(abs(place.centre - p.centre) > place.reach + p.reach) for p in found):
                break
            distance *= 1.3
        found.append(place)
    return found


def extent(found: list[Place], radius: float = 1) -> tuple[Array, Array]:
    return (
        np.min([place.centre - radius * place.reach for place in found], axis=0),
        np.max([place.centre + radius * place.reach for place in found], axis=0),
    )
