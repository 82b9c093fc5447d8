"""Sums of Gaussian, Laplace and heavy-tailed peaks, apart or one inside another."""

import math

from benchmarks.generated.dice import Dice, number
from benchmarks.generated.integrands import Integrand, bounds_around, variables
from benchmarks.generated.placing import Place, ball_volume, extent, places

#: Beyond this many widths, a light-tailed peak has too little mass for a float to show.
TAIL = 80


def _peak(family: str, place: Place, df: float) -> tuple[str, float, float]:
    """The formula, and the standard peak's mass and variance."""
    dimension, squared = len(place.centre), place.squared_radius
    if family == "gaussian":
        return f"exp(-({squared})/2)", (2 * math.pi) ** (dimension / 2), 1
    if family == "laplace":
        return f"exp(-{' - '.join(f'abs({z})' for z in place.coordinates)})", 2.0**dimension, 2
    if family == "radial":
        return f"exp(-sqrt({squared}))", ball_volume(dimension) * math.factorial(dimension), dimension + 1
    power = (df + dimension) / 2
    mass = math.pi ** (dimension / 2) * math.gamma(df / 2) / math.gamma(power)
    return f"(1 + {squared})^(-{number(power)})", mass, 1 / (df - 2) if df > 2 else math.inf


def mixture(dice: Dice, dimension: int, least_df: int) -> Integrand:
    count = dice.choice((1, 2, 2, 2, 3, 3, 4, 6))
    sizes = [1.0] + [dice.decades(-3, 0) for _ in range(count - 1)]
    found = places(dice, dimension, sizes, 5, nested=dice.chance(0.3))
    families = dice.choices(("gaussian", "laplace", "radial", "student"), (5, 2, 1, 2), k=count)
    if dice.chance(0.5):
        families = families[:1] * count
    shares = [dice.decades(-2.5, 0) for _ in found]
    total = 1.0 if dice.chance(0.5) else found[0].volume * dice.scale()
    terms, parts = [], []
    for place, family, share in zip(found, families, shares, strict=True):
        formula, mass, variance = _peak(family, place, least_df + dice.randrange(9) / 2)
        height = total * share / sum(shares) / (mass * place.volume)
        terms.append(f"{number(height)}*{formula}")
        parts.append(place.part(height * mass, variance))
    dice.shuffle(terms)
    bounds = bounds_around(dice, *extent(found, TAIL))
    if "student" in families:
        bounds = [(-math.inf, math.inf) for _ in variables(dimension)]
    return Integrand(" + ".join(terms), bounds, parts)
