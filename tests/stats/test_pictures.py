"""The tallies and curves that serve pictures."""

import numpy as np
import pytest

from mcstudio.stats.histogram_2d import CELLS, FIRST_DRAWS, Histogram2D
from mcstudio.stats.quantiles import Sketch

RANDOM = np.random.default_rng(1)
NORMAL = RANDOM.normal(size=200_000)
SHAPES = {
    "normal": NORMAL,
    "cauchy": RANDOM.standard_cauchy(200_000),
    "gap": NORMAL + 100 * (RANDOM.random(200_000) < 0.3),
    "atom": np.maximum(NORMAL, 0.5),
    "lattice": RANDOM.poisson(300, 200_000),
    "huge": 1e300 * NORMAL,
    "few": NORMAL[:7],
    "constant": np.ones(5),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_cumulative_curve_is_short_and_within_the_sampling_error(shape):
    sketch = Sketch.of(SHAPES[shape])
    curve, count = sketch.cumulative(), sketch.count
    assert len(curve.x) < 700 and (curve.y[0], curve.y[-1]) == (0, 1)
    assert (np.diff(curve.x) >= 0).all() and (np.diff(curve.y) >= 0).all()
    between = (sketch.knots[0, 1:] + sketch.knots[0, :-1]) / 2
    true = sketch.cdf(between)
    tail = np.minimum(true, 1 - true)
    allowed = np.maximum(np.minimum(1e-4, tail / 500), np.sqrt(tail / count) / 4)
    assert (np.abs(np.interp(between, curve.x, curve.y) - true) <= 1.05 * allowed + 1e-12).all()


def test_batches_add_up_to_numpys_histogram_and_undefined_points_are_left_out():
    x, y = RANDOM.random((2, 2 * FIRST_DRAWS))
    x[::7] = np.nan
    first, *later = (
        Histogram2D.of(x[part], y[part], (0, 1, 0, 1)) for part in np.split(np.arange(len(x)), [5, 3000])
    )
    assert first.merge(later[0]).images() == []
    (image,) = first.merge(later[0]).merge(later[1]).images()
    expected = np.histogram2d(y, x, CELLS, [(0, 1), (0, 1)])[0]
    np.testing.assert_allclose(np.nan_to_num(image.values) ** 3, expected, rtol=1e-6)
    assert image.extent == (0, 1, 0, 1)


def test_the_picture_stays_the_same_object_until_its_points_have_grown():
    first, few = (Histogram2D.of(*RANDOM.random((2, size)), (0, 1, 0, 1)) for size in (FIRST_DRAWS, 100))
    whole = first.merge(few)
    assert whole.merge(few).images()[0] is whole.images()[0]
    assert np.nansum(whole.merge(whole).images()[0].values ** 3) == pytest.approx(
        2 * FIRST_DRAWS + 200, rel=1e-5
    )


def test_far_outliers_do_not_squeeze_the_picture_into_one_cell():
    (image,) = Histogram2D.of(SHAPES["cauchy"], NORMAL).images()
    assert (np.nan_to_num(image.values) ** 3).sum(axis=0).max() < len(NORMAL) / 2
    assert Histogram2D.of(np.ones(len(NORMAL)), NORMAL).images() == []
