import math

import numpy as np
import pytest

from mcstudio.toolkit.growth import along_rays, growth_power, integral_beyond

SCALES = np.array([1e2, 1e4, 1e6])


def test_each_ray_gets_a_row():
    directions, distances = np.array([[1.0, 0], [0, -1]]), np.array([1.0, 2, 3])
    assert along_rays(sum, np.array([10.0, 20]), directions, distances).tolist() == [
        [31, 32, 33],
        [29, 28, 27],
    ]
    assert along_rays(sum, 10 * np.eye(2), 2 * directions, distances[:1]).tolist() == [[12], [8]]


@pytest.mark.parametrize("power", [-2.5, 0, 0.5])
def test_a_power_law_gives_its_power(power):
    assert growth_power(SCALES, np.log(7 * SCALES**power)) == pytest.approx(power, abs=1e-12)


def test_growth_that_flattens_is_not_steady():
    pole, narrow_peak = np.log(SCALES), -np.log(1 / SCALES + 1e-4)
    assert growth_power(SCALES, np.array([pole, narrow_peak]), steadiness=0.5) == pytest.approx([1, 0])


def test_what_vanishes_decays_faster_than_any_power():
    assert growth_power(SCALES, np.array([0, -np.inf, -np.inf])) == -np.inf


def test_the_integral_beyond_the_probes():
    # x^-1.5 has the mass x^-0.5 for each unit of log(x), and 1/x the mass 1.
    assert integral_beyond(1e8, SCALES, SCALES**-0.5) == pytest.approx(2e-4)
    assert integral_beyond(1e8, SCALES, np.ones(3)) == math.inf
    assert integral_beyond(1e8, SCALES, np.array([1.0, 0, 0])) == 0
