from statistics import NormalDist

import numpy as np
import pytest

from mcstudio.core.cumulative import Cumulative
from mcstudio.core.plots import Curve
from mcstudio.core.ticks import parsed


def normal(points, mean=50, sd=0.3):
    chances = np.arange(1, points) / points
    return Cumulative(Curve(np.array(list(map(NormalDist(mean, sd).inv_cdf, chances))), chances))


DIE = Cumulative(Curve(np.repeat(np.arange(1, 7), 2), np.repeat(np.arange(7) / 6, 2)[1:-1]))


def test_a_chance_has_no_more_digits_than_the_curve():
    assert normal(1000).at_value(50.3)[1:4] == ("=", "84.1%", "15.9%")
    assert normal(100).at_value(50.3)[1:4] == ("=", "84%", "16%")
    assert normal(100_000).at_value(50.9)[1:4] == ("=", "99.87%", "0.13%")


def test_a_tail_beyond_the_curve_is_only_bounded():
    assert normal(1000).at_value(52)[1:4] == (">", "99.9%", "< 0.1%")
    assert normal(1000).at_value(0)[1:4] == ("<", "0.1%", "> 99.9%")
    assert normal(1000).at_chance(0.999999)[:4] == (pytest.approx(50.927, abs=0.005), "=", "99.90%", "0.10%")
    to_the_largest = Cumulative(Curve(np.array([0, 1, 2, 9]), np.array([0, 0.001, 0.999, 1])))
    assert to_the_largest.at_value(8.99)[1:4] == (">", "99.9%", "< 0.1%")
    assert to_the_largest.at_value(10)[1:4] == ("≈", "100%", "none seen")


def test_a_percentile_has_the_digits_of_the_spread():
    assert normal(1000).at_chance(0.975)[:4] == (50.588, "=", "97.5%", "2.5%")
    assert normal(1000, 50000838, 0.05).at_chance(0.975).value == 50000838.098


def test_jumps_count_at_their_own_value():
    assert [DIE.at_value(value).below for value in (0.5, 1, 2.999, 3, 3.5)] == [
        "0%",
        "16.7%",
        "33.3%",
        "50.0%",
        "50.0%",
    ]
    assert [DIE.at_chance(chance).value for chance in (0, 0.5, 0.51, 1)] == [1, 3, 4, 6]
    assert DIE.at_chance(0.6).below == "66.7%"
    assert (DIE.near(3.4, 0.01), DIE.beside(3, 0.05), DIE.beside(3, -0.05), DIE.beside(6, 1)) == (3, 4, 2, 6)


def test_a_constant_can_be_read():
    assert Cumulative(Curve(np.array([2.0, 2.0]), np.array([0.0, 1.0]))).at_chance(0.95).value == 2


def test_what_is_shown_can_be_typed():
    assert list(map(parsed, ("16,500,000", "16.5 M", "−3×10⁻¹²", "2e6"))) == [16.5e6, 16.5e6, -3e-12, 2e6]
    for text in ("50,3", "0,500", "nan", "", "l"):
        with pytest.raises(ValueError, match=r"float|nan"):
            parsed(text)


def test_a_jump_at_a_long_number_is_read_at_a_short_one():
    values = [0.1 + 0.2, 1 / 3, 0.33334123456789, 2.718281828459045]
    few = Cumulative(Curve(np.repeat(values, 2), np.repeat(np.arange(5) / 4, 2)[1:-1]))
    stops = [few.at_chance(chance).value for chance in (0.2, 0.4, 0.7, 0.9)]
    assert stops == [0.3, 0.333334, 0.33335, 2.71829]
    assert [few.at_value(stop).below for stop in stops] == ["25.0%", "50.0%", "75.0%", "100%"]
    assert [few.beside(stop, 0.01) for stop in stops[:-1]] == stops[1:]
    assert [few.beside(stop, -0.01) for stop in stops[1:]] == stops[:-1]
