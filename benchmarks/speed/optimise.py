"""Time to solve three 5-dimensional test functions to 1e-6, beside SciPy's global optimisers.

In one row, both sides are told the answer and stop there. In the other, MC Studio ends by its own
rule, and SciPy gets the smallest fixed budget that solves 95% of the seeds, found beforehand.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import mcstudio
from benchmarks.harness import Row

NAMES = [f"x{i}" for i in range(1, 6)]
PEERS = ("differential_evolution", "dual_annealing")
SEEDS, NEEDED = range(40), 38
CLOSE = 1e-6


class Function(NamedTuple):
    formula: str
    reach: float
    #: For one point as a list, and for a whole population in columns.
    single: Callable[[list[float]], float]
    vectorised: Callable[[Any], Any]
    #: SciPy's fastest settings, of those tried, that succeed often enough.
    evolution: dict[str, Any]
    annealing: dict[str, Any]


SLSQP = {"minimizer_kwargs": {"method": "SLSQP", "options": {"ftol": 1e-10, "maxiter": 200}}}
SQUARES = "+".join(f"{x}^2" for x in NAMES)
COSINES = "+".join(f"cos(2*pi*{x})" for x in NAMES)
FUNCTIONS = {
    "Rastrigin": Function(
        f"50 + {SQUARES} - 10*({COSINES})",
        5.12,
        lambda v: 50 + sum([x * x - 10 * math.cos(math.tau * x) for x in v]),
        lambda x: 50 + (x * x - 10 * np.cos(math.tau * x)).sum(axis=0),
        {"strategy": "best1bin", "popsize": 8, "recombination": 0.1, "mutation": 0.3},
        {"initial_temp": 100, **SLSQP},
    ),
    "Rosenbrock": Function(
        "+".join(f"100*({b} - {a}^2)^2 + (1 - {a})^2" for a, b in itertools.pairwise(NAMES)),
        5,
        lambda v: sum([100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in itertools.pairwise(v)]),
        lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0),
        {"strategy": "best1bin", "popsize": 10, "recombination": 0.9, "mutation": 0.6},
        {"maxiter": 1, **SLSQP},
    ),
    "Ackley": Function(
        f"20 + e - 20*exp(-0.2*sqrt(({SQUARES})/5)) - exp(({COSINES})/5)",
        32.768,
        lambda v: (
            20
            + math.e
            - 20 * math.exp(-0.2 * math.sqrt(sum([x * x for x in v]) / 5))
            - math.exp(sum([math.cos(math.tau * x) for x in v]) / 5)
        ),
        lambda x: (
            20
            + math.e
            - 20 * np.exp(-0.2 * np.sqrt((x * x).mean(axis=0)))
            - np.exp(np.cos(math.tau * x).mean(axis=0))
        ),
        {"strategy": "best1bin", "popsize": 4, "recombination": 0.7, "mutation": 0.5},
        {"initial_temp": 300, **SLSQP},
    ),
}


class Done(Exception):
    """The quickest way out of a SciPy optimiser."""


def ours(function: Function, **more: float) -> None:
    bounds = {name: [-function.reach, function.reach] for name in NAMES}
    study = {"estimator": "optimise", "parameters": {"formula": function.formula, "bounds": bounds, **more}}
    reports = [mcstudio.run({**study, "seed": seed}, workers=1) for seed in SEEDS]
    if sum(report.estimates["optimum"].value <= CLOSE for report in reports) < NEEDED:
        raise RuntimeError("Too few seeds were solved.")


def scipy_calls(peer: str, function: Function, seed: int, target: float, budget: int) -> int:
    """How often SciPy calls the function before it reaches `target`, or has used up `budget` calls."""
    import scipy.optimize

    calls, generator = 0, np.random.default_rng(seed)
    vectorised = peer == "differential_evolution"
    settings = function.annealing
    if vectorised:
        settings = {"vectorized": True, "updating": "deferred", "polish": False, **function.evolution}

    def cost(points: Any) -> Any:
        nonlocal calls
        calls += 1
        value = function.vectorised(points) if vectorised else function.single(points.tolist())
        if (value.min() if vectorised else value) <= target or calls >= budget:
            raise Done
        return value

    # Restarting lets SciPy use greedy settings that would often fail in one go.
    with contextlib.suppress(Done):
        while True:
            bounds = [(-function.reach, function.reach)] * len(NAMES)
            getattr(scipy.optimize, peer)(cost, bounds, rng=generator, **settings)
    return calls


@functools.cache
def least_budget(peer: str, name: str) -> int:
    return sorted(scipy_calls(peer, FUNCTIONS[name], seed, CLOSE, 10**6) for seed in SEEDS)[NEEDED - 1]


def theirs(peer: str, name: str, target: float) -> None:
    for seed in SEEDS:
        scipy_calls(peer, FUNCTIONS[name], seed, target, least_budget(peer, name))


def rows() -> list[Row]:
    return [
        Row(
            f"{name} in 5 dimensions to 1e-6, {ending}, one worker",
            functools.partial(ours, function, **more),
            {peer: functools.partial(theirs, peer, name, more.get("target", -math.inf)) for peer in PEERS},
            target=2,
            units=len(SEEDS),
            rounds=3,
        )
        for name, function in FUNCTIONS.items()
        for ending, more in (("told the answer", {"target": CLOSE}), ("not told", {}))
    ]
