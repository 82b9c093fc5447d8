import numpy as np
import pytest
from scipy import special

import mcstudio
from mcstudio.api import InputError
from mcstudio_plugins.samplers.sphere.rejection import Rejection, acceptance
from tests.plugins.sampling import (
    ALPHA,
    EXACT_SPHERES,
    NORMALS,
    PLAIN_NUMPY_PLUGIN,
    SIGMAS,
    SPHERES,
    UNIFORMS,
    cycling,
    sampler_over,
    uniform_p_value,
)


def looks_uniform(points):
    """The projection on any direction has a known beta distribution: try axes and oblique ones."""
    dimension = points.shape[1]
    oblique = np.random.default_rng(1).standard_normal((3, dimension))
    directions = [*np.eye(dimension)[[0, 1, dimension // 2, -1]], *(v / np.linalg.norm(v) for v in oblique)]
    shape = (dimension - 1) / 2
    shares = (special.betainc(shape, shape, ((points @ v + 1) / 2).clip(0, 1)) for v in directions)
    return all(uniform_p_value(share, 32) > ALPHA for share in shares)


@pytest.mark.parametrize(
    ("name", "dimension"),
    [(name, dimension) for name in EXACT_SPHERES for dimension in (2, 3, 4, 5, 10)]
    + [("gaussian", 200), ("spherical", 200), ("spherical-published", 2)],
)
def test_directions_are_uniform(name, dimension):
    assert looks_uniform(mcstudio.sampler(f"sphere/{name}", seed=1).draw(20_000, dimension))


def test_the_published_angles_crowd_the_poles():
    points = mcstudio.sampler("sphere/spherical-published", seed=1).draw(20_000, 3)
    assert not looks_uniform(points)
    # The square of a uniform angle's sine has variance 1/8.
    assert abs(np.mean(points[:, 2] ** 2) - 1 / 2) < SIGMAS * (1 / 8 / len(points)) ** 0.5


@pytest.mark.parametrize("source", [*UNIFORMS, "plain"])
def test_every_sampler_is_right_over_every_source(source, add_plugin):
    add_plugin("plain", PLAIN_NUMPY_PLUGIN)
    for name in SPHERES:
        points = mcstudio.sampler(f"sphere/{name}", seed=1, using={"uniform": source}).draw(5000, 4)
        assert looks_uniform(points) == (name in EXACT_SPHERES), name


@pytest.mark.parametrize("normal", NORMALS)
def test_gaussian_scales_the_chosen_normal_samplers_values(normal):
    values = mcstudio.sampler(f"normal/{normal}", seed=1).draw(150_000).reshape(-1, 3)
    points = mcstudio.sampler("sphere/gaussian", seed=1, using={"normal": normal}).draw(50_000, 3)
    np.testing.assert_allclose(points, values / np.linalg.norm(values, axis=1, keepdims=True), rtol=1e-14)


@pytest.mark.parametrize("dimension", [1, 3, 6])
def test_the_zero_vector_becomes_the_first_axis(dimension):
    points = sampler_over("sphere/gaussian", cycling([0.0])).draw(20, dimension)
    assert (points == np.eye(dimension)[0]).all()


@pytest.mark.parametrize("name", SPHERES)
def test_one_sampler_gives_unit_vectors_in_one_dimension_after_another(name):
    sampler = mcstudio.sampler(f"sphere/{name}", seed=1)
    for dimension in (2, 3, 12, 3) if name == "rejection" else (2, 3, 129, 1000, 20_000, 3):
        np.testing.assert_allclose(np.linalg.norm(sampler.draw(7, dimension), axis=1), 1, rtol=1e-13)


@pytest.mark.parametrize("name", SPHERES)
def test_one_dimension_gives_a_fair_sign_and_none_is_refused(name):
    sampler = mcstudio.sampler(f"sphere/{name}", seed=1)
    signs = sampler.draw(10_000, 1)
    assert set(signs.ravel()) == {-1, 1}
    assert abs(signs.mean()) < SIGMAS / len(signs) ** 0.5
    with pytest.raises(InputError, match="at least one dimension"):
        sampler.draw(5, 0)


def test_acceptance_is_the_balls_share_of_the_cube():
    assert [acceptance(d) for d in (1, 3, 10, 20)] == pytest.approx(
        [1, np.pi / 6, 2.49e-3, 2.46e-8], rel=1e-3
    )


@pytest.mark.parametrize(("count", "dimension"), [(1, 20), (1000, 20), (1, 5000), (100_000, 16)])
def test_hopeless_rejection_is_refused_and_names_another_sampler(count, dimension):
    for attempt in (Rejection.check_work, mcstudio.sampler("sphere/rejection").draw):
        with pytest.raises(InputError, match=f"{dimension} dimensions.*'gaussian'") as caught:
            attempt(count, dimension)
        assert caught.value.field == "samplers.sphere"


@pytest.mark.parametrize(("count", "dimension"), [(10**12, 3), (10**6, 10), (1000, 15)])
def test_rejection_accepts_work_that_is_merely_large(count, dimension):
    assert Rejection.check_work(count, dimension) is None
