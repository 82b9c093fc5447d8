"""The time to reach a given true error, against vegas and scipy.integrate.qmc_quad.

Each contender's work is the least, on a ladder of powers of two (finer for vegas), at which its
root-mean-square error over `SEEDS` runs meets the goal. MC Studio runs on one worker with its default
settings, pilot included. vegas may use any of `VEGAS_SETTINGS`; qmc_quad uses Sobol points and its
default eight randomisations.
"""

import functools
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

import mcstudio
from benchmarks import integrals
from benchmarks.harness import Row
from benchmarks.integrals import Case

#: From a rung of the ladder and a seed to an estimate.
Contender: TypeAlias = Callable[[int, int], float]

SEEDS = 12
#: Relative errors that take the better peer some tenths of a second, in the order of `rows`.
GOALS = (1e-6, 1e-5, 5e-5, 5e-5, 1e-6, 1e-8, 3e-6, 1e-8, 1e-5, 1e-5)
#: A row times three goals that span a rung, so that no one wins by landing just inside one.
SPREAD = (1, 1.25, 1.6)
#: The share of the work that trains the grid, and the strength of adaptive stratification.
VEGAS_SETTINGS = ((0.1, 0.75), (0.3, 0.75), (0.1, 0.0))


def ours(case: Case, rung: int, seed: int) -> float:
    report = mcstudio.run({**case.study(4096 << rung), "seed": seed}, workers=1, history=False)
    return report.estimates["integral"].value


def _box(case: Case) -> list[tuple[float, float]]:
    return case.bounds if np.isfinite(case.bounds).all() else [(0, 1)] * len(case.bounds)


def with_qmc_quad(case: Case, rung: int, seed: int) -> float:
    from scipy.integrate import qmc_quad
    from scipy.stats.qmc import Sobol

    def function(x: np.ndarray) -> np.ndarray:
        return case.function(x.reshape(len(x), -1))  # It first tries a single point.

    low, high = np.transpose(_box(case))
    sobol = Sobol(len(low), rng=seed)
    with np.errstate(invalid="ignore"):  # It tries the corners, where a change of variables is infinite.
        return float(qmc_quad(function, low, high, n_points=512 << rung, qrng=sobol).integral)


def with_vegas(case: Case, training: float, beta: float, rung: int, seed: int) -> float:
    import vegas

    work, function = 4096 * 2 ** (rung / 2), vegas.rbatchintegrand(case.function)
    integrator = vegas.Integrator(
        _box(case), beta=beta, ran_array_generator=np.random.default_rng(seed).random
    )
    integrator(function, nitn=8, neval=max(work * training / 8, 100))
    # Stratification gains from long iterations, and learns its allocation from the first.
    iterations = 2 if beta else 1
    return float(
        integrator(function, nitn=iterations, neval=work * (1 - training) / iterations, alpha=0).mean
    )


@functools.cache
def _timed(contender: Contender, rung: int, seed: int) -> tuple[float, float]:
    began = time.process_time()
    return contender(rung, seed), time.process_time() - began


def cheapest(contenders: Mapping[str, Contender], exact: float, goal: float) -> tuple[str, int]:
    """The contender and rung that meet the goal soonest. Whichever has been quickest climbs next."""
    rungs, seconds = dict.fromkeys(contenders, -1), dict.fromkeys(contenders, 0.0)
    met = set()
    while (name := min(seconds, key=seconds.__getitem__)) not in met:
        rungs[name] += 1
        allowed, times = SEEDS * goal**2, []
        while len(times) < SEEDS and allowed >= 0:
            value, taken = _timed(contenders[name], rungs[name], len(times))
            allowed -= (value / exact - 1) ** 2
            times.append(taken)
        seconds[name] = min(times) if rungs[name] else 0.0  # The first call pays for imports.
        if allowed >= 0:
            met.add(name)
    return name, rungs[name]


def _reaching(
    contenders: Mapping[str, Contender], case: Case, goal: float
) -> tuple[str, Callable[[], object]]:
    """The winners' names, and the work of reaching each of the goals once."""
    winners = [cheapest(contenders, case.exact, goal * factor) for factor in SPREAD]
    names = " or ".join(dict.fromkeys(name.split()[0] for name, _ in winners))
    return names, lambda: [contenders[name](rung, 0) for name, rung in winners]


def rows() -> Iterator[Row]:
    cases = [
        integrals.keister(3),
        integrals.keister(9),
        integrals.peak(1),
        integrals.peak(2),
        *integrals.genz(),
    ]
    for case, goal in zip(cases, GOALS, strict=True):
        peers: dict[str, Contender] = {"qmc_quad": functools.partial(with_qmc_quad, case)}
        for settings in VEGAS_SETTINGS:
            peers[f"vegas {settings}"] = functools.partial(with_vegas, case, *settings)
        peer, theirs = _reaching(peers, case, goal)
        _, work = _reaching({"ours": functools.partial(ours, case)}, case, goal)
        name = f"{case.name}, to a relative error of {goal:g} to {goal * SPREAD[-1]:g}"
        yield Row(name, work, {peer: theirs}, target=2, units=len(SPREAD), rounds=3)
