import math

import numpy as np
import pytest

from mcstudio.api import Batch, DesignSampler, Parameters, Stream
from mcstudio.api.stream import SamplerChoice
from mcstudio.plugin_host.guard import guarded
from mcstudio.stats import designs, intervals
from mcstudio.stats.moments import Moments
from mcstudio.study.job import choose_samplers

NAMES = ["random", "antithetic", "latin-hypercube", "sobol", "halton"]


class Clumps(DesignSampler):
    """A third party's design with only `draw`, whose points are uniform but far from independent."""

    name = description = "clumps"

    def draw(self, count, dimension):
        centre = self.stream.uniform.draw(dimension)
        return (centre + self.stream.uniform.draw(count * dimension).reshape(count, -1) / 10) % 1


def replicates_of(choices, seed, count, dimension=2, largest=1024, block_size=24):
    """Each replicate's points, drawn as the engine would."""
    design = choices["design"].sampler
    schedule, done = designs.schedule_for(design, largest), 0
    parts = [[] for _ in range(designs.replicates(design))]
    while done < schedule.round_up(count):
        size = min(schedule.size(done), schedule.round_up(count) - done)
        batch = Batch(size, done, Stream(choices, seed, (0, done)), Stream(choices, seed, (1,)))
        for replicate, points in designs.blocks(batch, dimension, block_size):
            assert points.shape[0] == dimension and points.shape[1] <= block_size
            parts[replicate].append(points)
        done += size
    return np.array([np.hstack(part) for part in parts])


def named(name):
    return choose_samplers({"design": name}, {})


@pytest.mark.parametrize("name", NAMES)
def test_replicates_are_equal_distinct_and_reproducible(name):
    points = replicates_of(named(name), 1, 3000)
    assert 3000 <= points[:, 0].size <= 4096
    assert len(np.unique(points)) == points.size
    np.testing.assert_array_equal(points, replicates_of(named(name), 1, 3000))


@pytest.mark.parametrize("name", ["sobol", "halton"])
def test_sequences_go_on_across_batches_and_blocks(name):
    in_pieces = replicates_of(named(name), 1, 16 * 1024)
    np.testing.assert_array_equal(in_pieces, replicates_of(named(name), 1, 16 * 1024, 2, 1 << 20, 1024))
    for replicate in in_pieces:
        assert sorted((replicate[0] * 1024).astype(int)) == list(range(1024))


def test_a_design_with_only_draw_gets_a_valid_interval():
    choices, runs = {**named("random"), "design": SamplerChoice(guarded(Clumps), Parameters())}, 200
    values = [replicates_of(choices, seed, 512, 1)[:, 0] for seed in range(runs)]
    valid = [intervals.replicate_estimate("x", each.mean(axis=1)) for each in values]
    as_if_independent = [intervals.mean_estimate("x", Moments.of(each.ravel())) for each in values]
    least = 0.95 - 4 * math.sqrt(0.95 * 0.05 / runs)
    assert np.mean([e.low <= 0.5 <= e.high for e in valid]) > least
    assert np.mean([e.low <= 0.5 <= e.high for e in as_if_independent]) < least
