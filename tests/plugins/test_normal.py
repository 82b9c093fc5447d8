import numpy as np
import pytest
from scipy import special, stats

import mcstudio
from mcstudio_plugins.samplers.normal import ziggurat
from mcstudio_plugins.samplers.normal.butcher import TRIALS
from tests.plugins.sampling import (
    ALPHA,
    EXACT_NORMALS,
    LARGEST_UNIFORM,
    PLAIN_NUMPY_PLUGIN,
    SIGMAS,
    UNIFORMS,
    cycling,
    sampler_over,
    uniform_p_value,
)


def transformed(name, uniforms):
    return sampler_over(f"normal/{name}", cycling(uniforms)).draw(len(uniforms))


@pytest.mark.parametrize("source", [*UNIFORMS, "plain"])
def test_every_sampler_is_right_over_every_source(source, add_plugin):
    add_plugin("plain", PLAIN_NUMPY_PLUGIN)
    for name in (*EXACT_NORMALS, "clt"):
        values = mcstudio.sampler(f"normal/{name}", seed=1, using={"uniform": source}).draw(200_000)
        assert (
            uniform_p_value(
                stats.irwinhall(12, -6).cdf(values[:2000]) if name == "clt" else special.ndtr(values), 64
            )
            > ALPHA
        ), name
        assert abs(values.var() - 1) < SIGMAS * (2 / len(values)) ** 0.5, name


@pytest.mark.parametrize("name", [*EXACT_NORMALS, "clt"])
def test_only_clt_shows_a_wrong_shape(name):
    values = mcstudio.sampler(f"normal/{name}", seed=1).draw(3_000_000)
    excess = -0.1 if name == "clt" else 0
    assert (
        abs(np.mean((values**2) ** 2) / values.var() ** 2 - 3 - excess) < SIGMAS * (24 / len(values)) ** 0.5
    )
    assert (uniform_p_value(special.ndtr(values)) > ALPHA) == (name != "clt")


def test_clt_reaches_six_and_no_further():
    assert transformed("clt", [0.0]) == -6
    assert transformed("clt", [LARGEST_UNIFORM]) == pytest.approx(6, abs=1e-14)


def whole_range():
    tiny = np.geomspace(2.0**-53, 0.5, 100_000)
    return np.concatenate([tiny, 1 - tiny, 0.5 - tiny[:-1], np.random.default_rng(1).random(100_001)])


def test_inverse_matches_scipy_over_the_whole_range():
    uniforms = whole_range()
    np.testing.assert_allclose(transformed("inverse", uniforms), special.ndtri(uniforms), rtol=1e-14)


def test_box_muller_matches_numpy_over_the_whole_range():
    uniforms = np.random.default_rng(1).permutation(whole_range())
    radius, angle = np.sqrt(-2 * np.log(1 - uniforms[::2])), 2 * np.pi * uniforms[1::2]
    exact = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None]
    errors = np.abs(transformed("box-muller", uniforms).reshape(-1, 2) - exact)
    assert (errors <= 1e-14 * radius[:, None]).all()


@pytest.mark.parametrize(("name", "rate"), [("butcher-1", 0.7602), ("butcher-2", 0.8355)])
def test_butcher_accepts_at_its_known_rate(name, rate):
    rng, asked, count = np.random.default_rng(1), [], 1_000_000

    def draw(size):
        asked.append(size)
        return rng.random(size)

    sampler_over(f"normal/{name}", draw).draw(count)
    trials = sum(asked) / 2
    # The last block's values are not all used.
    assert abs(count / trials - rate) < SIGMAS * (rate * (1 - rate) / trials) ** 0.5 + TRIALS / trials


def test_the_ziggurats_rectangles_are_equal_shares_under_the_bell():
    widths, table, _, count = ziggurat.layers()
    heights, edges = table[: count + 1, ziggurat.HEIGHT], widths[:count].astype(float) / 2
    np.testing.assert_allclose(edges * np.diff(heights), ziggurat.AREA / ziggurat.SLOTS, rtol=1e-11)
    assert (heights[1:] <= np.exp(-(edges**2) / 2) + 1e-13).all()


def test_the_ziggurats_rare_values_make_up_exactly_what_the_rectangles_lack():
    widths, _, _, count = ziggurat.layers()
    edges, slots = widths[:count].astype(float) / 2, ziggurat.SLOTS
    middle, reach = (count + slots - 1) / 2 / slots, (slots - count) / 2 / slots
    offsets = np.concatenate([np.geomspace(2.0**-53, reach / 2, 300), np.linspace(0, reach, 1700)[1:-1]])
    uniforms = np.concatenate([middle + offsets, middle - offsets])
    values, wanted = transformed("ziggurat", uniforms), np.abs(uniforms - middle)
    assert np.array_equal(values > 0, uniforms > middle)
    covered = [np.maximum(1 - abs(value) / edges, 0).sum() / 2 / slots for value in values]
    errors = np.abs(special.ndtr(-np.abs(values)) - covered - wanted)
    assert (errors <= np.minimum(1e-13, 1e-6 * wanted)).all()


def test_the_ziggurat_is_unbiased_over_a_source_of_few_bits():
    every_value = np.arange(1, 2**20) / 2**20
    values = transformed("ziggurat", every_value)
    assert abs(values.mean()) < 1e-4
    assert abs(values.var() - 1) < 1e-3
