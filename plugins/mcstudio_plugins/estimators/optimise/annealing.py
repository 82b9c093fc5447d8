"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983).

Walkers move one variable at a time, and climb less often as they cool.
"""

import math

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio_plugins.estimators.optimise.objective import COST, CostFunction, heavy_tailed, inside, score
from mcstudio_plugins.estimators.optimise.search import GENERATION, OWN, SearchMethod

WALKERS = 16
#: The first temperature, the generations that cooling takes, and a step size for each variable.
HEAT, LENGTH, STEPS = OWN, OWN + 1, OWN + 2
#: The temperature falls by this many powers of ten, slowly at first.
DECADES = 16


@kernel
def _anneal(
    function: CostFunction, points: Array, costs: Array, memory: Array, best: Array, randoms: Array
) -> tuple[int, bool]:
    dimension, size = points.shape
    trials, scores = points.copy(), np.empty((1, size))
    code, numbers, scratch, lows, highs, _ = function
    used = 0
    while used < len(randoms):
        count, j = min(size, len(randoms) - used), int(memory[GENERATION]) % dimension
        temperature = memory[HEAT] * 10.0 ** (-DECADES * (memory[GENERATION] / memory[LENGTH]) ** 2)
        low, high = lows[j], highs[j]
        for i in range(count):
            moved = points[j, i] + memory[STEPS + j] * heavy_tailed(randoms[used + i, 0])
            trials[j, i] = inside(moved, points[j, i], low, high, randoms[used + i, 1])
        score(code, numbers, scratch, trials, count, scores, best)
        accepted = 0
        for i in range(count):
            if scores[0, i] < costs[i] - temperature * math.log(1 - randoms[used + i, 2]):
                points[j, i], costs[i] = trials[j, i], scores[0, i]
                accepted += 1
            trials[j, i] = points[j, i]
        # Steps grow or shrink so that about a third of the moves are accepted.
        step = memory[STEPS + j] * math.exp(accepted / count - 1 / 3)
        memory[STEPS + j] = min(step, high - low)
        # Walkers outside the region have nothing to follow, so they join the best.
        for i in range(size):
            if costs[i] == math.inf:
                costs[i] = best[COST]
                for k in range(dimension):
                    points[k, i] = trials[k, i] = best[k]
        used += count
        memory[GENERATION] += 1
        if memory[GENERATION] >= memory[LENGTH]:
            return used, True
    return used, False


def _memory(points: Array, ranked: Array, restart: int) -> Array:
    spread = float(ranked[len(ranked) // 2]) - float(ranked[0])
    heat = spread if 0 < spread < math.inf else 1.0
    return np.array([heat, 400 * len(points) << min(restart, 5), *points.std(axis=1)])


ANNEALING = SearchMethod(_anneal, lambda dimension, restart: WALKERS, _memory, lambda dimension: 3, 1e-6)
