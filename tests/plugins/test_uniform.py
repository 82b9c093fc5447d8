import numpy as np
import pytest
from scipy import stats

import mcstudio
from mcstudio.api import Stream
from mcstudio.study.job import choose_samplers
from mcstudio.toolkit.sfc64 import DRAWN, LANES, can_fuse
from mcstudio_plugins.samplers.uniform.sfc64 import Sfc64
from tests.plugins.sampling import ALPHA, SIGMAS, UNIFORMS, uniform_p_value


def batch_source(seed, *key):
    return Stream(choose_samplers({}, {}), seed, key).uniform


def states(source):
    """Each lane as NumPy holds an SFC64 state: a, b, c and the counter."""
    counters = (int(source.sfc64_state[DRAWN]) + LANES - 1 - np.arange(LANES)) // LANES + 1
    return np.vstack([source.sfc64_state[:DRAWN].reshape(3, LANES), counters.astype(np.uint64)]).T


@pytest.mark.parametrize("pieces", [[300 * LANES], [1, 126, 2, 511, 1024, 0, 300 * LANES - 1664]])
def test_each_lane_is_numpys_sfc64_bit_for_bit(pieces):
    source = batch_source(1)
    before = states(source)
    values = np.concatenate([source.draw(count) for count in pieces])
    for lane, (first, last) in enumerate(zip(before, states(source), strict=True)):
        bits = np.random.SFC64()
        bits.state = {**bits.state, "state": {"state": first.copy()}}
        assert np.array_equal(values[lane::LANES], np.random.Generator(bits).random(300))
        assert np.array_equal(last, bits.state["state"]["state"])


def test_no_two_lanes_of_any_seed_or_batch_share_a_word():
    words = [batch_source(seed, 0, batch).sfc64_state[:DRAWN] for seed in range(20) for batch in range(20)]
    assert len(np.unique(words)) == np.size(words)


def largest_correlation(series):
    """In units of what chance allows among so many pairs."""
    correlations = np.corrcoef(series)[np.triu_indices(len(series), 1)]
    return np.abs(correlations).max() * series.shape[1] ** 0.5 / stats.norm.isf(ALPHA / 2 / len(correlations))


def test_lanes_are_uncorrelated_from_their_very_first_values():
    assert largest_correlation(np.array([batch_source(1, 0, i).draw(LANES) for i in range(4000)]).T) < 1
    assert largest_correlation(batch_source(1).draw(4000 * LANES).reshape(-1, LANES).T) < 1


def test_neighbouring_batches_and_seeds_are_uncorrelated():
    series = np.array([batch_source(seed, 0, batch).draw(4000) for seed in range(12) for batch in range(12)])
    assert largest_correlation(series) < 1


def test_the_correlation_check_catches_two_lanes_seeded_alike():
    source = batch_source(1)
    source.sfc64_state[5:DRAWN:LANES] = source.sfc64_state[0:DRAWN:LANES]
    assert largest_correlation(source.draw(4000 * LANES).reshape(-1, LANES).T) > 1


@pytest.mark.parametrize("position", [0, 1, 2, 3])
def test_every_word_of_the_seed_flips_half_the_state(position):
    class Seeded:
        def __init__(self, pool):
            self.seed, self.pool = self, pool

    pools = np.zeros((2, 4), np.uint32)
    pools[1, position] = 1
    first, second = (Sfc64(Seeded(pool), None).sfc64_state[:DRAWN] for pool in pools)
    bits = 64 * DRAWN
    assert abs(np.bitwise_count(first ^ second).sum() - bits / 2) < SIGMAS * bits**0.5 / 2


@pytest.mark.parametrize("name", UNIFORMS)
def test_values_are_uniform_in_the_half_open_interval(name):
    values = mcstudio.sampler(f"uniform/{name}", seed=1).draw(500_000)
    assert values.dtype == np.float64
    assert 0 <= values.min() <= values.max() < 1
    assert uniform_p_value(values) > ALPHA
    assert uniform_p_value(values**1.03) < ALPHA


@pytest.mark.parametrize(
    ("name", "bits"),
    [("pcg64", np.random.PCG64), ("mt19937", np.random.MT19937), ("philox", np.random.Philox)],
)
def test_numpy_sources_are_the_generators_that_they_name(name, bits):
    source = mcstudio.sampler(f"uniform/{name}", seed=7)
    values = np.concatenate([source.draw(3), source.draw(97)])
    assert np.array_equal(values, np.random.Generator(bits(7)).random(100))


def test_kernels_do_not_bypass_a_subclass_of_sfc64():
    class Changed(Sfc64):
        pass

    assert can_fuse(type(batch_source(1)))
    assert not can_fuse(Changed)
