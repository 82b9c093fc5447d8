"""Pi under every design, with few points and many, and stopped at a tolerance."""

import math

from benchmarks.harness import Problem

DESIGNS = ("random", "antithetic", "latin-hypercube", "sobol", "halton")


def _problem(name: str, stop: dict[str, float], quick: bool = False, **samplers: str) -> Problem:
    return Problem(
        name, {"estimator": "pi", "stop": stop, "samplers": samplers}, {"pi": math.pi}, quick=quick
    )


PROBLEMS = [
    _problem("random, 30 points", {"samples": 30}),
    _problem("random, 100 points", {"samples": 100}, quick=True),
    _problem("random, 1e6 points", {"samples": 10**6}),
    _problem("random over pcg64, 10,000 points", {"samples": 10_000}, uniform="pcg64"),
    *(_problem(f"{design}, 256 points", {"samples": 256}, design=design) for design in DESIGNS[1:]),
    *(_problem(f"{design}, 16,384 points", {"samples": 16_384}, design=design) for design in DESIGNS),
    *(_problem(f"{design}, to within 0.01", {"tolerance": 0.01}, design=design) for design in DESIGNS),
]
