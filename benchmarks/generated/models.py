"""Outputs of a model whose mean and variance are known. Each uses about `dimension` inputs."""

import itertools
import math
from fractions import Fraction

from benchmarks.generated import shapes
from benchmarks.generated.dice import number
from benchmarks.generated.inputs import Inputs, Term, indicator, total
from benchmarks.generated.integrands import variables


def _ordinary(inputs: Inputs, count: int, scale: float) -> Term:
    """A sum of inputs, or a constant if there are none."""
    dice = inputs.dice
    terms = [inputs.continuous(scale * dice.decades(-1, 0), dice.offset(scale)) for _ in range(count)]
    return total(terms or [Term(number(scale), scale, 0)])


def _either(inputs: Inputs, event: Term, then: Term, otherwise: Term) -> Term:
    ways = (
        f"where({event.formula}, {then.formula}, {otherwise.formula})",
        f"({event.formula}*{then.formula} + (not {event.formula})*{otherwise.formula})",
    )
    p, gap = event.mean, then.mean - otherwise.mean
    variance = p * then.variance + (1 - p) * otherwise.variance + event.variance * gap**2
    return Term(inputs.dice.choice(ways), otherwise.mean + p * gap, variance)


def rare_branch(inputs: Inputs, dimension: int) -> Term:
    """A branch that adds from a thousandth of the ordinary spread to a hundred times it."""
    dice = inputs.dice
    p, scale = dice.decades(-8, -1), dice.scale()
    effect = dice.sign() * scale * dice.decades(-3, 2)
    way = dice.choice(("jump", "jump", "excess", "where"))
    rare = inputs.excess(p) if way == "excess" else inputs.event(p, dimension - 1)
    usual = _ordinary(inputs, dimension - len(inputs.distributions), scale)
    if way == "where":
        value = usual.mean + effect / rare.mean
        return _either(inputs, rare, Term(number(value), value, 0), usual)
    return total([usual, rare.times(effect / rare.mean)])


def mixture(inputs: Inputs, dimension: int) -> Term:
    dice = inputs.dice
    scale = dice.scale()
    origin = dice.offset(scale)
    output = inputs.continuous(scale, origin)
    for _ in range((dimension - 1) // 2):
        centre = origin + dice.sign() * scale * dice.decades(-1, 4)
        other = inputs.continuous(scale * dice.decades(-2, 2), centre)
        output = _either(inputs, inputs.event(dice.decades(-4, -0.3)), other, output)
    return output


def product(inputs: Inputs, dimension: int) -> Term:
    dice = inputs.dice
    scales = [dice.scale() for _ in range(dimension)]
    factors = [inputs.continuous(scale, scale * dice.decades(0, 3) * dice.chance(0.7)) for scale in scales]
    mean, variance = 1.0, 0.0
    for factor in factors:
        variance = variance * (factor.variance + factor.mean**2) + mean**2 * factor.variance
        mean *= factor.mean
    return Term("*".join(factor.formula for factor in factors), mean, variance)


def union(inputs: Inputs, dimension: int) -> Term:
    """Whether uniform inputs fall in a union of shapes. It is compact, or no trial ever would."""
    region = shapes.union(inputs.dice, 1 + (dimension - 1) % 3, farthest=0.5, slack=0)
    for name, (low, high) in zip(variables(len(region.bounds)), region.bounds, strict=True):
        inputs.distributions[name] = f"uniform({low!r}, {high!r})"
    return indicator(region.formula, region.whole.mass / math.prod(b - a for a, b in region.bounds))


def _count(inputs: Inputs) -> Term:
    dice = inputs.dice
    p, n = dice.decades(-3, -0.1), math.ceil(dice.decades(0, 3))
    match dice.choice(("event", "binomial", "poisson", "die", "periods")):
        case "event":
            return inputs.event(p)
        case "binomial":
            return Term(inputs.add(f"binomial({n}, {p!r})"), n * p, n * p * (1 - p))
        case "poisson":
            return Term(inputs.add(f"poisson({n * p!r})"), n * p, n * p)
        case "die":
            return Term(f"floor({inputs.add(f'uniform(0, {n + 1})')})", n / 2, n * (n + 2) / 12)
        case _:
            name = inputs.add(f"exponential(rate={-math.log(p)!r})")
            return Term(f"floor({name})", p / (1 - p), p / (1 - p) ** 2)


def _decimal_sum(inputs: Inputs, dimension: int) -> Term:
    """A sum of decimals against a limit that it can equal, though not always in floats."""
    dice = inputs.dice
    unit = Fraction(10) ** dice.randint(-6, 1)
    choices = [dice.sample(range(1, 10), 2) for _ in range(dimension)]
    names = [inputs.add(f"discrete({[float(value * unit) for value in pair]})") for pair in choices]
    sums = [sum(values) for values in itertools.product(*choices)]
    limit = dice.choice([value for value in sums if value < max(sums)])
    sign, held = dice.choice((("<=", int.__le__), (">", int.__gt__), ("==", int.__eq__)))
    probability = sum(held(value, limit) for value in sums) / len(sums)
    return indicator(f"{' + '.join(names)} {sign} {number(float(limit * unit))}", probability)


def discrete(inputs: Inputs, dimension: int) -> Term:
    dice = inputs.dice
    way = dice.choice(("event", "event", "counts", "counts", "decimals"))
    if way == "event":
        return inputs.event(dice.decades(-4, -0.1), dimension)
    if way == "decimals":
        return _decimal_sum(inputs, dimension)
    return total([_count(inputs) for _ in range(dimension)]).times(dice.scale())
