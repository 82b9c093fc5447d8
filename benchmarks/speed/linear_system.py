"""The absorbing chain on two workers, against the same walk in vectorised NumPy."""

import functools

import numpy as np

import mcstudio
from benchmarks.harness import Row


def numpy_walks(matrix, source, count, block=1 << 15):
    """All the walkers of a cache-sized block step together, and those absorbed are dropped."""
    size = len(source)
    generator = np.random.Generator(np.random.SFC64(1))
    chances = np.abs(matrix).cumsum(axis=1)
    # One sorted array for all rows: row i's chances lie between i and i + 1.
    edges = (np.column_stack([chances, np.ones(size)]) + np.arange(size)[:, None]).ravel()
    signs = np.column_stack([np.sign(matrix), np.zeros(size)]).ravel()
    targets = np.tile(np.arange(size + 1), size)
    sums, squares = np.zeros(size), np.zeros(size)
    step = max(block // size, 1)
    for done in range(0, count, step):
        states = np.repeat(np.arange(size), min(step, count - done))
        scores, walkers, weights = source[states], np.arange(len(states)), np.ones(len(states))
        while len(walkers):
            moves = edges.searchsorted(states + generator.random(len(states)), side="right")
            factors = signs.take(moves)
            alive = factors.nonzero()[0]
            states, walkers = targets.take(moves.take(alive)), walkers.take(alive)
            weights = (weights * factors).take(alive)
            scores[walkers] += weights * source.take(states)
        scores = scores.reshape(size, -1)
        sums += scores.sum(axis=1)
        squares += np.einsum("ij,ij->i", scores, scores)
    return sums / count, squares / count


def rows():
    generator = np.random.default_rng(1)
    for size, count in ((3, 1_000_000), (100, 20_000)):
        matrix = generator.normal(size=(size, size))
        matrix *= 0.8 / np.abs(matrix).sum(axis=1, keepdims=True)
        source = generator.uniform(1, 2, size)
        study = {
            "estimator": "linear-system",
            "seed": 1,
            "stop": {"samples": count},
            "parameters": {"matrix": matrix, "vector": source, "form": "fixed-point"},
        }
        yield Row(
            f"`linear-system`, absorbing chain, {size} unknowns, two workers",
            functools.partial(mcstudio.run, study, workers=2, history=False),
            {"vectorised NumPy": functools.partial(numpy_walks, matrix, source, count)},
            target=10,
            units=size * count,
            unit="walk",
            rounds=5,
        )
