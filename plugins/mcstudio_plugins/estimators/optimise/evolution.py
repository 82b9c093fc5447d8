"""Differential evolution that learns its rates from its successes: SHADE (Tanabe and Fukunaga, 2013)."""

import math
from typing import Any

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio_plugins.estimators.optimise.objective import COST, CostFunction, heavy_tailed, inside, score
from mcstudio_plugins.estimators.optimise.search import GENERATION, IDLE, MARGIN, OWN, RIVAL, SearchMethod

REMEMBERED = 5
#: The rates that worked, and how far the first points' median cost was above their least.
STEPS, CROSSINGS, OPENING = OWN, OWN + REMEMBERED, OWN + 2 * REMEMBERED
#: The share of the population that the rest move towards.
ELITE = 0.15


@kernel
def _evolve(
    function: CostFunction, points: Array, costs: Array, memory: Array, best: Array, randoms: Array
) -> tuple[int, bool]:
    code, numbers, scratch, lows, highs, units = function
    dimension, size = points.shape
    trials, scores = points.copy(), np.empty((1, size))
    steps, crossings = np.empty(size), np.empty(size)
    ranked = np.arange(size)
    used = 0
    while used < len(randoms):
        count = min(size, len(randoms) - used)
        elite = _rank_elite(costs, ranked)
        for i in range(count):
            random = randoms[used + i]
            slot = int(random[0] * REMEMBERED)
            step = memory[STEPS + slot] + 0.1 * heavy_tailed(random[1])
            step = steps[i] = min(step, 1.0) if step > 0.05 else memory[STEPS + slot]
            crossing = crossings[i] = min(max(memory[CROSSINGS + slot] + 0.4 * (random[2] - 0.5), 0.0), 1.0)
            leader = ranked[int(random[3] * elite)]
            first = int(random[4] * size)
            second = first + 1 + int(random[5] * (size - 1))
            second -= size * (second >= size)
            certain = int(random[6] * dimension)
            for j in range(dimension):
                here = points[j, i]
                moved = here + step * (points[j, leader] - here + points[j, first] - points[j, second])
                moved = inside(moved, here, lows[j], highs[j], random[7])
                trials[j, i] = moved if (random[8 + j] < crossing) | (j == certain) else here
        memory[IDLE] = 0 if score(code, numbers, scratch, trials, count, scores, best) else memory[IDLE] + 1
        _learn(costs, scores[0], count, steps, crossings, memory)
        for i in range(count):
            if scores[0, i] <= costs[i]:
                costs[i] = scores[0, i]
                for j in range(dimension):
                    points[j, i] = trials[j, i]
        used += count
        memory[GENERATION] += 1
        stalled = memory[IDLE] > 200 + 20 * dimension
        if stalled or _has_converged(units, points, costs, best, memory):
            return used, True
    return used, False


@kernel
def _has_converged(units: Array, points: Array, costs: Array, best: Array, memory: Array) -> bool:
    """Whether the members all have one cost, or are all in one place."""
    spread, allowed = 0.0, 1e-13 * abs(best[COST])
    if best[COST] >= memory[RIVAL] - memory[MARGIN]:
        # Only the winner needs every digit. But a search that began on a faint slope must follow it.
        allowed = max(allowed, min(memory[MARGIN], 1e-3 * memory[OPENING]))
    for cost in costs:
        spread = max(spread, cost - best[COST])
    if spread <= allowed or best[COST] == -math.inf:
        return True
    for j in range(len(points)):
        size = max(abs(best[j]), units[j] if spread <= memory[MARGIN] else 0.0)
        for x in points[j]:
            if abs(x - best[j]) > 1e-11 * size:
                return False
    return True


@kernel
def _rank_elite(costs: Array, ranked: Any) -> int:
    """Put the best members first in `ranked`, and count those that have a value."""
    elite = max(int(ELITE * len(costs)), 2)
    for i in range(1, len(costs)):
        member, at = ranked[i], min(i, elite)
        if costs[member] < costs[ranked[at - 1]]:
            ranked[i] = ranked[at]
            while at > 0 and costs[member] < costs[ranked[at - 1]]:
                ranked[at] = ranked[at - 1]
                at -= 1
            ranked[at] = member
    while elite > 1 and costs[ranked[elite - 1]] == math.inf:
        elite -= 1
    return elite


@kernel
def _learn(costs: Array, scores: Array, count: int, steps: Array, crossings: Array, memory: Array) -> None:
    """Remember the rates that worked, weighted by how much they gained."""
    total = step = step_squared = crossing = 0.0
    for i in range(count):
        gain = costs[i] - scores[i]
        gain = gain if (gain > 0) & (gain < 1e300) else 0.0
        total += gain
        step += gain * steps[i]
        step_squared += gain * steps[i] * steps[i]
        crossing += gain * crossings[i]
    if step > 0:
        slot = int(memory[GENERATION]) % REMEMBERED
        memory[STEPS + slot] = max(step_squared / step, 0.1)
        memory[CROSSINGS + slot] = crossing / total


EVOLUTION = SearchMethod(
    _evolve,
    population=lambda dimension, restart: min((16 + 4 * dimension) << min(max(restart - 1, 0), 5), 2048),
    memory=lambda points, costs, restart: np.append(
        [0.5] * 2 * REMEMBERED, costs[len(costs) // 2] - costs[0]
    ),
    uniforms=lambda dimension: 8 + dimension,
    precision=1e-8,
)
