"""Symmetric double wells, and variables that are coupled to them. No peak is a term of a sum."""

import math

import numpy as np
from scipy.special import ive

from benchmarks.generated.dice import Dice, number, scaled
from benchmarks.generated.integrands import Integrand, Part, bounds_around, variables

#: Beyond this many widths, a Gaussian has too little mass for a float to show.
TAIL = 7


def _well(dice: Dice, t: str, depth: float) -> tuple[str, float, float]:
    """An energy with minima at -1 and 1, and the mass and variance of exp(-energy)."""
    if dice.chance(0.6):
        quarter, three_quarters = (ive(-order, depth / 2) + ive(order, depth / 2) for order in (0.25, 0.75))
        return f"{number(depth)}*({t}^2 - 1)^2", math.pi / 2 * quarter, (1 + three_quarters / quarter) / 2
    mass = math.sqrt(math.pi / depth) * (1 + math.erf(math.sqrt(depth)))
    return f"{number(depth)}*(abs({t}) - 1)^2", mass, 1 + 0.5 / depth + math.exp(-depth) / (depth * mass)


def wells(dice: Dice, dimension: int) -> Integrand:
    scales = np.full(dimension, dice.scale())
    if dice.chance(0.3):
        scales *= [dice.decades(-3, 3) for _ in scales]
    origins = np.array([dice.offset(scale) for scale in scales]) * dice.chance(0.7)
    ts = [scaled(*axis) for axis in zip(variables(dimension), origins, scales, strict=True)]
    order = dice.sample(range(dimension), dimension)
    count = min(dimension, dice.choice((1, 1, 1, 2, 2, 3, 4)))
    energies, mass = [], float(scales.prod())
    variance, reach = np.zeros(dimension), np.zeros(dimension)
    typical = dice.decades(0, 4)
    for rank, axis in enumerate(order):
        stiffness = typical * dice.decades(-0.5, 0.5)
        if rank < count:
            energy, along, variance[axis] = _well(dice, ts[axis], stiffness)
            reach[axis] = 1 + TAIL / math.sqrt(stiffness)
        else:
            # Given its leader, a coupled variable is normal.
            leader, slope = dice.choice(order[:rank]), dice.choice((1, -1, dice.uniform(-1.5, 1.5), 0))
            pull = f" - {number(slope)}*{ts[leader]}" if slope else ""
            energy, along = f"{number(stiffness)}*({ts[axis]}{pull})^2", math.sqrt(math.pi / stiffness)
            variance[axis] = slope**2 * variance[leader] + 0.5 / stiffness
            reach[axis] = abs(slope) * reach[leader] + TAIL / math.sqrt(stiffness)
        energies.append(energy)
        mass *= along
    formula = (
        f"exp(-{' - '.join(energies)})" if dice.chance(0.7) else "*".join(f"exp(-{e})" for e in energies)
    )
    bounds = bounds_around(dice, origins - scales * reach, origins + scales * reach)
    return Integrand(formula, bounds, [Part(mass, origins, scales**2 * variance)])
