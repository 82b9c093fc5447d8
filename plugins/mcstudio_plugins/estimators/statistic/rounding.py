"""Judges a statistic's rounding error from fixed samples."""

from dataclasses import replace

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.toolkit.output_rounding import OutputRounding, RareRounding
from mcstudio.toolkit.rounding import POINTS, Error, wide_scores
from mcstudio.toolkit.unseen.allowance import SAFETY
from mcstudio.toolkit.unseen.rare_rounding import is_at_end
from mcstudio.toolkit.unseen.scores import chance_between
from mcstudio_plugins.estimators.statistic.blocks import Blocks
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: The samples hold about so many values between them. Far fewer show whether any operation loses digits.
MOST_VALUES, FEW_VALUES = 1 << 18, 1 << 13
#: Values that so few of the most would meet are put in on purpose, out to this score.
FEWEST_HITS, FURTHEST = 16, 8.0
#: Errors are never judged from fewer samples.
FEWEST_SAMPLES = 8


@np.errstate(all="ignore")
def rounding_of(statistic: Statistic, blocks: Blocks) -> OutputRounding:
    population, counts, width = blocks.population, blocks.counts, len(blocks.shares)
    most, generator = max(MOST_VALUES // width, FEWEST_SAMPLES), np.random.default_rng(0)

    def samples(count: int) -> Array:
        scores = blocks.drawn(count, generator)
        return population.quantile(scipy.special.ndtr(scores).ravel()).reshape(scores.shape)

    few = int(np.clip(FEW_VALUES // width, 2, POINTS))
    usual, wide = samples(few), population.at_scores(wide_scores(few * width)).reshape(few, width)
    found = statistic.rounding(usual, counts)
    if not (found.loses_digits or statistic.rounding(wide, counts).loses_digits):
        return OutputRounding(statistic.label, found, False, None)
    # That may be in a rare branch.
    nearest = -scipy.special.ndtri(FEWEST_HITS / (most * blocks.size))
    edges = np.linspace(nearest, FURTHEST, min(most, POINTS) // 2 + 1)
    extreme, chances = samples(2 * len(edges) - 2), chance_between(edges[:-1], edges[1:])
    extreme[:, 0] = population.at_scores(np.append(edges[1:], -edges[1:]))
    weights = np.tile(SAFETY * blocks.size * chances, 2) * ~is_at_end(population, extreme[:, 0])
    far = statistic.rounding(extreme, counts)
    # Beside 0/0 the error is huge but the exact value is ordinary, and a run that never goes there is right.
    sizes = np.fmin(
        far.error.size, np.abs(far.values + far.error.shift - np.median(np.nan_to_num(found.values)))
    )
    rare = RareRounding(replace(far, error=Error(0 * sizes, sizes)), weights)
    return OutputRounding(statistic.label, statistic.rounding(samples(most), counts), False, rare)
