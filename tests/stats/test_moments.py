import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.stats.moments import Moments

VALUES = np.random.default_rng(1).exponential(size=5000)


def merged(values, cuts):
    return functools.reduce(Moments.merge, map(Moments.of, np.split(values, sorted(cuts), axis=-1)))


def shape_of(values):
    deviations = values - values.mean()
    return [np.mean(deviations**power) / values.std() ** power for power in (3, 4)]


@given(st.lists(st.integers(0, len(VALUES)), max_size=6))
def test_any_split_gives_the_moments_of_the_whole(cuts):
    moments = merged(VALUES, cuts)
    found = [moments.mean, moments.variance, moments.skewness, moments.kurtosis, moments.min, moments.max]
    expected = [VALUES.mean(), VALUES.var(ddof=1), *shape_of(VALUES), VALUES.min(), VALUES.max()]
    assert moments.count == len(VALUES)
    np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-12)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-3), (0, 1e-30), (0, 1e-200), (0, 1e150), (0, 1e300)])
def test_keeps_its_digits(offset, scale):
    values = offset + scale * VALUES
    stored = (values - offset) / scale
    moments = merged(values, range(1, len(values), 7))
    found = [moments.sd / scale, moments.skewness, moments.kurtosis]
    np.testing.assert_allclose(np.ravel(found), [stored.std(ddof=1), *shape_of(stored)], rtol=1e-10)
    assert moments.mean[0] == pytest.approx(
        offset + scale * stored.mean(), rel=1e-15 if offset else 1e-13, abs=0
    )


def test_series_are_kept_apart_and_a_constant_has_no_spread():
    moments = merged(np.array([VALUES, np.full(len(VALUES), 0.1)]), [10, 999])
    assert moments.mean.tolist() == [pytest.approx(VALUES.mean()), 0.1]
    assert moments.sd[1] == 0


def test_too_few_values_give_nan():
    assert np.isnan(Moments.of(np.empty(0)).mean).all()
    assert np.isnan(Moments.of(np.ones(1)).sd).all()
