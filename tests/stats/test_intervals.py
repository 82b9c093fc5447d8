import math

import numpy as np
import pytest
from scipy import stats

from mcstudio.stats import intervals
from mcstudio.stats.moments import Moments

RUNS = 4000
#: Four standard errors of a coverage near 95%.
SLACK = 4 * math.sqrt(0.95 * 0.05 / RUNS)


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("df", [1, 2, 6, 7, 15, 31, 1e3, 1e15])
@pytest.mark.parametrize("p", [0.025, 0.9, 0.975, 0.999])
def test_t_quantile(df, p):
    assert intervals.t_quantile(df, p) == pytest.approx(stats.t.ppf(p, df), rel=3e-5)


def test_skewed_means_are_covered_where_a_plain_t_interval_falls_short():
    samples = np.random.default_rng(1).gamma(0.25, size=(RUNS, 40))
    estimates = [intervals.mean_estimate("m", Moments.of(row)) for row in samples]
    plain = np.mean([abs(e.value - 0.25) <= intervals.t_quantile(39) * e.stderr for e in estimates])
    assert np.mean([holds(e, 0.25) for e in estimates]) == pytest.approx(0.95, abs=SLACK)
    assert plain < 0.95 - SLACK


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.arange(5.0), "too few"),
        (np.ones(100), "same value"),
        (np.append(np.linspace(0, 1, 999), 1e6), "extreme"),
        (np.append(np.arange(99.0), np.nan), "not finite"),
    ],
)
def test_doubtful_means_are_not_trusted(values, reason):
    moments = Moments.of(values)
    assert reason in intervals.mean_doubt(moments)
    assert not intervals.mean_estimate("m", moments).trusted


def test_a_negative_scale_keeps_the_ends_in_order():
    estimate = intervals.mean_estimate("m", Moments.of(np.arange(100.0)), scale=-2)
    assert estimate.trusted and estimate.low < estimate.value == -99 < estimate.high and estimate.stderr > 0


@pytest.mark.parametrize(("count", "share"), [(30, math.pi / 4), (1000, 0.5), (10**6, 1.7e-7), (10**6, 2e-5)])
def test_exact_coverage_of_a_proportion(count, share):
    hits = [
        k for k in range(min(count, 1000) + 1) if holds(intervals.proportion_estimate("p", k, count), share)
    ]
    assert 0.93 <= stats.binom.pmf(hits, count, share).sum() < 0.99


def test_no_hits_give_an_upper_limit():
    estimate = intervals.proportion_estimate("p", 0, 1000, scale=4)
    assert (estimate.value, estimate.low, estimate.trusted) == (0, 0, False)
    assert (1 - estimate.high / 4) ** 1000 == pytest.approx(0.025)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_replicates_give_a_t_interval(scale):
    values = np.random.default_rng(1).normal(size=16)
    estimate = intervals.replicate_estimate("r", values * scale)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low / scale, estimate.high / scale) == pytest.approx(expected, rel=1e-5)


def test_replicates_that_agree_need_a_resolution():
    assert not intervals.replicate_estimate("r", np.full(16, 0.3)).trusted
    estimate = intervals.replicate_estimate("r", np.full(16, 0.3), resolution=0.01)
    assert estimate.trusted and estimate.half_width == pytest.approx(0.01 * math.log(40) / 16)
