import numpy as np
import pytest

from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.placing import BINS, PIECES, fill_lattice

SHARES = np.linspace(0, 1, BINS + 1)
BENT = np.array([True])
WHOLE_LINE = VegasGrid.spanning(np.array([[-np.inf, np.inf]]))
GRIDS = {
    "uniform": VegasGrid.spanning(np.array([[-3.0, 1e6]])),
    "whole line": WHOLE_LINE,
    "half line": VegasGrid.spanning(np.array([[-np.inf, 5.0]])),
    "singular below": VegasGrid.through(SHARES[None] ** 4, BENT),
    "singular above": VegasGrid.through(-((1 - SHARES[None]) ** 3), BENT),
    "zoomed": VegasGrid.through(
        VegasGrid.knots_within(np.array([[-1e9, 1e9]]), np.zeros(1), np.ones(1)), BENT
    ),
    "two clusters": VegasGrid.through((SHARES + 50 * (SHARES > 0.5))[None], BENT),
    "normal": WHOLE_LINE.replace(normals=np.array([[3.0, 2.0]])),
}
CUBE = (np.arange(1000)[None] + 0.37) / 1000


def placed(grid, cube):
    points = cube.copy()
    return points, np.ldexp(grid.place(points), grid.exponent)


@pytest.mark.parametrize("name", GRIDS)
def test_the_jacobian_is_the_slope_of_the_map(name):
    step = 1e-8
    above, below = (placed(GRIDS[name], CUBE + sign * step)[0][0] for sign in (1, -1))
    np.testing.assert_allclose(placed(GRIDS[name], CUBE)[1], (above - below) / (2 * step), rtol=1e-5)


@pytest.mark.parametrize("name", GRIDS)
def test_the_map_leaves_no_gap_between_bins(name):
    edges = np.arange(1, PIECES)[None] / PIECES
    (before, slopes), (after, _) = placed(GRIDS[name], edges - 1e-12), placed(GRIDS[name], edges)
    assert (np.abs(after - before) <= 1e-11 * slopes + 1e-14 * np.abs(after)).all()


@pytest.mark.parametrize("name", GRIDS)
def test_jacobians_can_be_found_from_the_points(name):
    points = CUBE.copy()
    jacobians = GRIDS[name].place(points)
    GRIDS[name].add_densities(points, 3.0, densities := np.zeros(len(jacobians)))
    np.testing.assert_allclose(3 / densities, jacobians, rtol=1e-7)


@pytest.mark.parametrize("name", GRIDS)
def test_the_ends_of_the_cube_stay_strictly_inside_the_bounds(name):
    ((low, high),), jacobians = placed(GRIDS[name], np.array([[0, 1 - 2.0**-53]]))
    assert GRIDS[name].knots[0, 0] < low < high < GRIDS[name].knots[0, -1]
    assert np.isfinite(jacobians).all()


def test_points_thin_out_slowly_from_a_narrow_bin_into_a_wide_one():
    # A Cauchy tail would leave about half of the wide bin's points within a narrow bin's width of its edges.
    x, _ = placed(GRIDS["two clusters"], (BINS // 2 + CUBE) / BINS)
    assert np.mean(np.minimum(x - 0.5, 50.5 + 1 / BINS - x) < 1 / BINS) == pytest.approx(0.5, abs=0.05)


def test_a_lattice_has_one_point_in_every_slice_of_every_axis():
    cube = np.empty((100, 2048))
    fill_lattice(np.random.default_rng(1).random(100), cube)
    assert (np.sort(np.floor(cube * 2048)) == np.arange(2048)).all()
