import numpy as np
import pytest

from mcstudio.core.kernels import kernel
from mcstudio.stats.elementary import LARGEST_ANGLE, exp, log, log_normal, sincos_moderate, sincos_turns

RNG = np.random.default_rng(1)
EDGES = [0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**-1022, np.finfo(float).max]


@kernel
def tabulate(x, out):
    for i in range(len(x)):
        out[0, i], out[1, i], out[2, i] = exp(x[i]), log(x[i]), log_normal(x[i])
        out[3, i], out[4, i] = sincos_moderate(x[i])
        out[5, i], out[6, i] = sincos_turns(x[i])


def table(*parts):
    x = np.concatenate(parts)
    out = np.empty((7, len(x)))
    tabulate(x, out)
    return x, out


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def test_exp_over_its_whole_range():
    x, out = table(RNG.uniform(-760, 720, 200_000), RNG.normal(size=1000) * 1e-9, EDGES, [709.78, 709.79])
    np.testing.assert_allclose(out[0], np.exp(x), rtol=1e-15, atol=1e-323)


def test_log_over_its_whole_range():
    x, out = table(
        10 ** RNG.uniform(-323, 308, 200_000), 1 + RNG.normal(size=1000) * 1e-9, RNG.random(50_000), EDGES
    )
    np.testing.assert_allclose(out[1], np.log(x), rtol=1e-15)
    normal = (x >= 2.0**-1022) & (x < np.inf)
    np.testing.assert_allclose(out[2, normal], np.log(x[normal]), rtol=1e-15)


def test_sine_and_cosine_keep_their_digits_even_beside_their_zeros():
    zeros = np.arange(int(LARGEST_ANGLE / (np.pi / 2))) * (np.pi / 2)
    x, out = table(zeros, RNG.uniform(-1, 1, 200_000) * LARGEST_ANGLE, 10 ** RNG.uniform(-300, 1, 1000))
    np.testing.assert_allclose(out[3:5], [np.sin(x), np.cos(x)], rtol=1e-15)
    assert np.abs(out[3:5]).max() == 1


def test_turns():
    x, out = table(RNG.uniform(-1, 1, 100_000), [0, 0.25, 0.5])
    np.testing.assert_allclose(out[5:], [np.sin(2 * np.pi * x), np.cos(2 * np.pi * x)], rtol=0, atol=2e-15)
    assert out[5:, -3:].tolist() == [[0, 1, 0], [1, 0, -1]]
