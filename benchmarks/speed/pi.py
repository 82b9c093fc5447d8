"""A billion points for pi: against a compiled loop, and on two workers against one."""

import functools
from collections.abc import Iterator

import numpy as np

import mcstudio
from benchmarks.harness import Row

POINTS = 10**9
STUDY = {"estimator": "pi", "seed": 1, "stop": {"samples": POINTS}}


def _loop(generator: np.random.Generator, count: int) -> float:
    hits = 0
    for _ in range(count):
        x, y = generator.random(), generator.random()
        hits += x * x + y * y <= 1.0
    return 4 * hits / count


def rows() -> Iterator[Row]:
    import numba

    one, two = (functools.partial(mcstudio.run, STUDY, workers=workers) for workers in (1, 2))
    # SFC64 is the fastest of NumPy's generators.
    loop = functools.partial(
        numba.njit(fastmath=True)(_loop), np.random.Generator(np.random.SFC64(1)), POINTS
    )
    yield Row("`pi`, 1e9 points, one worker", one, {"Numba loop, NumPy SFC64": loop}, 3, POINTS, "point", 3)
    yield Row("`pi`, 1e9 points, two workers", two, {"one worker": one}, 1.8, POINTS, "point")
