"""A model's random inputs: terms with known moments, and events with known probabilities."""

import math
from dataclasses import dataclass

from scipy.special import chdtrc, chdtri, ndtr, ndtri, pdtrc

from benchmarks.generated.dice import Dice, number, scaled


@dataclass(frozen=True)
class Term:
    formula: str
    mean: float
    variance: float

    def times(self, factor: float) -> "Term":
        return Term(f"{number(factor)}*{self.formula}", factor * self.mean, factor**2 * self.variance)


def total(terms: list[Term]) -> Term:
    """The sum of independent terms."""
    formula = f"({' + '.join(term.formula for term in terms)})"
    return Term(formula, math.fsum(term.mean for term in terms), sum(term.variance for term in terms))


def indicator(condition: str, probability: float) -> Term:
    return Term(f"({condition})", float(probability), float(probability * (1 - probability)))


class Inputs:
    """Each method adds fresh inputs, so the terms that it gives are independent of all others."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.distributions: dict[str, str] = {}

    def add(self, distribution: str) -> str:
        name = f"X{len(self.distributions) + 1}"
        self.distributions[name] = distribution
        return name

    def continuous(self, scale: float, origin: float = 0) -> Term:
        a, b = origin, origin + scale
        shape, spread = self.dice.decades(-0.5, 1.5), self.dice.decades(-2, -0.3)
        located = [
            (f"normal({a!r}, {scale!r})", a, scale**2),
            (f"normal({a!r}, {scale!r})", a, scale**2),
            (f"uniform({a!r}, {b!r})", (a + b) / 2, (b - a) ** 2 / 12),
            (f"triangular({a!r}, {a!r}, {b!r})", a + (b - a) / 3, (b - a) ** 2 / 18),
            (f"t({shape + 8!r}, {a!r}, {scale!r})", a, scale**2 * (shape + 8) / (shape + 6)),
        ]
        positive = [
            (f"exponential(mean={scale!r})", scale, scale**2),
            (f"gamma(shape={shape!r}, scale={scale!r})", shape * scale, shape * scale**2),
            (f"lognormal(mean={scale!r}, sd={scale * spread!r})", scale, (scale * spread) ** 2),
        ]
        distribution, mean, variance = self.dice.choice(located if origin else located + positive)
        return Term(self.add(distribution), mean, variance)

    def standard_normal(self) -> str:
        scale = self.dice.scale()
        origin = self.dice.offset(scale)
        return scaled(self.add(f"normal({origin!r}, {scale!r})"), origin, scale)

    def event(self, p: float, room: int = 1) -> Term:
        """A condition on at most `room` inputs, whose probability is near `p`."""
        dice, z = self.dice, -float(ndtri(p))
        scale = dice.scale()
        origin = dice.offset(scale)
        ways = ["tail", "tails", "window", "wait", "flag", "value", "count"]
        match dice.choice(ways + ["load", "both", "either", "radius"] * (room > 1)):
            case "tail":
                side = dice.sign()
                name, limit = self.add(f"normal({origin!r}, {scale!r})"), origin + side * z * scale
                condition = f"{name} {'>' if side > 0 else '<'} {number(limit)}"
                return indicator(condition, ndtr(side * (origin - limit) / scale))
            case "tails":
                return indicator(f"abs({self.standard_normal()}) > {number(-ndtri(p / 2))}", p)
            case "window":
                name, start = self.add(f"uniform(0, {scale!r})"), scale * dice.uniform(0, 1 - p)
                end = start + scale * p
                return indicator(f"{number(start)} < {name} < {number(end)}", (end - start) / scale)
            case "wait":
                name = self.add(f"exponential(mean={scale!r})")
                return indicator(f"{name} > {number(-scale * math.log(p))}", p)
            case "flag":
                return indicator(self.add(f"binomial(1, {p!r})") + dice.choice(("", " == 1", " > 0")), p)
            case "value":
                values, share = dice.sample(range(10), 3), dice.random()
                name = self.add(f"discrete({values}, {[p, (1 - p) * share, (1 - p) * (1 - share)]})")
                return indicator(f"{name} == {values[0]}", p)
            case "count":
                mean = dice.decades(-1, 1.5)
                limit = next(count for count in range(1000) if pdtrc(count, mean) <= p)
                return indicator(f"{self.add(f'poisson({mean!r})')} > {limit}", pdtrc(limit, mean))
            case "load":
                other = scale * dice.decades(-1, 1)
                strength = origin + z * math.hypot(scale, other)
                names = (
                    self.add(f"normal({origin!r}, {scale!r})"),
                    self.add(f"normal({strength!r}, {other!r})"),
                )
                return indicator(" > ".join(names), ndtr((origin - strength) / math.hypot(scale, other)))
            case "both":
                a, b = self.event(math.sqrt(p)), self.event(math.sqrt(p))
                return indicator(f"{a.formula}{dice.choice((' and ', '*'))}{b.formula}", a.mean * b.mean)
            case "either":
                a, b = self.event(p / 2), self.event(p / 2)
                return indicator(f"{a.formula} or {b.formula}", a.mean + b.mean - a.mean * b.mean)
            case _:
                count = dice.randint(2, room)
                limit = chdtri(count, p)
                squares = " + ".join(f"{self.standard_normal()}^2" for _ in range(count))
                return indicator(f"{squares} > {number(limit)}", chdtrc(count, limit))

    def excess(self, p: float) -> Term:
        """How far an input passes a limit that it passes with probability `p`."""
        if self.dice.chance(0.5):
            limit, scale = -math.log(p), self.dice.scale()
            value, mean, square = scaled(self.add(f"exponential(mean={scale!r})"), 0, scale), p, 2 * p
        else:
            value, limit = self.standard_normal(), -float(ndtri(p))
            mean = math.exp(-(limit**2) / 2) / math.sqrt(2 * math.pi) - limit * p
            square = p - limit * mean
        over = f"{value} - {number(limit)}"
        ways = f"max(0, {over})", f"where({over} > 0, {over}, 0)", f"(-min(0, {number(limit)} - {value}))"
        return Term(self.dice.choice(ways), mean, square - mean**2)
