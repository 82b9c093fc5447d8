import numpy as np
import pytest
from scipy import stats

import mcstudio
from mcstudio.api import InputError
from mcstudio_plugins.samplers.design.direction_numbers import BITS, MAX_DIMENSION, reversed_directions
from mcstudio_plugins.samplers.design.halton import primes

NAMES = ["random", "antithetic", "latin-hypercube", "sobol", "halton"]


def design(name):
    return mcstudio.sampler(f"design/{name}", seed=1)


def fills_every_cell_once(points, *sides):
    cells = np.ravel_multi_index((points * sides).astype(int).T, sides)
    return sorted(cells) == list(range(np.prod(sides)))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(0, 2), (1, 1), (7, 3), (300, 101)])
def test_shape_and_range(name, shape):
    points = design(name).draw(*shape)
    assert points.shape == shape and points.dtype == np.float64
    assert ((points >= 0) & (points < 1)).all()


@pytest.mark.parametrize("name", NAMES)
def test_each_point_is_uniform_over_randomisations(name):
    sampler = design(name)
    draws = np.array([sampler.draw(6, 3)[[0, 5]] for _ in range(2000)])

    def p_value(points):
        return stats.chisquare(np.histogramdd(points, 4, [(0, 1)] * 3)[0].ravel()).pvalue

    assert min(p_value(draws[:, 0]), p_value(draws[:, 1])) > 1e-4
    assert p_value(draws[:, 0] ** 1.3) < 1e-4


def test_antithetic_points_come_in_mirrored_pairs():
    points = design("antithetic").draw(100, 3)
    np.testing.assert_allclose(points[::2] + points[1::2], 1, rtol=1e-15)


def test_latin_hypercube_fills_every_slice():
    assert all(fills_every_cell_once(axis[:, None], 777) for axis in design("latin-hypercube").draw(777, 4).T)
    assert not fills_every_cell_once(design("random").draw(777, 1), 777)


def test_scrambled_sobol_points_are_still_a_net():
    points = design("sobol").draw(1024, 2)
    assert all(fills_every_cell_once(points, 1 << bits, 1024 >> bits) for bits in range(11))


def test_sobol_direction_numbers_match_scipy():
    directions = reversed_directions(2000)
    ours = sum((directions >> bit & 1) * 0.5 ** (bit + 1) for bit in range(BITS))
    # SciPy counts in Gray code, so its point number 2^(k + 1) - 1 is direction number k.
    expected = stats.qmc.Sobol(400, scramble=False, bits=BITS).random(1 << 13)[(2 << np.arange(13)) - 1]
    np.testing.assert_array_equal(ours[:400, :13].T, expected)
    # These come from the recurrences.
    for axes, number in ((6, 21), (2000, 16)):
        far = stats.qmc.Sobol(axes, scramble=False, bits=BITS).fast_forward((2 << number) - 1).random(1)
        np.testing.assert_array_equal(ours[:axes, number], far[0])


def test_only_the_first_process_asks_scipy_for_direction_numbers(monkeypatch):
    first = reversed_directions(5)
    monkeypatch.delattr(stats.qmc, "Sobol")
    assert np.array_equal(reversed_directions(50)[:5], first)


def test_sobol_goes_on_past_two_to_the_32():
    continue_at, first, later = design("sobol").sequence(2), np.empty((2, 256)), np.empty((2, 256))
    continue_at(0, first)
    continue_at(1 << 32, later)
    assert fills_every_cell_once(later.T, 16, 16)
    assert not np.isin(later, first).any()


def test_sobol_error_is_near_normal_and_falls_fast():
    sampler, runs = design("sobol"), 1000
    few, many = (np.array([np.exp(sampler.draw(n, 1)).mean() for _ in range(runs)]) for n in (16, 1024))
    assert few.std() / many.std() == pytest.approx(64**1.5, rel=4 / runs**0.5)
    assert abs(stats.kurtosis(many)) < 4 * (24 / runs) ** 0.5


def test_sobol_refuses_too_many_dimensions():
    with pytest.raises(InputError, match="latin-hypercube"):
        design("sobol").draw(1, MAX_DIMENSION + 1)


def test_halton_points_fill_the_cells_of_their_bases():
    assert fills_every_cell_once(design("halton").draw(8 * 9 * 5, 3), 8, 9, 5)
    assert [primes(count)[-1] for count in (1, 2, 6, 100, 1000)] == [2, 3, 13, 541, 7919]
