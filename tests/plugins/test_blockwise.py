"""What every normal and sphere sampler promises, whatever its source."""

import threading

import numpy as np
import pytest

import mcstudio
from mcstudio.api import RunError, Stream
from mcstudio.core.errors import Cancelled
from mcstudio.study.job import choose_samplers
from tests.plugins.sampling import LARGEST_UNIFORM, NORMALS, SPHERES, cycling, sampler_over

CASES = [(f"normal/{name}", ()) for name in NORMALS]
CASES += [(f"sphere/{name}", (dimension,)) for name in SPHERES for dimension in (1, 3, 7)]
every_sampler = pytest.mark.parametrize(("name", "dimension"), CASES, ids=str)


@every_sampler
@pytest.mark.parametrize("source", ["sfc64", "pcg64"])
def test_split_draws_equal_one_draw(name, dimension, source):
    counts = [0, 1, 2, 125, 0, 1024, 3, 20_000, 1]
    split, whole = (mcstudio.sampler(name, seed=1, using={"uniform": source}) for _ in range(2))
    pieces = [split.draw(count, *dimension) for count in counts]
    assert [piece.shape for piece in pieces] == [(count, *dimension) for count in counts]
    assert np.array_equal(np.concatenate(pieces), whole.draw(sum(counts), *dimension))


@every_sampler
def test_the_fused_path_equals_the_one_for_other_sources(name, dimension):
    supplied = sampler_over(name, mcstudio.sampler("uniform/sfc64", seed=1).draw)
    fused = mcstudio.sampler(name, seed=1)
    assert np.array_equal(supplied.draw(70_000, *dimension), fused.draw(70_000, *dimension))


@every_sampler
def test_fill_writes_all_of_its_array_and_nothing_else(name, dimension):
    sampler = mcstudio.sampler(name, seed=1)
    for count in (1, 127, 511, 512, 513, 1023, 1024, 1025, 5000):
        padded = np.full((count + 2000, *dimension), np.nan)
        sampler.fill(padded[1000:-1000])
        assert np.isfinite(padded[1000:-1000]).all()
        assert np.isnan(padded[:1000]).all() and np.isnan(padded[-1000:]).all()


@every_sampler
def test_values_stay_finite_at_the_ends_and_seams_of_the_uniform_range(name, dimension):
    awkward = [0.0, LARGEST_UNIFORM, 0.5, 0.25, 0.75, 1 / 3, 2 / 3, 2.0**-53, 5e-324, 1 - 2.0**-12]
    rng = np.random.default_rng(1)
    values = sampler_over(name, lambda count: rng.choice(awkward, count)).draw(5000, *dimension)
    assert np.isfinite(values).all()
    if dimension:
        np.testing.assert_allclose(np.linalg.norm(values, axis=1), 1, rtol=1e-14)


@pytest.mark.parametrize("stuck_at", [0.0, LARGEST_UNIFORM])
@pytest.mark.parametrize("name", NORMALS)
def test_normals_stay_finite_when_the_source_is_stuck_at_an_end(name, stuck_at):
    assert np.abs(sampler_over(f"normal/{name}", cycling([stuck_at])).draw(100)).max() < 9


def test_a_source_whose_every_value_is_rejected_fails_rather_than_hangs():
    with pytest.raises(RunError, match="uniform/given"):
        sampler_over("sphere/rejection", cycling([0.0])).draw(1, 3)


@pytest.mark.parametrize("source", ["sfc64", "pcg64"])
def test_a_long_draw_answers_a_stop(source):
    stop = threading.Event()
    stop.set()
    stream = Stream(choose_samplers({"uniform": source, "sphere": "rejection"}, {}), 1, cancelled=stop)
    points = np.full((5000, 17), np.nan)
    with pytest.raises(Cancelled):
        stream.sphere.fill(points)
    assert np.isnan(points[100:]).all()


def test_only_the_approximate_samplers_are_labelled_so():
    labelled = {name for name, _ in CASES if mcstudio.sampler(name).approximate}
    assert labelled == {"normal/clt", "sphere/spherical-published"}
