"""Integrals by every method and design: smooth, peaked, skewed, rare, short and stopped at a tolerance."""

import math
from typing import Any

from benchmarks import integrals
from benchmarks.harness import Problem


def _problem(
    name: str,
    integral: tuple[dict[str, Any], float],
    method: str,
    stop: dict[str, float],
    design: str = "",
    **options: Any,
) -> Problem:
    parameters, exact = integral
    study = {
        "estimator": "integral",
        "stop": stop,
        "samplers": {"design": design} if design else {},
        "parameters": {**parameters, "method": method},
    }
    label = f"{method} with {design}" if design else method
    return Problem(f"{label}, {name}", study, {"integral": exact}, **options)


def _of(case: integrals.Case) -> tuple[dict[str, Any], float]:
    return case.study(1)["parameters"], case.exact


CUBE = {"x": [0, 1], "y": [0, 1], "z": [0, 1]}
SMOOTH = {"formula": "exp(x + y + z)", "bounds": CUBE}, (math.e - 1) ** 3
SKEWED = {"formula": "(x*y*z)^2", "bounds": CUBE}, 1 / 27
SIGNED = {"formula": "sin(5*x) * y + z - 0.5", "bounds": CUBE}, (1 - math.cos(5)) / 10
BALL = {"formula": "1", "bounds": CUBE, "region": "x^2 + y^2 + z^2 < 1"}, math.pi / 6
RARE = {"formula": "1", "bounds": CUBE, "region": "x + y + z < 0.3"}, 0.3**3 / 6
SINGULAR = {"formula": "(1 + y*z) / x^0.75", "bounds": CUBE}, 5.0

PROBLEMS = [
    _problem("30 points", SMOOTH, "mean", {"samples": 30}, quick=True),
    _problem("skewed, 300 points", SKEWED, "mean", {"samples": 300}),
    _problem("a region hit 9 times in 2,000", RARE, "mean", {"samples": 2000}, conservative="discrete"),
    _problem("skewed, to within 10%", SKEWED, "mean", {"relative_tolerance": 0.1}),
    _problem("skewed, 2,048 points", SKEWED, "mean", {"samples": 2048}, "antithetic"),
    _problem("to within 0.03", SMOOTH, "mean", {"tolerance": 0.03}, "latin-hypercube"),
    _problem("2,048 points", SMOOTH, "mean", {"samples": 2048}, "halton"),
    _problem("both signs, 500 points", SIGNED, "hit-or-miss", {"samples": 500}),
    _problem("narrow peak, 1,000 points", _of(integrals.peak(2)), "vegas", {"samples": 1000}),
    _problem("narrow peak, 8,192 points", _of(integrals.peak(2)), "auto", {"samples": 8192}),
    _problem("narrow peak, 8,192 points", _of(integrals.peak(2)), "auto", {"samples": 8192}, "random"),
    _problem("Keister in 3 dimensions, 8,192 points", _of(integrals.keister(3)), "auto", {"samples": 8192}),
    _problem("singular, 4,096 points", SINGULAR, "auto", {"samples": 4096}),
    _problem("a ball, to within 0.003", BALL, "auto", {"tolerance": 0.003}),
    _problem("smooth, to within 1e-4", SMOOTH, "auto", {"tolerance": 1e-4}),
]
