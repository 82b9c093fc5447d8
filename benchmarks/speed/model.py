"""Two models at ten million trials: the mean, the sd, the median and the ends of the 95% interval.

MC Studio also checks the units of the first, and makes a tornado and lists the extreme trials of both.
"""

import functools
import math

import numpy as np

import mcstudio
from benchmarks.harness import Row

TRIALS = 10**7
QUANTILES = [0.025, 0.5, 0.975]
#: NumPy is quickest on blocks that stay in the cache.
BLOCK = 1 << 15

MASS = (
    "(m + d) * (1 + (a - 1.2) * (1/w - 1/r)) - 100000",
    {
        "m": ("normal", 100000, 0.05),
        "d": ("normal", 1.234, 0.02),
        "a": ("uniform", 1.1, 1.3),
        "w": ("uniform", 7000, 9000),
        "r": ("uniform", 7950, 8050),
    },
    lambda m, d, a, w, r: (m + d) * (1 + (a - 1.2) * (1 / w - 1 / r)) - 100000,
)
#: What MC Studio is given for the first, and each input's unit.
WITH_UNITS = {
    MASS[0]: (
        "(m + d) * (1 + (a - 1.2 g/L) * (1/w - 1/r)) - 100 g",
        {"m": "mg", "d": "mg", "a": "kg/m^3", "w": "kg/m^3", "r": "kg/m^3"},
    )
}
ISHIGAMI = (
    "sin(x1) + 7 * sin(x2)^2 + 0.1 * x3^4 * sin(x1)",
    dict.fromkeys(("x1", "x2", "x3"), ("uniform", -math.pi, math.pi)),
    lambda x1, x2, x3: np.sin(x1) * (1 + 0.1 * (x3 * x3) ** 2) + 7 * np.sin(x2) ** 2,
)


def ours(formula, inputs, workers):
    texts = {name: f"{family}({first}, {second})" for name, (family, first, second) in inputs.items()}
    formula, units = WITH_UNITS.get(formula, (formula, {}))
    given = {name: {"distribution": text, "unit": units.get(name)} for name, text in texts.items()}
    parameters = {"formulas": f"Y = {formula}", "inputs": given}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": TRIALS}, "parameters": parameters}
    return mcstudio.run(study, workers=workers)


def with_numpy(function, inputs):
    generator = np.random.Generator(np.random.SFC64(1))
    results = np.empty(TRIALS)
    for start in range(0, TRIALS, BLOCK):
        block = results[start : start + BLOCK]
        block[:] = function(*(getattr(generator, law)(*ends, len(block)) for law, *ends in inputs.values()))
    return results.mean(), results.std(ddof=1), np.quantile(results, QUANTILES, overwrite_input=True)


def with_openturns(formula, inputs):
    import openturns as ot

    laws = [getattr(ot, family.title())(*ends) for family, *ends in inputs.values()]
    results = ot.SymbolicFunction(list(inputs), [formula])(ot.JointDistribution(laws).getSample(TRIALS))
    return results.computeMean(), results.computeStandardDeviation(), results.computeQuantile(QUANTILES)


def with_suncal(formula, inputs):
    import suncal

    model = suncal.Model(f"Y = {formula}")
    for name, (family, first, second) in inputs.items():
        if family == "normal":
            model.var(name).measure(first).typeb(dist="normal", std=second)
        else:
            model.var(name).measure((first + second) / 2).typeb(dist="uniform", a=(second - first) / 2)
    results = model.monte_carlo(samples=TRIALS)
    return results.expected, results.uncertainty, results.expand("Y", conf=0.95)


def rows():
    for name, (formula, inputs, function) in (("Mass calibration", MASS), ("Ishigami", ISHIGAMI)):
        peers = {
            "NumPy": functools.partial(with_numpy, function, inputs),
            "OpenTURNS": functools.partial(with_openturns, formula, inputs),
            "Suncal": functools.partial(with_suncal, formula, inputs),
        }
        for workers, label, target in ((1, "one worker", 4), (2, "two workers", 4)):
            work = functools.partial(ours, formula, inputs, workers)
            yield Row(f"{name}, {label}", work, peers, target, TRIALS, "trial", rounds=3)
