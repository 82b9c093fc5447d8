"""Densities with known moments. Each run finds its modes and warms up afresh."""

import math
from typing import Any

from benchmarks.harness import Problem

LINE, HALF_LINE = ["-inf", "inf"], [0, "inf"]
NORMAL = "exp(-x^2/2)"


def density(
    name: str, formula: str, bounds: dict[str, Any], mean: float, sd: float, stop: Any, **more: Any
) -> Problem:
    """`mean` and `sd` are those of x."""
    quick = more.pop("quick", False)
    study = {
        "estimator": "density",
        "parameters": {"formula": formula, "bounds": bounds, **more},
        "stop": stop if isinstance(stop, dict) else {"samples": stop},
    }
    return Problem(name, study, {"x.mean": mean, "x.sd": sd}, quick=quick)


PROBLEMS = [
    density("Normal, 500 draws", NORMAL, {"x": LINE}, 0, 1, 500),
    density("Skewed: gamma with shape 0.5", "exp(-x)/sqrt(x)", {"x": HALF_LINE}, 0.5, 0.5**0.5, 8000),
    density(
        "Two modes of unequal width and weight",
        "0.7*exp(-(x + 50)^2/2) + 30*exp(-(x - 80)^2/2e-4)",
        {"x": LINE},
        -11,
        math.sqrt(0.21 * 130**2 + 0.7 + 0.3e-4),
        8000,
    ),
    density(
        "A rare mode, of weight 0.002",
        "0.998*exp(-x^2/2) + 0.002*exp(-(x - 40)^2/2)",
        {"x": LINE},
        0.08,
        math.sqrt(1 + 0.002 * 0.998 * 40**2),
        16_000,
    ),
    density(
        "Three variables, correlation 0.9999",
        "-x^2/2 - (y - 2*x)^2/8e-4 - (z - y)^2/8e-4",
        {"x": LINE, "y": LINE, "z": LINE},
        0,
        1,
        4000,
        log_density=True,
    ),
    density("Stop at a tolerance", NORMAL, {"x": LINE}, 0, 1, {"tolerance": 0.025}),
    density(
        "Rejection in a box",
        "x*(1 - x)^4",
        {"x": [0, 1]},
        2 / 7,
        (10 / 392) ** 0.5,
        1000,
        method="rejection",
        ceiling=0.082,
    ),
    density(
        "Rejection under an envelope",
        NORMAL,
        {"x": LINE},
        0,
        1,
        2000,
        method="rejection",
        ceiling=3.82,
        envelope={"x": "t(1, 0, 1)"},
        quick=True,
    ),
]
