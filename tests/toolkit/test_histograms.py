import numpy as np
import pytest

from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.histograms import Histogram, bin_edges

NORMAL = np.random.default_rng(1).normal(size=5000)


@pytest.mark.parametrize("points", [3, 99, 250, 4000])
def test_every_bin_holds_equally_many_points_of_a_lattice(points):
    atoms = 7 + 0.1 * np.arange(points)
    counts = np.histogram(atoms, bin_edges(atoms[0], atoms[-1], 40, atoms))[0]
    assert counts.sum() == points
    assert len(counts) <= 101 and set(counts[:-1]) == {counts[0]}


@pytest.mark.parametrize("values", [[0.0], [3.0] * 9, 1 + 1e-16 * NORMAL, 1e300 * NORMAL, 1e-300 * NORMAL])
def test_any_values_get_rising_edges_that_hold_them(values):
    histogram = Histogram("x", Sketch.of(values), "samples")
    assert (np.diff(histogram.edges) > 0).all()
    assert histogram.heights.sum() == pytest.approx(len(values), rel=0.001)


def test_a_heavy_tail_does_not_squeeze_the_rest_into_one_bin():
    assert Histogram("x", Sketch.of(1 / NORMAL), "samples").heights.max() < len(NORMAL) / 2


@pytest.mark.parametrize("noun", ["", "samples"])
def test_a_normal_curve_has_the_area_and_the_place_of_the_bars(noun):
    histogram = Histogram("x", Sketch.of(1e9 + NORMAL), noun)
    curve = histogram.normal_curve(1e9, 1, "normal")
    assert histogram.x_label == "x − 1000000000"
    assert curve.x[curve.y.argmax()] == 0
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(
        histogram.heights @ np.diff(histogram.edges), rel=0.001
    )
