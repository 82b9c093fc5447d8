import math

import numpy as np
import pytest

from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.stats.spread import sd_estimate
from mcstudio.stats.tails import Tail

REPEATS = 800
SLACK = 4 * math.sqrt(0.95 * 0.05 / REPEATS)


def estimate(values):
    return sd_estimate("sd", Moments.of(values), Sketch.of(values), Tail.of(values))


def test_it_covers_skewed_values_where_the_normal_theory_interval_does_not():
    samples = np.random.default_rng(1).exponential(size=(REPEATS, 2000))
    found = [estimate(values) for values in samples]
    assert np.mean([each.low <= 1 <= each.high for each in found]) == pytest.approx(0.95, abs=SLACK)
    assert np.mean([abs(each.value - 1) < 1.96 / math.sqrt(2 * 2000) for each in found]) < 0.95 - SLACK


def test_an_infinite_variance_has_no_upper_end():
    found = estimate(np.random.default_rng(2).standard_cauchy(20_000))
    assert (found.high, found.trusted) == (math.inf, False)


def test_equal_values_have_no_interval():
    found = estimate(np.ones(100))
    assert (found.value, found.low, found.trusted) == (0, None, False)
