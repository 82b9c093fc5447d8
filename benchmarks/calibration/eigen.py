"""Matrices whose eigenvalues are known in closed form. The bounds are guaranteed, so none may miss."""

import math

import numpy as np

from benchmarks.harness import Problem
from benchmarks.matrices import grid_eigenvalues


def _problem(name, matrix, values, method, quick=False, **settings):
    study = {"estimator": "eigen", "parameters": {"matrix": matrix, "method": method}, **settings}
    truth = {"lambda_1": min(values), f"lambda_{len(values)}": max(values)}
    return Problem(f"{method}: {name}", study, truth, "guaranteed", quick)


_SPRINGS = 2 * np.eye(3) - np.eye(3, k=1) - np.eye(3, k=-1)
_FREQUENCIES = np.array([2 - math.sqrt(2), 2, 2 + math.sqrt(2)])
_APPROXIMATE = {"normal": "clt", "sphere": "spherical-published"}

PROBLEMS = [
    _problem("three springs", _SPRINGS, _FREQUENCIES, "published", quick=True),
    _problem("five normal vectors", _SPRINGS, _FREQUENCIES, "published", stop={"samples": 5}),
    _problem("approximate samplers", _SPRINGS, _FREQUENCIES, "published", samplers=_APPROXIMATE),
    _problem(
        "to a tolerance", _SPRINGS, _FREQUENCIES, "published", stop={"tolerance": 0.5, "samples": 10**5}
    ),
    _problem("entries near 1e-300", _SPRINGS * 2.0**-996, _FREQUENCIES * 2.0**-996, "published"),
    _problem("three springs", _SPRINGS, _FREQUENCIES, "sequential"),
    _problem("to a tolerance", _SPRINGS, _FREQUENCIES, "sequential", stop={"tolerance": 1e-3}),
    _problem("entries near 1e300", _SPRINGS * 2.0**996, _FREQUENCIES * 2.0**996, "sequential"),
    _problem("zero five times over", np.ones((6, 6)), [0, 0, 0, 0, 0, 6], "sequential"),
]


def _grid_problem(name, shape, **settings):
    """The smallest and the tenth smallest eigenvalue of a grid's Laplacian."""
    parameters = {"matrix": {"preset": "grid", "shape": shape}, "count": 10}
    values = grid_eigenvalues(shape)
    truth = {"lambda_1": values[0], "lambda_10": values[9]}
    return Problem(
        f"subspace: {name}", {"estimator": "eigen", "parameters": parameters, **settings}, truth, "guaranteed"
    )


PROBLEMS += [
    _grid_problem("a square, by its factor", [40, 40]),
    _grid_problem("a cube, stopped after three rounds", [24, 24, 24], stop={"samples": 48}),
    _grid_problem("a small square, to a tolerance", [5, 5], stop={"tolerance": 0.01}),
]
