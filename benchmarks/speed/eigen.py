"""The published method against sum (4) in NumPy, and the sequential method against its time limits."""

import functools
import time

import numpy as np
from threadpoolctl import ThreadpoolController

import mcstudio
from benchmarks.harness import Row
from mcstudio_plugins.estimators.eigen import Eigen

REPEATS = 500
VECTORS = DIRECTIONS = 1000


def numpy_published(matrix, generator):
    """The paper's pass, with sum (4) as it is written: over every vector, for every direction."""
    size = len(matrix)
    shift = (np.abs(matrix).sum(axis=1) - np.abs(matrix.diagonal()) - matrix.diagonal()).max() + 1
    normals = generator.standard_normal((VECTORS, size)) @ np.linalg.cholesky(matrix + shift * np.eye(size)).T
    directions = generator.standard_normal((DIRECTIONS, size))
    values = []
    for _ in range(size - 1):
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        sums = ((directions @ normals.T) ** 2).sum(axis=1)
        best = sums.argmin()
        values.append(sums[best] / VECTORS - shift)
        vector, directions = directions[best], np.delete(directions, best, axis=0)
        directions -= np.outer(directions @ vector, vector)
    return [*values, matrix.trace() - sum(values)]


def rows():
    matrix = np.array(Eigen.example["matrix"])
    study = {"estimator": "eigen", "seed": 1, "parameters": {"matrix": matrix, "method": "published"}}
    generator = np.random.Generator(np.random.SFC64(1))
    blas = ThreadpoolController()

    def peer(threads):
        with blas.limit(limits=threads, user_api="blas"):
            return [numpy_published(matrix, generator) for _ in range(REPEATS)]

    peers = {"sum (4) in NumPy, one thread": lambda: peer(1), "sum (4) in NumPy": lambda: peer(None)}
    ways = {
        "`compare`": lambda: mcstudio.compare(study, repeats=REPEATS, workers=1),
        "`run`": lambda: [
            mcstudio.run(study | {"seed": seed}, workers=1, history=False) for seed in range(REPEATS)
        ],
    }
    for name, ours in ways.items():
        work = f"`eigen` published, 1,000 x 1,000, through {name}"
        yield Row(work, ours, peers, target=10, units=REPEATS, unit="repeat")
    for size, limit in ((50, 0.5), (200, 5.0)):
        half = generator.standard_normal((size, size))
        study_of_size = {"estimator": "eigen", "seed": 1, "parameters": {"matrix": half + half.T}}
        yield Row(
            f"`eigen` sequential, size {size}",
            functools.partial(mcstudio.run, study_of_size),
            {"the time allowed": functools.partial(time.sleep, limit)},
            target=1,
            rounds=3,
        )
