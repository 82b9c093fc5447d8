"""Ten extreme eigenpairs against eigsh, lobpcg and PRIMME, each at the settings that suit the matrix best.

Everyone must give the right set, with six digits and every residual under 1e-8 of the norm. Each peer's
settings are screened once, from loose tolerances to tight, and the quickest that passes is then timed.
"""

import contextlib
import functools
import io
import itertools
import math
import sys
import time
import warnings

import numpy as np
import primme
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from threadpoolctl import threadpool_limits

import mcstudio
from benchmarks import matrices
from benchmarks.harness import Row

COUNT = 10
TOLERANCES = (1e-6, 1e-7, 1e-8, 1e-10, 1e-12, 1e-14)
#: A peer that takes this many times as long as we do is given up.
PATIENCE = 20


class TooSlow(Exception):
    pass


def until(deadline, matrix):
    """The matrix, as an operator that gives up once it cannot win."""

    def product(vectors):
        if time.perf_counter() > deadline:
            raise TooSlow
        return matrix @ vectors

    return (
        matrix
        if deadline == math.inf
        else sla.LinearOperator(matrix.shape, product, matmat=product, dtype=float)
    )


def inverse(matrix):
    factor = sla.splu(sp.csc_array(matrix), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    return sla.LinearOperator(matrix.shape, factor.solve, matmat=factor.solve, dtype=float)


def solvers(matrix, mass, largest, factor):
    """By name, functions of a tolerance and a deadline. `factor` is False where SuperLU is hopeless."""
    start = np.random.default_rng(1).normal(size=(matrix.shape[0], COUNT + 4))
    end = "LA" if largest else "SA"

    def shift_invert(ncv, tol, deadline):
        return sla.eigsh(matrix, COUNT, mass, 0, v0=start[:, 0], ncv=ncv, tol=tol, OPinv=inverse(matrix))

    def lanczos(ncv, tol, deadline):
        return sla.eigsh(until(deadline, matrix), COUNT, which=end, v0=start[:, 0], ncv=ncv, tol=tol)

    def davidson(settings, tol, deadline):
        preconditioner = inverse(matrix) if factor else None
        return primme.eigsh(
            until(deadline, matrix), COUNT, mass, which=end, tol=tol, OPinv=preconditioner, **settings
        )

    def lobpcg(tol, deadline):
        preconditioner, tol = inverse(matrix) if factor else None, tol * abs(matrix).max()
        values, vectors = sla.lobpcg(
            until(deadline, matrix), start.copy(), mass, preconditioner, None, tol, 5000, largest
        )
        return values[:COUNT], vectors[:, :COUNT]

    name, arpack = ("`eigsh` by shift and invert", shift_invert) if factor else ("`eigsh`", lanczos)
    for ncv in (21, 30, 50):
        yield f"{name}, ncv {ncv}", functools.partial(arpack, ncv)
    for method, block in (
        ("DYNAMIC", 1),
        ("DEFAULT_MIN_TIME", 1),
        ("DEFAULT_MIN_MATVECS", 1),
        ("DYNAMIC", 4),
    ):
        settings = {"method": f"PRIMME_{method}", "maxBlockSize": block}
        yield f"PRIMME, {method.lower()}, block {block}", functools.partial(davidson, settings)
    yield "`lobpcg`", lobpcg


def row(work, matrix, spectrum=None, mass=None, largest=False, factor=False):
    parameters = {"matrix": matrix, "mass": mass, "which": "largest" if largest else "smallest"}
    ours = functools.partial(mcstudio.run, {"estimator": "eigen", "seed": 1, "parameters": parameters})
    norm = abs(sla.eigsh(matrix, 1, tol=1e-2, return_eigenvectors=False)[0])
    truth = np.sort(sla.eigsh(matrix, COUNT, which="LA", ncv=60)[0]) if spectrum is None else spectrum[:COUNT]

    def is_right(values, vectors):
        residuals = matrix @ vectors - (vectors if mass is None else mass @ vectors) * values
        worst = (np.linalg.norm(residuals, axis=0) / np.linalg.norm(vectors, axis=0)).max()
        return worst < 1e-8 * norm and np.allclose(np.sort(values), truth, rtol=5e-7, atol=0)

    report = ours()
    assert is_right([each.value for each in report.estimates.values()], report.tables["eigenvectors"].rows.T)
    began = time.perf_counter()
    ours()
    best, peer = PATIENCE * (time.perf_counter() - began), {}
    for threads, (name, solver) in itertools.product((1, 2), list(solvers(matrix, mass, largest, factor))):
        name, solve = (
            f"{name}, {threads} BLAS thread{'s' * (threads - 1)}",
            threadpool_limits.wrap(threads)(solver),
        )
        # PRIMME prints the exception that ends a lost race, and lobpcg warns.
        with (
            contextlib.suppress(TooSlow, primme.PrimmeError),
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            for tolerance in TOLERANCES:
                began = time.perf_counter()
                found = solve(tolerance, began + 1.2 * best)
                if (seconds := time.perf_counter() - began) > best:
                    break
                if is_right(*found):
                    best, peer = seconds, {name: functools.partial(solve, tolerance, math.inf)}
                    print(f"{work}: {name} at {tolerance:g} takes {seconds:.3g} s", file=sys.__stderr__)
                    break
    return Row(f"Ten pairs of {work}", ours, peer, target=0.8, rounds=5)


def power_law_graph(size):
    """Chung and Lu's graph, with ten links to a node and the exponent 2.8."""
    generator = np.random.default_rng(1)
    weights = generator.permutation(np.arange(1.0, size + 1) ** (-1 / 1.8))
    ends = generator.choice(size, (2, 5 * size), p=weights / weights.sum()).astype(np.int32)
    links = sp.coo_array((np.ones(5 * size), ends), (size, size))
    return sp.csr_array(links + links.T).sign()


def covariance(size, observations):
    """Of data with a few strong factors, many weak ones, and noise."""
    generator = np.random.default_rng(1)
    loadings = generator.normal(size=(50, size)) * 0.3 / np.arange(1, 51)[:, None] ** 0.7
    data = generator.normal(size=(observations, 50)) @ loadings + generator.normal(size=(observations, size))
    return data.T @ data / observations


def rows():
    square, cube, thin = (300, 310), (50, 50, 50), (200, 210)
    yield row("a 300 x 310 grid", matrices.grid(square), matrices.grid_eigenvalues(square), factor=True)
    yield row("a 50 x 50 x 50 grid", matrices.grid(cube), matrices.grid_eigenvalues(cube))
    yield row("a power-law graph of 200,000 nodes, largest", power_law_graph(200_000), largest=True)
    yield row(
        "a stiff 200 x 210 plate", matrices.plate(thin), matrices.grid_eigenvalues(thin) ** 2, factor=True
    )
    stiffness, mass = matrices.membrane(*square)
    yield row(
        "K and M of a 300 x 310 membrane",
        stiffness,
        matrices.membrane_eigenvalues(*square),
        mass,
        factor=True,
    )
    yield row("a dense covariance of 5,000 rows, largest", covariance(5000, 2000), largest=True)
    study = {"estimator": "eigen", "seed": 1, "parameters": {"matrix": matrices.grid((100, 100, 100))}}
    limit = {"the time allowed": functools.partial(time.sleep, 30)}
    yield Row(
        "Ten pairs of a 100 x 100 x 100 grid",
        functools.partial(mcstudio.run, study),
        limit,
        target=1,
        rounds=1,
    )
