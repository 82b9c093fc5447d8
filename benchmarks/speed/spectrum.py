"""Log-determinants and traces of inverses, against imate's Lanczos quadrature at equal true error.

Our error is taken as the interval's half-width over 1.96, which is above the true one. The eigenvalues give
imate's exactly: its bias for each number of steps, and a probe's variance. It gets the cheapest steps and
probes that reach our error, and single precision. That would take it hours, so a few of its probes are timed.
"""

import functools
import math

import numpy as np
import scipy.linalg
import scipy.sparse

import mcstudio
from benchmarks.calibration.spectrum import SUMS
from benchmarks.harness import Row
from benchmarks.matrices import grid_eigenvalues_by_wave
from mcstudio.api.presets import Grid

SHAPES = [(316, 316), (46, 46, 46), (1000, 1000), (100, 100, 100)]
#: Rows times steps times probes, for which imate is timed: about two seconds.
TIMED_WORK = 5e8


def probe_variance(values):
    """Of z'f(A)z for signs z: twice the squares of f(A) off its diagonal."""
    diagonal = values
    for size in values.shape:
        waves = np.arange(1, size + 1)
        squares = 2 / (size + 1) * np.sin(np.outer(waves, waves) * np.pi / (size + 1)) ** 2
        diagonal = np.tensordot(diagonal, squares, axes=(0, 0))
    return 2 * ((values**2).sum() - (diagonal**2).sum())


def gauss_errors(eigenvalues, function):
    """Pairs of a number of Lanczos steps, and the error of the Gauss rule for the whole spectrum."""
    x, counts = np.unique(eigenvalues.round(13), return_counts=True)
    truth, alphas, betas, checked = function(eigenvalues).sum(), [], [0], 0
    vector, older = np.sqrt(counts / eigenvalues.size), 0
    while True:
        product = x * vector - betas[-1] * older
        alphas.append(product @ vector)
        product -= alphas[-1] * vector
        betas.append(np.linalg.norm(product))
        vector, older = product / betas[-1], vector
        if len(alphas) > 1.05 * checked:
            checked = len(alphas)
            nodes, vectors = scipy.linalg.eigh_tridiagonal(alphas, betas[1:-1])
            yield checked, eigenvalues.size * vectors[0] ** 2 @ function(nodes) - truth


def cheapest(eigenvalues, function, error):
    """The steps and the probes with the least product whose root-mean-square error is `error`."""
    variance, best = probe_variance(function(eigenvalues)), (math.inf, math.inf)
    for steps, bias in gauss_errors(eigenvalues, function):
        if steps * variance / error**2 > math.prod(best):
            break
        if abs(bias) < error:
            best = min(best, (steps, variance / (error**2 - bias**2)), key=math.prod)
    return best


def rows():
    import imate

    for shape in SHAPES:
        matrix, eigenvalues = Grid(shape=list(shape)).build(), grid_eigenvalues_by_wave(shape)
        single = scipy.sparse.csr_matrix(matrix, dtype=np.float32)
        for name, title, peer in (
            ("logdet", "log-determinant", imate.logdet),
            ("inverse", "trace of the inverse", imate.traceinv),
        ):
            formula, function = SUMS[name]
            parameters = {"matrix": matrix, "formulas": f"y = {formula}"}
            study = {"estimator": "spectrum", "seed": 1, "parameters": parameters}
            ours = functools.partial(mcstudio.run, study, workers=2, history=False)
            estimate = ours().estimates["y"]
            assert abs(estimate.value - function(eigenvalues).sum()) < 2 * estimate.half_width
            steps, probes = cheapest(eigenvalues, function, estimate.half_width / 1.96)
            timed = 2 * math.ceil(min(TIMED_WORK / eigenvalues.size / steps, probes) / 2)
            options = {"min_num_samples": timed, "max_num_samples": timed, "lanczos_degree": steps}
            theirs = functools.partial(peer, single, method="slq", orthogonalize=0, num_threads=2, **options)
            yield Row(
                f"`spectrum`, {title}, {' x '.join(map(str, shape))} grid, two workers",
                ours,
                {f"imate, {probes:,.0f} probes of {steps:,} steps": theirs},
                target=3,
                rounds=3 if eigenvalues.size < 500_000 else 1,
                peer_share=timed / probes,
            )
