"""Rounding in the branches that the first trials are too few to show."""

import functools

import numpy as np

from mcstudio.formula import Program
from mcstudio.toolkit.output_rounding import RareRounding
from mcstudio.toolkit.rounding import POINTS, rounding, wide_scores
from mcstudio.toolkit.trees import build
from mcstudio.toolkit.unseen.allowance import SAFETY, Unseen
from mcstudio.toolkit.unseen.coincidences import RARE
from mcstudio.toolkit.unseen.scores import Scores
from mcstudio.toolkit.unseen.scout import Scout


def rare_roundings(program: Program, unseen: dict[int, Unseen]) -> dict[int, RareRounding]:
    """By the output's row, for those that have a branch and an operation that can lose digits."""
    if not (parts := {row: each for row, each in unseen.items() if each.branches}):
        return {}
    marginals = next(iter(parts.values())).marginals
    space = Scores(marginals, program.inputs)
    wide = space.values(wide_scores(len(space.names), POINTS))
    probes = rounding(program, wide)
    if not (parts := {row: each for row, each in parts.items() if probes[row].loses_digits}):
        return {}
    widest = max(parts.values(), key=lambda each: each.envelope.span)
    if len(parts) == 1:
        scout = widest.scout
    else:  # One scout serves them all.
        root = functools.reduce(functools.partial(build, "+"), (each.root for each in parts.values()))
        scout = Scout(marginals, root, widest.trees.branches(root), widest.envelope)
    chances = scout.taken @ scout.weights
    if not (rare := (chances > 0) & (chances < RARE)).any():
        return {}
    # Each branch gets as many typical points. At its extremes, as beside 0/0, errors are bounded too loosely.
    gains = (1 / chances[rare]) @ scout.taken[rare]
    totals, count = np.cumsum(gains * scout.weights), min(rare.sum(), 8) * POINTS
    chosen = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
    points = wide[:, :1].repeat(len(chosen), axis=1)
    points[[space.axes[name] for name in scout.space.names]] = scout.inputs[:, chosen]
    found, weights = rounding(program, points), SAFETY * totals[-1] / count / gains[chosen]
    return {row: RareRounding(found[row], weights) for row in parts}
