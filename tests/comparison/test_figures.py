import math

import numpy as np
import pytest

from mcstudio.comparison.performance import RESULT, Performance, proportion

FIGURES = ("mean", "bias", "spread", "rmse", "coverage")


def performance(values, truth=0.0, half_width=1.0):
    values = np.asarray(values, dtype=float)
    return Performance.of(
        np.rec.fromarrays(
            [values, values - half_width, values + half_width, np.full(len(values), truth)], RESULT
        )
    )


def test_figures_of_a_small_case():
    found = performance([1, 2, 3, 6, np.nan], truth=2)
    assert found.count == 4
    assert [getattr(found, name).value for name in FIGURES] == pytest.approx(
        [3, 1, math.sqrt(14 / 3), math.sqrt(18 / 4), 0.75]
    )


def test_each_error_matches_how_much_its_figure_varies_for_skewed_values():
    experiments, repeats = 500, 1000
    found = [
        performance(row, truth=0.5)
        for row in np.random.default_rng(1).exponential(size=(experiments, repeats))
    ]
    # Four standard errors of a standard deviation, for figures that are themselves nearly normal.
    tolerance = 4 / math.sqrt(2 * experiments)
    for name in FIGURES:
        values, errors = np.array([getattr(each, name)[:2] for each in found]).T
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=tolerance), name
    normal_theory = 1 / math.sqrt(2 * repeats)
    assert normal_theory != pytest.approx(np.std([each.spread.value for each in found]), rel=tolerance)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_figures_follow_the_scale(scale):
    values = np.array([1.0, 2, 3, 6])
    plain, scaled = performance(values), performance(values * scale, half_width=scale)
    for name in ("bias", "spread", "rmse"):
        assert np.divide(getattr(scaled, name)[:2], scale) == pytest.approx(getattr(plain, name)[:2])


def test_a_constant_has_no_spread_and_full_coverage_still_has_an_error():
    found = performance([0.1] * 7, truth=0.1)
    assert (found.mean, found.spread, found.rmse) == ((0.1, 0, 7), (0, 0, 7), (0, 0, 7))
    assert proportion(np.ones(100, bool)).error > 0.01


def test_what_cannot_be_measured_is_missing():
    assert math.isnan(performance([1, 2], truth=np.nan).bias.value)
    assert math.isnan(performance([1, 2], half_width=np.nan).coverage.value)
    assert math.isnan(performance([1]).spread.value)
    assert performance([np.nan]).count == 0
