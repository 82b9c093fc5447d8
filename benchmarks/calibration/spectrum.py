"""Matrices whose eigenvalues are known in closed form, or are put there."""

import numpy as np
import scipy.sparse

from benchmarks.harness import Problem
from benchmarks.matrices import grid_eigenvalues


def with_eigenvalues(eigenvalues, layers=3):
    """A sparse matrix: the diagonal one, turned in random pairs of rows so many times."""
    generator, size = np.random.default_rng(1), len(eigenvalues)
    matrix = scipy.sparse.diags_array(generator.permutation(eigenvalues), format="csr")
    for layer in range(layers):
        angles = generator.uniform(0, 2 * np.pi, size // 2)
        cosine, sine = np.cos(angles), np.sin(angles)
        first = (2 * np.arange(size // 2) + layer) % size
        second = (first + 1) % size
        places = np.r_[first, first, second, second], np.r_[first, second, first, second]
        turn = scipy.sparse.csr_array((np.r_[cosine, -sine, sine, cosine], places))
        matrix = turn @ matrix @ turn.T
    return (matrix + matrix.T) / 2


SUMS = {
    "logdet": ("log(x)", np.log),
    "inverse": ("1/x", np.reciprocal),
    "exponential": ("exp(x)", np.exp),
    "energy": ("abs(x - 3)", lambda x: np.abs(x - 3)),
    "count": ("1.1 < x < 2.1", lambda x: (x > 1.1) & (x < 2.1)),
}


def _problem(name, matrix, eigenvalues, sums, stop, quick=False):
    formulas = [f"{each} = {SUMS[each][0]}" for each in sums]
    study = {"estimator": "spectrum", "stop": stop, "parameters": {"matrix": matrix, "formulas": formulas}}
    return Problem(name, study, {each: float(SUMS[each][1](eigenvalues).sum()) for each in sums}, quick=quick)


def _grid(name, shape, *rest, **options):
    return _problem(name, {"preset": "grid", "shape": shape}, grid_eigenvalues(shape), *rest, **options)


def _given(name, eigenvalues, *rest):
    return _problem(name, with_eigenvalues(eigenvalues), eigenvalues, *rest)


_FEW = {"samples": 64}
PROBLEMS = [
    _grid("a chain of 6", [6], ["logdet", "inverse", "count"], _FEW, quick=True),
    _grid("a 12 x 13 grid", [12, 13], ["logdet", "exponential", "energy"], _FEW),
    _grid("a 60 x 70 grid", [60, 70], ["logdet", "inverse", "energy"], _FEW),
    _grid("a count on a 20 x 21 grid", [20, 21], ["count"], _FEW),
    _grid("to a tolerance", [12, 13], ["logdet"], {"tolerance": 2}),
    _grid("a chain of 300, skewed", [300], ["inverse"], {}),
    _grid("a chain of 20,000", [20_000], ["inverse"], _FEW),
    _given("condition 1e8", np.geomspace(1e-4, 1e4, 1200), ["logdet", "inverse"], _FEW),
    _given("one dominant eigenvalue", np.r_[np.linspace(-3, 3, 1999), 12], ["exponential"], _FEW),
]
