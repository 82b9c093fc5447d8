"""Queues whose transform has a closed form, so that the truth owes nothing to the estimator's reference."""

import math
from collections.abc import Callable
from typing import Any

from scipy.optimize import brentq

from benchmarks.harness import Problem

TRANSFORMS: dict[str, Callable[[float], float]] = {
    "exponential(rate=1)": lambda s: 1 / (1 + s),
    "constant(1)": lambda s: math.exp(-s),
    "gamma(shape=0.2, scale=5)": lambda s: (1 + 5 * s) ** -0.2,
    "discrete([0, 4], [0.75, 0.25])": lambda s: 0.75 + 0.25 * math.exp(-4 * s),
}
POISSON, REGULAR, BURSTY, GROUPS = TRANSFORMS


def queue(
    name: str, gaps: str, rate: float, stop: dict[str, float], method: str = "waiting", **more: Any
) -> Problem:
    """Each distribution above has mean 1."""
    sigma = brentq(lambda s: TRANSFORMS[gaps](rate * (1 - s)) - s, 0, 1 - 1e-6, xtol=1e-300)
    parameters = {"interarrival": gaps, "service_rate": rate, "method": method}
    study = {"estimator": "queue-root", "parameters": parameters, "stop": stop}
    return Problem(name, study, {"sigma": sigma, "mean_customers": 1 / rate / (1 - sigma)}, **more)


PROBLEMS = [
    queue("M/M/1, rho 0.5", POISSON, 2, {"samples": 20_000}, quick=True),
    queue("D/M/1, 300 customers", REGULAR, 2, {"samples": 300}),
    queue("Bursty arrivals, rho 0.8", BURSTY, 1.25, {"samples": 100_000}),
    queue("Arrivals in groups", GROUPS, 3, {"samples": 10_000}),
    queue("Heavy traffic, rho 0.99", POISSON, 1 / 0.99, {"samples": 1_000_000}),
    queue("Light traffic, sigma 0.0003", REGULAR, 8, {"samples": 100_000}),
    queue("Hardly anyone waits", REGULAR, 12, {"samples": 100_000}, conservative="discrete"),
    queue("Stop at a tolerance", POISSON, 2, {"tolerance": 0.02}),
    queue("Time average, rho 0.5", POISSON, 2, {"samples": 20_000}, "time-average"),
    queue("Time average, D/M/1, rho 0.8", REGULAR, 1.25, {"samples": 50_000}, "time-average"),
]
