"""The false-alarm rate rests on each chance being honest: P(chance <= p) must not exceed p."""

import numpy as np
import pytest
import scipy

from mcstudio.lab import check_sampler, scalars, significance, spheres, uniformity
from mcstudio.lab.significance import Finding, judge
from mcstudio.plugin_host.registry import DEFAULT_SAMPLERS

TRIALS, COUNT, LEVEL = 400, 1024, 0.02


def of_uniforms(rng):
    values = rng.random(COUNT)
    found = [*uniformity.moments(values), *uniformity.fit(values), *uniformity.tails(values)]
    return [*found, *uniformity.serial(values, call=64), uniformity.repeats(values)]


def of_normals(rng):
    values = rng.standard_normal(COUNT)
    return [*scalars._moments(values), *scalars._tails(values)]


def of_a_sphere(rng):
    points = rng.standard_normal((COUNT, 3))
    cloud = spheres.Cloud(points / np.linalg.norm(points, axis=1, keepdims=True))
    return [*spheres._moments(cloud), *spheres._isotropy(cloud), *uniformity.fit(cloud.uniforms["z"])]


def understated(rng):
    return [significance.mean_finding("the mean", rng.random(COUNT).mean(), COUNT, 1 / 2, 1 / 48, 1 / 2)]


@pytest.mark.parametrize(
    ("find", "honest"), [(of_uniforms, True), (of_normals, True), (of_a_sphere, True), (understated, False)]
)
def test_chances_are_honest_at_the_smallest_sample(find, honest):
    rng = np.random.default_rng(1)
    chances = np.array([[finding.chance for finding in find(rng)] for _ in range(TRIALS)])
    most_alarms = int((chances <= LEVEL).sum(axis=0).max())
    surprise = scipy.special.bdtrc(most_alarms - 1, TRIALS, LEVEL) * chances.shape[1]
    assert (surprise > 1e-4) == honest


def test_a_verdict_shares_its_level_among_its_findings():
    unlucky, fine = Finding(significance.LEVEL / 2, "it is off."), Finding(0.5, "")
    assert judge("Test", [unlucky], "").explanation == "It is off."
    assert judge("Test", [unlucky, fine, fine], "").passed
    assert not judge("Test", [Finding(float("nan"), "it is undefined.")], "").passed


def test_a_32_bit_generator_may_repeat_but_one_value_may_not_pile_up():
    values = np.random.default_rng(1).integers(2**32, size=1 << 20) / 2**32
    assert len(np.unique(values)) < len(values)
    assert uniformity.repeats(values).chance > significance.LEVEL
    values[:20] = 0.25
    assert uniformity.repeats(values).chance < significance.LEVEL


@pytest.mark.slow
@pytest.mark.parametrize("kind", DEFAULT_SAMPLERS)
def test_no_seed_in_a_hundred_raises_a_false_alarm(kind):
    name = f"{kind}/{DEFAULT_SAMPLERS[kind]}"
    assert [seed for seed in range(100) if not check_sampler(name, seed=seed).passed] == []
