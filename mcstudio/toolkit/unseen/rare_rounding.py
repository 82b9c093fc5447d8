"""Rounding in the branches, and at the inputs' extremes, that the first trials are too few to show."""

import dataclasses
import functools
import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Distribution, Node, Program
from mcstudio.toolkit.output_rounding import RareRounding
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import NEGLIGIBLE, POINTS, Error, Rounding, rounding, wide_scores
from mcstudio.toolkit.trees import build
from mcstudio.toolkit.unseen.allowance import SAFETY, Unseen
from mcstudio.toolkit.unseen.coincidences import RARE
from mcstudio.toolkit.unseen.scores import REACH, Scores
from mcstudio.toolkit.unseen.scout import Scout
from mcstudio.toolkit.unseen.tail_growth import SPOILT

#: An input's extremes begin at this score, which few of the first trials pass.
EXTREME = 2.5
#: Of the points there, at most so many are worked out precisely.
CHECKED = 64


@np.errstate(all="ignore")
def rare_roundings(program: Program, unseen: dict[int, Unseen]) -> dict[int, RareRounding]:
    """By the output's row, for those that have an operation that can lose digits."""
    space = Scores(next(iter(unseen.values())).marginals, program.inputs)
    if not (axes := [axis for axis, each in enumerate(space.distributions) if each.sd != 0]):
        return {}
    wide = wide_scores(len(space.names), POINTS)
    extremes, chances, moved = _extremes(wide / wide.std(), axes)
    points = space.values(np.hstack([wide, extremes]))
    for axis in axes:
        chances[(moved == axis) & is_at_end(space.distributions[axis], points[axis, POINTS:])] = 0
    found = rounding(program, points)
    lossy = {row: each for row, each in unseen.items() if found[row].loses_digits}
    placed, weights = _in_branches({row: each for row, each in lossy.items() if each.branches}, space, points)
    if len(weights):
        found = rounding(program, points := np.hstack([points, placed]))
    rare = {}
    for row, each in lossy.items():
        chosen, shares = _spoilt(found[row], chances)
        others = np.arange(2 * POINTS, points.shape[1] if each.branches else 0)
        if len(chosen) or len(others):
            own = found[row].at(np.append(chosen, others))
            sizes = _real_errors(each.root, space, points[:, chosen], found[row], chosen)
            error = Error(np.zeros(len(own.values)), np.append(sizes, own.error.size[len(chosen) :]))
            rare[row] = RareRounding(
                dataclasses.replace(own, error=error), SAFETY * np.append(shares, weights[: len(others)])
            )
    return rare


def is_at_end(distribution: Distribution, values: Array) -> NDArray[np.bool_]:
    """Where floats hardly tell a continuous input from an end of its range, such as 1 for a share.

    The input itself has run out of digits there, so no way of writing a formula would do better.
    """
    ends = np.array([] if distribution.discrete else distribution.support)[:, None]
    return np.asarray((np.abs(values - ends) * SPOILT < np.abs(ends) * np.finfo(float).eps).any(axis=0))


def _extremes(ordinary: Array, axes: list[int]) -> tuple[Array, Array, NDArray[np.intp]]:
    """Points that step through each end of each axis in turn, with the chance and the axis of each."""
    step = 2 * len(axes) / POINTS
    sides, shares = np.divmod((np.arange(POINTS) + 0.5) * step, 1)
    scores, far = ordinary.copy(), EXTREME + (REACH - EXTREME) * shares
    moved = np.take(axes, sides.astype(int) // 2)
    scores[moved, range(POINTS)] = far * (-1) ** sides
    return scores, (REACH - EXTREME) * step * np.exp(-(far**2) / 2) / math.sqrt(math.tau), moved


def _spoilt(found: Rounding, chances: Array) -> tuple[NDArray[np.intp], Array]:
    """Extreme points whose errors could matter more than usual ones, and their weights.

    They are thinned evenly, since a loose bound says little of where the true error is.
    """
    usual = max(np.median(found.error.size[:POINTS]), NEGLIGIBLE * _usual_size(found))
    chosen = np.flatnonzero(np.sqrt(chances) * found.error.size[POINTS : 2 * POINTS] > usual)
    stride = len(chosen) // CHECKED + 1
    chosen = chosen[stride // 2 :: stride]
    return POINTS + chosen, chances[chosen] * stride


def _usual_size(found: Rounding) -> float:
    return float(np.median(np.nan_to_num(np.abs(found.values[:POINTS]))))


def _real_errors(
    root: Node, space: Scores, points: Array, found: Rounding, chosen: NDArray[np.intp]
) -> Array:
    """Beside 0/0, errors are bounded too loosely. A wild value counts only by the true one that it hides."""
    if not len(chosen):
        return np.zeros(0)
    truths = np.nan_to_num(precise_values(space.names, root, points), posinf=0, neginf=0)
    most = np.abs(truths) + _usual_size(found)
    return np.asarray(np.fmin(np.fmin(np.abs(truths - found.values[chosen]), most), found.error.size[chosen]))


def _in_branches(parts: dict[int, Unseen], space: Scores, usual: Array) -> tuple[Array, Array]:
    """Points in the rare branches of these outputs, and the chance that each stands for."""
    if not parts:
        return usual[:, :0], np.zeros(0)
    widest = max(parts.values(), key=lambda each: each.envelope.span)
    if len(parts) == 1:
        scout = widest.scout
    else:  # One scout serves them all.
        root = functools.reduce(functools.partial(build, "+"), (each.root for each in parts.values()))
        scout = Scout(widest.marginals, root, widest.trees.branches(root), widest.envelope)
    chances = scout.taken @ scout.weights
    if not (rare := (chances > 0) & (chances < RARE)).any():
        return usual[:, :0], np.zeros(0)
    # Each branch gets as many typical points. At its extremes, as beside 0/0, errors are bounded too loosely.
    gains = (1 / chances[rare]) @ scout.taken[rare]
    totals, count = np.cumsum(gains * scout.weights), min(rare.sum(), 8) * POINTS
    chosen = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
    points = usual[:, :1].repeat(len(chosen), axis=1)
    points[[space.axes[name] for name in scout.space.names]] = scout.inputs[:, chosen]
    return points, totals[-1] / count / gains[chosen]
