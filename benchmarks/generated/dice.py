"""The random choices that every kind of problem makes."""

import random


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def sign(self) -> int:
        return self.choice((-1, 1))

    def decades(self, low: float, high: float) -> float:
        """Ten to a power between `low` and `high`. All that makes a problem hard is drawn here."""
        return float(10 ** self.uniform(low, high))

    def scale(self) -> float:
        return 1.0 if self.chance(0.25) else self.decades(-12, 12)

    def offset(self, scale: float) -> float:
        """Up to a million times the scale, so that floats still resolve a much narrower part."""
        return 0.0 if self.chance(0.4) else self.sign() * scale * self.decades(-1, 6)


def number(value: float) -> str:
    """Every digit, so that the formula holds the very number that the answer is computed from."""
    return f"({float(value)!r})" if value < 0 else repr(float(value))


def shifted(name: str, origin: float) -> str:
    return f"({name} {'-' if origin > 0 else '+'} {number(abs(origin))})" if origin else name


def scaled(name: str, origin: float, scale: float) -> str:
    return shifted(name, origin) if scale == 1 else f"({shifted(name, origin)}/{number(scale)})"


def call(function: str, arguments: list[str]) -> str:
    """`min` or `max`, which need two arguments or more."""
    return f"{function}({', '.join(arguments)})" if len(arguments) > 1 else f"({arguments[0]})"
