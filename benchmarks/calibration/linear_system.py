"""Systems with solutions worked out by hand, for each method."""

import numpy as np

from benchmarks.harness import Problem


def _problem(name, method, system, truth, stop, conservative="", quick=False):
    study = {"estimator": "linear-system", "stop": stop, "parameters": {**system, "method": method}}
    return Problem(f"{method}: {name}", study, truth, conservative, quick)


def _fixed_point(matrix, vector, **more):
    return {"matrix": matrix, "vector": vector, "form": "fixed-point", **more}


_SIGNED = _fixed_point([[0.1, 0.3], [0.4, -0.2]], [1, 2], weights=[1, -1])
_SIGNED_TRUTH = {"x_1": 15 / 8, "x_2": 55 / 24, "product": -5 / 12}
_STANDARD = {"matrix": [[5, -2, -1], [-1, 4, -2], [-2, -1, 6]], "vector": [-2, 1, 14]}
_STANDARD_TRUTH = {"x_1": 1, "x_3": 3}
# A rod held at 0 and 1: few walks from the cold end reach the warm one.
_ROD = {"matrix": 2 * np.eye(9) - np.eye(9, k=1) - np.eye(9, k=-1), "vector": np.eye(9)[-1]}
_ROD_TRUTH = {"x_1": 0.1, "x_9": 0.9}
_HEAVY_ROW = _fixed_point([[0.1, 3], [-0.2, 0]], [1, 1])
_RARE = _fixed_point([[0.5, 1e-9], [0, 0]], [1, 1e9])
_UNITS = _fixed_point([[0, 3e-10], [4e8, 0]], [1, 2e9])
_CHAINS = ("absorbing", "ergodic")
_METHODS = (*_CHAINS, "jackson")

PROBLEMS = [
    *(_problem("signed entries", m, _SIGNED, _SIGNED_TRUTH, {"samples": 1000}, quick=True) for m in _CHAINS),
    *(_problem("Ax = b", m, _STANDARD, _STANDARD_TRUTH, {"samples": 1000}) for m in _METHODS),
    *(_problem("100 samples", m, _STANDARD, _STANDARD_TRUTH, {"samples": 100}) for m in _METHODS),
    *(_problem("to a tolerance", m, _STANDARD, _STANDARD_TRUTH, {"tolerance": 0.1}) for m in _METHODS),
    *(_problem("a rod, skewed", m, _ROD, _ROD_TRUTH, {"samples": 1000}) for m in _METHODS),
    *(_problem("a row sum of 3.1", m, _HEAVY_ROW, {"x_1": 8 / 3}, {"samples": 1000}) for m in _CHAINS),
    *(_problem("unlike units", m, _UNITS, {"x_1": 20 / 11}, {"samples": 1000}) for m in _CHAINS),
    *(_problem("a rare path", m, _RARE, {"x_1": 4}, {"samples": 1000}, "no hits") for m in _METHODS),
]
