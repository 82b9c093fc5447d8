"""Tables whose covariance has exactly known eigenvalues. The estimates' bounds are guaranteed.

The bootstrap intervals concern the data, so they need fresh data each time, not a fresh seed:
`python -m benchmarks.calibration.pca` measures them.
"""

import math

import numpy as np

import mcstudio
from benchmarks.harness import Problem

# The covariance of these four rows is [[10, 6], [6, 10]] / 3.
_ROWS = np.array([[2.0, 2], [-2, -2], [1, -1], [-1, 1]])


def _problem(name, rows, largest, least, quick=False, **parameters):
    study = {"estimator": "pca", "stop": {"samples": 8}, "parameters": {"data": rows, **parameters}}
    return Problem(name, study, {"lambda_1": largest, "lambda_2": least}, "guaranteed", quick)


PROBLEMS = [
    _problem("four rows", _ROWS, 16 / 3, 4 / 3),
    _problem("standardised", _ROWS * [1, 1024], 1.6, 0.4, standardise=True),
    _problem("4,000 rows about 1e9", np.tile(_ROWS, (1000, 1)) + 1e9, 16_000 / 3999, 4000 / 3999),
]


def bootstrap_coverage(rows, draw, tables, first_seed=0):
    """How often the intervals hold the variances 9 and 1, the share 0.9 and the slope 0.75."""
    held = np.zeros(4)
    for seed in range(first_seed, first_seed + tables):
        data = draw(np.random.default_rng(seed), (rows, 2)) @ np.array([[2.4, 1.8], [-0.6, 0.8]])
        study = {"estimator": "pca", "seed": seed, "stop": {"samples": 1000}, "parameters": {"data": data}}
        found = mcstudio.run(study, workers=1, history=False).tables
        variances, fit = found["explained_variance"].rows, found["fit"].rows
        lows, highs = np.array([variances[0, 1:3], variances[1, 1:3], variances[0, 4:6], fit[1, 1:]]).T
        held += (lows <= [9, 1, 0.9, 0.75]) & (highs >= [9, 1, 0.9, 0.75])
    return held / tables


def tied_coverage(variances, rows, draw, tables, **parameters):
    """How often the intervals hold the first, second and last of these variances, and the first share."""
    truths, held = np.array([*variances[:2], variances[-1], variances[0] / sum(variances)]), np.zeros(4)
    for seed in range(tables):
        data = draw(np.random.default_rng(seed), (rows, len(variances))) * np.sqrt(variances)
        study = {"estimator": "pca", "seed": seed, "stop": {"samples": 400}}
        report = mcstudio.run({**study, "parameters": {"data": data, **parameters}}, workers=1, history=False)
        found = report.tables["explained_variance"].rows
        lows, highs = np.array([*found[[0, 1, -1], 1:3], found[0, 4:6]]).T
        held += (lows <= truths) & (truths <= highs)
    return held / tables


POPULATIONS = {
    "normal": lambda generator, shape: generator.normal(size=shape),
    "uniform": lambda generator, shape: generator.uniform(-math.sqrt(3), math.sqrt(3), shape),
    "exponential": lambda generator, shape: generator.exponential(size=shape),
}
TIES = [
    ([1, 1, 1], "normal", 100),
    ([1, 1, 1], "exponential", 300),
    ([4, 4, 4, 1, 0.2], "normal", 200),
    ([1.3, 1.15, 1], "normal", 200),
]

if __name__ == "__main__":
    print("| Population | Rows | First variance | Second | Share | Slope |\n" + "|---" * 6 + "|")
    for name, population in POPULATIONS.items():
        for count in (20, 50, 300):
            shares = " | ".join(f"{share:.1%}" for share in bootstrap_coverage(count, population, 1000))
            print(f"| {name} | {count} | {shares} |", flush=True)
    print("\n| Variances | Population | Rows | First | Second | Last | First share |\n" + "|---" * 7 + "|")
    for variances, name, count in TIES:
        shares = " | ".join(
            f"{share:.1%}" for share in tied_coverage(variances, count, POPULATIONS[name], 1000)
        )
        print(f"| {', '.join(map(str, variances))} | {name} | {count} | {shares} |", flush=True)
