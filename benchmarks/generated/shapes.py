"""Unions of balls, ellipsoids, boxes and shells, in each way that a union can be written."""

from dataclasses import dataclass

import numpy as np

from benchmarks.generated.dice import Dice, call, number, shifted
from benchmarks.generated.integrands import Integrand, Part, bounds_around, variables
from benchmarks.generated.placing import Place, ball_volume, extent, places
from mcstudio.core.arrays import Array


@dataclass(frozen=True)
class Shape:
    condition: str
    #: Negative inside, and positive outside.
    margin: str
    parts: list[Part]


def _ellipsoid(dice: Dice, place: Place) -> Shape:
    dimension, radius = len(place.centre), place.axes[0, 0]
    left, right = place.squared_radius, "1"
    if np.array_equal(place.axes, radius * np.eye(dimension)):
        moved = [shifted(*axis) for axis in zip(variables(dimension), place.centre, strict=True)]
        left, right = " + ".join(f"{x}^2" for x in moved), f"{number(radius)}^2"
        if dice.chance(0.3):
            left, right = f"sqrt({left})", number(radius)
    part = place.part(ball_volume(dimension), 1 / (dimension + 2))
    return Shape(f"{left} < {right}", f"{left} - {right}", [part])


def _shell(dice: Dice, place: Place) -> Shape:
    dimension, squared = len(place.centre), place.squared_radius
    inner = (1 + dice.decades(-1.5, 1)) ** (-2 / dimension)
    volume, variance = ball_volume(dimension), 1 / (dimension + 2)
    return Shape(
        f"{number(inner)} < {squared} < 1",
        f"({squared} - 1)*({squared} - {number(inner)})",
        [place.part(volume, variance), place.part(-volume * inner ** (dimension / 2), variance * inner)],
    )


def _box(dice: Dice, place: Place) -> Shape:
    sides = [f"abs({z})" for z in place.coordinates]
    largest = call("max", sides)
    condition = f"{largest} < 1" if dice.chance(0.5) else " and ".join(f"{side} < 1" for side in sides)
    return Shape(condition, f"{largest} - 1", [place.part(2.0 ** len(sides), 1 / 3)])


def _overlapping_boxes(dice: Dice, place: Place) -> Shape:
    def between(low: Array, high: Array, sign: int = 1) -> Shape:
        ends = [(number(a), x, number(b)) for a, x, b in zip(low, variables(len(low)), high, strict=True)]
        part = Part(sign * float(np.prod(high - low)), (low + high) / 2, (high - low) ** 2 / 12)
        condition = " and ".join(f"{a} < {x} < {b}" for a, x, b in ends)
        margins = ", ".join(f"{a} - {x}, {x} - {b}" for a, x, b in ends)
        return Shape(condition, f"max({margins})", [part])

    low, high = extent([place])
    cut = place.reach * [dice.uniform(0.05, 0.9) for _ in low]
    first, second = between(low, high - cut), between(low + cut, high)
    return Shape(
        f"({first.condition}) or ({second.condition})",
        f"min({first.margin}, {second.margin})",
        first.parts + second.parts + between(low + cut, high - cut, -1).parts,
    )


def union(dice: Dice, dimension: int, farthest: float = 5, slack: float = 3) -> Integrand:
    """`farthest` and `slack` limit, in decades, the gaps between the shapes and the room around them."""
    sizes = [dice.decades(-2, 0) ** (1 / dimension) for _ in range(dice.choice((1, 2, 2, 2, 3, 3, 4, 6)))]
    found = places(dice, dimension, sizes, farthest, nested=False)
    makers = dice.choices((_ellipsoid, _box, _shell, _overlapping_boxes), (5, 3, 1, 1), k=len(found))
    shapes = [make(dice, place) for make, place in zip(makers, found, strict=True)]
    conditions = [f"({shape.condition})" for shape in shapes]
    formula = dice.choice(
        (
            f"({' + '.join(conditions)})",
            f"({' or '.join(conditions)})",
            call("max", conditions),
            f"({call('min', [shape.margin for shape in shapes])} < 0)",
            f"({call('max', [f'-({shape.margin})' for shape in shapes])} > 0)",
            # The shapes are disjoint, so at most one margin is negative.
            f"({'*'.join(f'({shape.margin})' for shape in shapes)} < 0)",
        )
    )
    parts = [part for shape in shapes for part in shape.parts]
    return Integrand(formula, bounds_around(dice, *extent(found), slack), parts, is_condition=True)
