import json
import math
import random
import threading
import time

import numpy as np
import pytest
import scipy

from mcstudio import InputError, api
from mcstudio.api.samplers import KINDS
from mcstudio.lab import check, check_sampler, designs, scalars, spheres
from mcstudio.plugin_host import registry
from mcstudio.testing import assert_sampler_ok

BUILT_IN = [
    f"{kind}/{name}"
    for kind in KINDS
    for name in registry.current().names(kind)
    if not registry.current().sampler(kind, name).approximate
    and registry.current().owner(f"{kind}/{name}").source.built_in
]
DEFAULTS = {f"{kind}/{name}" for kind, name in registry.DEFAULT_SAMPLERS.items()}


def sampler(base, draw, **members):
    return type("Trial", (base,), {"name": "trial", "description": "On trial.", "draw": draw, **members})


def normal(change):
    return sampler(
        api.NormalSampler, lambda self, count: change(self.stream.generator.standard_normal(count))
    )


def unit(points):
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.fixture
def small(monkeypatch):
    """Gross faults show in a small sample."""
    monkeypatch.setattr(scalars, "VALUES", 1 << 18)
    monkeypatch.setattr(spheres, "POINTS", 1 << 13)
    monkeypatch.setattr(designs, "RANDOMISATIONS", 1 << 10)


def failures(trial, **options):
    report = check_sampler(trial, seconds=math.inf, **options)
    assert report.passed == (not report.failures)
    return {verdict.test: verdict.explanation for verdict in report.failures}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in DEFAULTS else pytest.mark.slow) for name in BUILT_IN]
)
def test_exact_built_ins_pass_with_plots_and_a_speed(name):
    report = assert_sampler_ok(name, seconds=math.inf)
    assert {"Moments", "Tails", "Goodness of fit", "Serial dependence", "Repeatability"} <= {
        verdict.test for verdict in report.verdicts
    }
    titles = {plot.title for plot in report.plots}
    assert {"Histogram", "Q-Q plot", "Lag plot"} <= titles
    assert ("Projection on x, z" in titles) == name.startswith("sphere/")
    steps, density = next(plot for plot in report.plots if plot.title == "Histogram").layers
    assert steps.heights @ np.diff(steps.edges) == pytest.approx(1)
    assert np.trapezoid(density.y, density.x) == pytest.approx(1, abs=0.01)
    assert report.nanoseconds > 0
    assert json.loads(json.dumps(report.to_json(), allow_nan=False))["passed"] is True


def test_clt_fails_on_its_shape_and_is_not_called_dependent():
    found = failures("normal/clt")
    assert set(found) == {"Moments", "Tails", "Goodness of fit"}
    assert "excess kurtosis is -0." in found["Moments"]


def test_uniform_angles_fail_and_the_verdict_says_why():
    found = failures("sphere/spherical-published")
    assert "crowd towards the poles" in found["Isotropy"]
    assert "instead of 0.3333" in found["Isotropy"]
    assert set(found) == {"Isotropy", "Moments", "Tails", "Goodness of fit"}


def autoregressive(values):
    return (values + 0.05 * np.roll(values, 1)) / math.hypot(1, 0.05) if len(values) > 1 else values


def mirrored(values):
    half = len(values) // 2
    values[len(values) - half :] = -values[:half]
    return values


@pytest.mark.parametrize(
    ("change", "test", "reason"),
    [
        (lambda z: 1.01 * z, "Moments", "standard deviation is 1.0"),
        (lambda z: np.clip(z, -4, 4), "Tails", "0 of 4,194,304 values lie beyond ±4"),
        (lambda z: np.repeat(z, 2)[: len(z)], "Repeated values", "repeat an earlier one"),
    ],
)
def test_subtly_wrong_normals_fail(change, test, reason):
    assert reason in failures(normal(change))[test]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (autoregressive, "correlation of values 1 apart"),
        (mirrored, "apart"),
        (lambda z: z - z.mean() if len(z) > 200 else z, "vary too little"),
    ],
)
def test_dependent_normals_fail(change, reason, small):
    assert reason in failures(normal(change))["Serial dependence"]


def test_randu_fails_on_its_triples(small):
    def draw(self, count):
        powers = np.cumprod(np.full(count, 65539, np.uint64))
        return (powers * (int(self.stream.generator.integers(2**30)) * 2 + 1) % 2**31) / 2**31

    assert "Triples" in failures(sampler(api.UniformSampler, draw))["Serial dependence"]


@pytest.mark.parametrize(
    ("make", "test", "reason"),
    [
        (lambda rng, shape: unit(rng.uniform(-1, 1, shape)), "Isotropy", "angles in the x-y plane"),
        (lambda rng, shape: unit(rng.standard_normal(shape)) * (1 + 1e-9), "Norms", "length 1.000000001"),
    ],
)
def test_wrong_spheres_fail(make, test, reason, small):
    trial = sampler(api.SphereSampler, lambda self, *shape: make(self.stream.generator, shape))
    assert reason in failures(trial)[test]


def test_a_sphere_sampler_may_refuse_dimensions(small):
    def check_work(count, dimension):
        if dimension != 3:
            raise InputError("It works in three dimensions only.")

    def draw(self, count, dimension):
        assert dimension == 3
        return unit(self.stream.generator.standard_normal((count, 3)))

    report = assert_sampler_ok(sampler(api.SphereSampler, draw, check_work=staticmethod(check_work)))
    assert any("Not tested in 2 dimensions" in note for note in report.notes)


def stratified(rng, count, dimension, offsets=None):
    strata = rng.permuted(np.tile(np.arange(count), (dimension, 1)), axis=1).T
    return (strata + (rng.random((count, dimension)) if offsets is None else offsets)) / count


@pytest.mark.parametrize(
    ("make", "members", "test"),
    [
        (stratified, {"independent": True}, "Goodness of fit"),
        (lambda rng, *shape: stratified(rng, *shape, offsets=0.5), {}, "Repeated values"),
        (lambda rng, count, dimension: rng.random((count, 1)).repeat(dimension, 1), {}, "Joint uniformity"),
    ],
)
def test_a_design_is_held_to_what_it_promises(make, members, test, small):
    trial = sampler(api.DesignSampler, lambda self, *shape: make(self.stream.generator, *shape), **members)
    assert test in failures(trial)


def test_a_sequence_must_continue_where_it_is_asked_to(small):
    def sequence(self, dimension):
        shift = self.stream.generator.random((dimension, 1))

        def from_the_beginning(start, out):
            out[:] = (shift + np.arange(out.shape[1]) * 0.618) % 1

        return from_the_beginning

    def draw(self, count, dimension):
        return self.stream.generator.random((count, dimension))

    trial = sampler(api.DesignSampler, draw, is_sequence=True, sequence=sequence)
    assert set(failures(trial)) == {"Continuation"}


def reseeding_numpy(self, count):
    np.random.seed(self.stream.generator.integers(2**32))  # noqa: NPY002
    return np.random.random(count)  # noqa: NPY002


def fixed_seed(self, count):
    return vars(self).setdefault("rng", np.random.default_rng(42)).random(count)


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda self, count: np.random.random(count), "global state of numpy.random"),  # noqa: NPY002
        (reseeding_numpy, "global state of numpy.random"),
        (lambda self, count: [random.random() for _ in range(count)], "global state of random"),
        (lambda self, count: np.random.default_rng().random(count), "same seed gave different"),
        (fixed_seed, "Different seeds gave the same"),
        (lambda self, count: np.random.default_rng(self.stream.seed).random(count), "second call"),
    ],
)
def test_randomness_from_elsewhere_is_named(draw, reason, small):
    assert reason in failures(sampler(api.UniformSampler, draw))["Repeatability"]


def late_nan(values):
    values[values > 4] = np.nan
    return values


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda z: 1 / 0, "normal/trial raised ZeroDivisionError"),
        (lambda z: exit(3), "raised SystemExit"),
        (lambda z: z[: len(z) // 2 * 2], "shape (0,) when asked for (1,)"),
        (lambda z: None, "array of real numbers"),
        (late_nan, "returned NaN"),
        (lambda z, kept=np.empty(1 << 16): np.add(z, 0, out=kept[: len(z)]), "same memory"),  # noqa: B008
    ],
)
def test_a_broken_sampler_is_a_failed_verdict(change, reason):
    assert reason in failures(normal(change))["Output"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [(lambda u: u, "exactly 0"), (lambda u: u / 2 + 2.0**-54 + u / 2, "its largest value")],
)
def test_extreme_uniform_values_are_tried(make, reason, small):
    trial = sampler(api.NormalSampler, lambda self, n: scipy.special.ndtri(make(self.stream.uniform.draw(n))))
    assert reason in failures(trial)["Extreme inputs"]


def test_a_slow_sampler_gets_fewer_draws_and_is_told_so():
    def draw(self, count):
        time.sleep(count * 1e-5)
        return self.stream.generator.random(count)

    report = assert_sampler_ok(sampler(api.UniformSampler, draw), seconds=0.5)
    assert report.values < 100_000
    assert f"{report.values:,} values instead of" in report.notes[0]


@pytest.fixture
def hanging():
    entered, released = threading.Event(), threading.Event()
    yield sampler(api.UniformSampler, lambda self, count: (entered.set(), released.wait())), entered
    released.set()


def test_a_hanging_sampler_fails(hanging, monkeypatch):
    monkeypatch.setattr(check, "HANG_SECONDS", 0.1)
    assert "had not returned" in failures(hanging[0])["Output"]


def test_cancelling_gives_no_verdict_even_during_a_hang(hanging):
    trial, entered = hanging
    report = check_sampler(trial, cancelled=entered)
    assert (report.stopped, report.passed, report.verdicts) == (True, False, ())


def test_the_seed_fixes_the_report_and_progress_rises_to_one(small):
    seen = []
    first, again, other = (
        check_sampler("sphere/spherical-published", seed=seed, seconds=math.inf, progress=seen.append)
        for seed in (5, 5, 6)
    )
    assert first.verdicts == again.verdicts != other.verdicts
    once = seen[: seen.index(1.0) + 1]
    assert once == sorted(once)


def test_parameters_reach_the_sampler_and_the_helper_explains_a_failure(small):
    class Top(api.Parameters):
        top: float = api.parameter(1.0, help="The upper end.", le=1)

    def draw(self, count):
        return self.stream.generator.random(count) * self.parameters.top

    trial = sampler(api.UniformSampler, draw, Parameters=Top)
    with pytest.raises(AssertionError, match=r"Moments: The mean is 0\.2"):
        assert_sampler_ok(trial, parameters={"top": 0.5})
    with pytest.raises(InputError, match="top"):
        check_sampler(trial, parameters={"top": 2})


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("normal/zigurat", {}, "Did you mean 'ziggurat'"),
        ("norml/clt", {}, "Did you mean 'normal'"),
        ("nothing", {}, "KIND/NAME"),
        ("clt", {"seed": -1}, "seed"),
        ("clt", {"seconds": 0}, "seconds"),
        ("clt", {"using": {"uniform": "dice"}}, "dice"),
        (dict, {}, "not a subclass"),
    ],
)
def test_bad_arguments_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        check_sampler(name, **options)
