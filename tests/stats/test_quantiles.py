import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.stats import knots
from mcstudio.stats.quantiles import Sketch, quantile_estimate

LEVELS = np.array([1e-4, 0.025, 0.2, 0.5, 0.9, 0.975, 0.999])
SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: 1 / z,
    "thirty orders of magnitude": lambda z: np.exp(8 * z),
    "singular at the median": lambda z: z**3,
    "1e9 with sd 1e-3": lambda z: 1e9 + 1e-3 * z,
    "1e-30": lambda z: 1e-30 * z,
    "an atom": lambda z: np.maximum(z, 0.1),
    "two far clusters": lambda z: np.where(z > 0.3, 1e12 + z, z * 1e-6),
    "a fine lattice": lambda z: np.round(z * 2000),
}


def merged(parts):
    return functools.reduce(Sketch.merge, map(Sketch.of, parts))


def rank_errors(ordered, quantiles):
    """How far each quantile's rank is from its level, in standard errors of sampling."""
    below, at_most = (ordered.searchsorted(quantiles, side) / len(ordered) for side in ("left", "right"))
    missed = np.maximum(np.maximum(below - LEVELS, LEVELS - at_most), 0)
    return missed / np.sqrt(LEVELS * (1 - LEVELS) / len(ordered))


@pytest.fixture(scope="module")
def normals():
    return np.random.default_rng(1).standard_normal(1_500_000)


@pytest.mark.parametrize("shape", SHAPES)
def test_summarising_error_is_far_below_sampling_error(normals, shape):
    values = SHAPES[shape](normals)
    sketch = merged(np.split(values, [8, 100, 20_000, 100_000, 400_000, 900_000]))
    assert sketch.count == len(values)
    assert sketch.knots.shape[1] <= knots.MOST
    assert sketch.quantile([0, 1]).tolist() == [values.min(), values.max()]
    assert rank_errors(np.sort(values), sketch.quantile(LEVELS)).max() < 0.25


def test_that_check_fails_a_summary_that_keeps_a_subsample(normals):
    assert rank_errors(np.sort(normals), np.quantile(normals[: knots.MOST], LEVELS)).max() > 1


def test_thousands_of_merges_do_not_smear_it(normals):
    sketch = merged(np.split(normals, 1500))
    assert rank_errors(np.sort(normals), sketch.quantile(LEVELS)).max() < 0.25


@given(st.lists(st.lists(st.floats(width=32) | st.integers(0, 3), max_size=20), min_size=1, max_size=4))
def test_few_values_are_kept_exactly_and_those_not_finite_left_out(parts):
    sketch = merged(parts)
    values = np.sort([value for part in parts for value in part if np.isfinite(value)])
    assert sketch.count == len(values)
    assert sketch.at_rank(np.arange(len(values)) + 1).tolist() == values.tolist()
    edges = [-1e30, 0, 1, 2.5, 3]
    assert sketch.histogram(edges).tolist() == np.histogram(values, edges)[0].tolist()
    assert sketch.cdf(1) * len(values) == pytest.approx(np.sum(values <= 1))


def test_large_batches_leave_out_values_that_are_not_finite(normals):
    values = normals[:200_000].copy()
    values[[5, 77, 1000]] = np.nan, np.inf, -np.inf
    sketch = Sketch.of(values)
    assert sketch.count == len(values) - 3
    assert np.isfinite(sketch.knots).all()


def test_discrete_values_give_exact_quantiles():
    values = np.random.default_rng(2).poisson(300, 400_000).astype(float)
    sketch = merged(np.split(values, 4))
    assert sketch.quantile(LEVELS).tolist() == np.quantile(values, LEVELS, method="inverted_cdf").tolist()


def test_an_empty_sketch_has_no_quantile():
    estimate = quantile_estimate("q", Sketch.of([]), 0.5)
    assert np.isnan(estimate.value)
    assert not estimate.trusted


def test_no_interval_while_too_few_values_lie_beyond():
    estimate = quantile_estimate("q", Sketch.of(np.arange(100)), 0.975)
    assert (estimate.value, estimate.high, estimate.trusted) == (97, None, False)


@pytest.mark.parametrize(("effective_count", "holds"), [(None, True), (4 * 500, False)])
def test_the_interval_holds_the_truth_95_times_in_100(effective_count, holds):
    repeats, truth = 1500, -np.log(0.05)
    samples = np.random.default_rng(3).exponential(size=(repeats, 500))
    estimates = [quantile_estimate("q", Sketch.of(x), 0.95, effective_count=effective_count) for x in samples]
    share = np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])
    assert (abs(share - 0.95) < 4 * np.sqrt(0.95 * 0.05 / repeats)) == holds
