"""Products of factors in one variable each."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.generated.dice import Dice, number, scaled
from benchmarks.generated.integrands import Integrand, Part, variables


@dataclass(frozen=True)
class Factor:
    """A function of `{t}`, with its mass and moments between `low` and `high`."""

    formula: str
    mass: float
    mean: float
    variance: float
    low: float = -math.inf
    high: float = math.inf


def _gaussian(dice: Dice) -> Factor:
    if dice.chance(0.3):
        return Factor("exp(-{t}^2)", math.sqrt(math.pi) / 2, math.pi**-0.5, 0.5 - 1 / math.pi, 0)
    return Factor("exp(-{t}^2/2)", math.sqrt(2 * math.pi), 0, 1)


def _logistic(dice: Dice) -> Factor:
    return Factor("cosh({t})^(-2)", 2, 0, math.pi**2 / 12)


def _gamma(dice: Dice) -> Factor:
    shape = 0.5 + dice.decades(-1, 2.2)
    return Factor(f"{{t}}^{number(shape - 1)}*exp(-{{t}})/gamma({number(shape)})", 1, shape, shape, 0)


def _lognormal(dice: Dice) -> Factor:
    spread = dice.decades(-3, -0.3)
    mass, mean = math.sqrt(2 * math.pi * spread), math.exp(spread / 2)
    return Factor(
        f"exp(-log({{t}})^2/{number(2 * spread)})/{{t}}", mass, mean, mean**2 * math.expm1(spread), 0
    )


def _beta(dice: Dice) -> Factor:
    a, b = 0.5 + dice.decades(-1, 1.5), 1 + dice.decades(-1, 1.5)
    mass, mean = math.gamma(a) * math.gamma(b) / math.gamma(a + b), a / (a + b)
    formula = f"{{t}}^{number(a - 1)}*(1 - {{t}})^{number(b - 1)}"
    return Factor(formula, mass, mean, mean * (1 - mean) / (a + b + 1), 0, 1)


def _wave(dice: Dice) -> Factor:
    rate, depth = 2 * math.pi * math.ceil(dice.decades(0, 2)), dice.random()
    formula = f"(1 + {number(depth)}*cos({number(rate)}*{{t}}))"
    return Factor(formula, 1, 0.5, 1 / 12 + 2 * depth / rate**2, 0, 1)


def _step(dice: Dice) -> Factor:
    width = dice.decades(-4, -0.3)
    start = dice.uniform(0, 1 - width)
    end = start + width
    formula = f"({number(start)} < {{t}} < {number(end)})"
    return Factor(formula, end - start, (start + end) / 2, (end - start) ** 2 / 12, 0, 1)


def _two_humps(dice: Dice) -> Factor:
    gap, width, share = 3 * dice.decades(0, 3), dice.decades(-2, 0), dice.decades(-2, -0.3)
    formula = (
        f"({number(1 - share)}*exp(-{{t}}^2/2)"
        f" + {number(share / width)}*exp(-(({{t}} - {number(gap)})/{number(width)})^2/2))"
    )
    variance = 1 - share + share * width**2 + share * (1 - share) * gap**2
    return Factor(formula, math.sqrt(2 * math.pi), share * gap, variance)


def _power_tail(index: float) -> Factor:
    mean = 1 / (index - 1) if index > 1 else math.inf
    variance = index * mean**2 / (index - 2) if index > 2 else math.inf
    return Factor(f"(1 + {{t}})^(-{number(index + 1)})", 1 / index, mean, variance, 0)


def factor(dice: Dice, least_df: int) -> Factor:
    if dice.chance(0.1):
        return _power_tail(least_df + dice.uniform(0, 4))
    makers = _gaussian, _gaussian, _logistic, _gamma, _lognormal, _beta, _wave, _step, _two_humps
    return dice.choice(makers)(dice)


def product(dice: Dice, dimension: int, least_df: int) -> Integrand:
    factors = [factor(dice, least_df) for _ in range(dimension)]
    if dice.chance(0.3):
        factors = factors[:1] * dimension
    common, mass = dice.scale(), 1.0
    formulas, bounds, means, variances = [], [], [], []
    for name, each in zip(variables(dimension), factors, strict=True):
        scale = common * dice.decades(-3, 3) if dice.chance(0.3) else common
        origin = dice.offset(scale)
        # The width that floats leave between the bounds, so that t ends at 1.
        scale = (origin + scale) - origin
        formulas.append(each.formula.format(t=scaled(name, origin, scale)))
        bounds.append((origin + scale * each.low, origin + scale * each.high))
        means.append(origin + scale * each.mean)
        variances.append(scale**2 * each.variance)
        mass *= scale * each.mass
    formula = "*".join(f"({formula})" for formula in formulas)
    return Integrand(formula, bounds, [Part(mass, np.array(means), np.array(variances))])
