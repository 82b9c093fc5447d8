import math

import numpy as np
import pytest
from scipy.integrate import quad

import mcstudio
from benchmarks.calibration.__main__ import coverage
from benchmarks.calibration.queue_root import POISSON, queue
from mcstudio.api import InputError
from mcstudio.stats.intervals import proportion_estimate
from mcstudio_plugins.estimators.queue_root import findings


def run(gaps, rate, stop=None, plots=False, **more):
    parameters = {"interarrival": gaps, "service_rate": rate, **more}
    study = {
        "estimator": "queue-root",
        "seed": 1,
        "stop": stop or {"samples": 200_000},
        "parameters": parameters,
    }
    return mcstudio.run(study, workers=1, plots=plots)


@pytest.mark.parametrize("method", ["waiting", "time-average"])
@pytest.mark.parametrize(
    ("gaps", "rate", "sigma", "rho"),
    [
        ("exponential(rate=1)", 2, 0.5, 0.5),
        ("constant(1)", 2, 0.2031879, 0.5),
        ("constant(1e-30)", 2e30, 0.2031879, 0.5),
        # Erlang gaps: sigma (3 - 2 sigma)^2 = 1.
        ("gamma(shape=2, scale=1)", 2, 1 - math.sqrt(3) / 2, 0.25),
    ],
)
def test_known_roots(gaps, rate, sigma, rho, method):
    report = run(gaps, rate, method=method)
    assert report.samples == 200_000
    assert not report.warnings
    for name, truth in (("sigma", sigma), ("mean_customers", rho / (1 - sigma))):
        estimate = report.estimates[name]
        assert abs(estimate.value - truth) < 4 * estimate.stderr < 0.05
        assert estimate.reference == pytest.approx(truth, rel=1e-6)


@pytest.mark.parametrize(
    ("gaps", "transform"),
    [
        ("poisson(1)", lambda s: math.exp(math.expm1(-s))),
        ([0.0, 0.5, 2.5], lambda s: (1 + math.exp(-s / 2) + math.exp(-2.5 * s)) / 3),
        ("triangular(0, 1, 2)", lambda s: (math.expm1(-s) / s) ** 2),
        (
            "lognormal(log_mean=0, log_sd=1)",
            lambda s: quad(lambda z: math.exp(-s * math.exp(z) - z * z / 2), -9, 9)[0] / math.sqrt(math.tau),
        ),
    ],
)
def test_reference_solves_the_equation(gaps, transform):
    sigma = run(gaps, 1.5).estimates["sigma"]
    assert sigma.reference == pytest.approx(transform(1.5 * (1 - sigma.reference)), rel=1e-6)
    assert abs(sigma.value - sigma.reference) < 4 * sigma.stderr


def test_heavy_traffic():
    length = run(POISSON, 1 / 0.99, {"samples": 10**7}).estimates["mean_customers"]
    assert length.reference == pytest.approx(99, rel=1e-8)
    assert abs(length.value - 99) < 4 * length.stderr < 25
    assert run(POISSON, 1 / 0.99, {"samples": 3000}).warnings


def test_when_nobody_waits_there_is_only_an_upper_bound():
    report = run("constant(1)", 100, {"samples": 100_000, "tolerance": 0.01})
    sigma = report.estimates["sigma"]
    assert (report.samples, sigma.value, sigma.low, sigma.trusted) == (100_000, 0, 0, False)
    assert sigma.reference == pytest.approx(math.exp(-100), rel=1e-9, abs=0)
    assert 0 < sigma.high < 1e-4
    assert "upper bound" in report.warnings[-1]


@pytest.mark.parametrize(
    ("gaps", "rate", "message"),
    [
        ("constant(1)", 1, "unstable"),
        (POISSON, 0.5, "rho = 2 "),
        (POISSON, 1.000001, "too long"),
        ("normal(10, 1)", 1, "cannot be negative"),
        ("constant(0)", 1, "above 0"),
        (POISSON, 0, "greater than 0"),
    ],
)
def test_refusals(gaps, rate, message):
    with pytest.raises(InputError, match=message):
        run(gaps, rate)


def test_intervals_hold_the_truth_only_because_they_use_cycles(monkeypatch):
    problem, seeds = queue("", POISSON, 1.25, {"samples": 20_000}), 150
    least = 0.95 * seeds - 4 * math.sqrt(0.95 * 0.05 * seeds)
    assert coverage(problem, seeds)["sigma"].held > least

    def as_if_customers_were_independent(moments):
        waits = round(moments.mean[0] * moments.count)
        return proportion_estimate("sigma", waits, waits + moments.count), ""

    monkeypatch.setattr(findings, "_share_who_wait", as_if_customers_were_independent)
    assert coverage(problem, seeds)["sigma"].held < least


@pytest.mark.parametrize("method", ["waiting", "time-average"])
@pytest.mark.parametrize("samples", [1, 5000])
def test_the_plotted_queue_moves_one_customer_at_a_time(samples, method):
    path = run(POISSON, 1.25, {"samples": samples}, plots=True, method=method).plots[0].layers[0]
    assert (path.heights[0], path.heights.min()) == (1, 0)
    assert set(np.abs(np.diff(path.heights))) == {1}
