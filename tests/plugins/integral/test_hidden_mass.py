"""Integrals whose mass no scattered point would find."""

import math
from math import inf, pi, sqrt

import numpy as np
import pytest

import mcstudio
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.integral.mixture import Mixture, log_densities

ALL = [-inf, inf]
A, B = "(x^2 + y^2 + z^2)", "((x - 20)^2 + (y - 20)^2 + (z - 20)^2)"
TILTED = "((3*x + 4*y - 5e6)^2 + (4e3*x - 3e3*y)^2)"
BALLS = 8 * pi / 3
WELL = "exp(-5*(x^2 - 9)^2 - 20*(y - x)^2 - 20*(z - x)^2 - 20*(w - x)^2)"
HUMPS = "*".join(f"(exp(-{name}^2) + exp(-(({name} - 300)/0.1)^2))" for name in "abcdefgh")
NODES = np.linspace(-6, 6, 24_001)


def study(formula, variables, ends=ALL, design="sobol", **parameters):
    return {
        "estimator": "integral",
        "seed": 1,
        "stop": {"samples": 1 << 16},
        "samplers": {"design": design},
        "parameters": {"formula": formula, "bounds": dict.fromkeys(variables, ends), **parameters},
    }


def run(*arguments, **named):
    report = mcstudio.run(study(*arguments, **named), workers=1, history=False, plots=True)
    return report.estimates["integral"], report


FOUND = {
    "or": (f"{A} < 1 or {B} < 1", "xyz", [-50, 50], BALLS),
    "min": (f"min({A}, {B}) < 1", "xyz", ALL, BALLS),
    "product of margins": (f"(1 - {A})*({B} - 1) > 0", "xyz", ALL, BALLS),
    "complement": (f"1 - ({A} >= 1)*({B} >= 1)", "xyz", ALL, BALLS),
    "max with 0": (f"max(0, 1 - {A}, 1 - {B})", "xyz", ALL, 16 * pi / 15),
    "sum of discs": ("(x^2 + y^2 < 1) + ((x - 100)^2 + (y - 100)^2 < 1)", "xy", ALL, 2 * pi),
    "coupled wells": (
        WELL,
        "xyzw",
        ALL,
        np.trapezoid(np.exp(-5 * (NODES**2 - 9) ** 2), NODES) * (pi / 20) ** 1.5,
    ),
    "tilted ellipse": (f"{TILTED} < 1", "xy", ALL, pi / 25e3),
    "tilted peak": (f"exp(-{TILTED})", "xy", ALL, pi / 25e3),
    "multiplied out": ("exp(-(x^2 - 1.999999*x*y + y^2))", "xy", ALL, pi / sqrt(1 - 0.9999995**2)),
    "ellipse multiplied out": ("x^2 - 1.99*x*y + y^2 < 1", "xy", ALL, pi / sqrt(1 - 0.995**2)),
    "a ridge among other factors": (
        "exp(-x^2)*z^2*exp(1.9999*x*y - z^2)/exp(y^2)",
        "xyz",
        ALL,
        pi**1.5 / 2 / sqrt(1 - 0.99995**2),
    ),
    "more squares than variables": (
        "exp(-(x + 999*y - 1e6)^2 - (x + 1000*y - 1e6)^2 - (x + 1001*y - 1e6)^2)",
        "xy",
        ALL,
        pi / sqrt(6),
    ),
    "thin diagonal": ("abs(x - y) < 1e-7", "xy", [0, 1], 2e-7 - 1e-14),
    "thin ring": ("abs(hypot(x, y) - 1) < 1e-3", "xy", ALL, 4e-3 * pi),
    "radial tail": (f"(1 + {A})^-2", "xyz", ALL, pi**2),
    "256 humps": (HUMPS, "abcdefgh", ALL, (1.1 * sqrt(pi)) ** 8),
    "faint and narrow": ("exp(-x^2) + exp(-((x - 1)/1e-7)^2)", "x", ALL, (1 + 1e-7) * sqrt(pi)),
    "a thousand floats wide": ("abs(x - 1e6) < 1e-7", "x", ALL, 2e-7),
    "overflow": ("x^149*exp(-x)/gamma(150)", "x", [0, inf], 1),
    "a constant beyond floats": ("x^299*exp(-x)/gamma(300)", "x", [0, inf], 1),
    "pulse of two steps": ("1 + 1e9*((x > 0.3) - (x > 0.3 + 1e-9))", "x", [0, 1], 2),
    "pulse in two variables": (
        "1 + 1e8*((x > 0.3) - (x > 0.3001))*((y > 0.6) - (y > 0.6001))",
        "xy",
        [0, 1],
        2,
    ),
    "triangle of ramps": ("exp(-x) + max(x - 1, 0) - 2*max(x - 2, 0) + max(x - 3, 0)", "x", [0, inf], 2),
    "ramps on the whole line": (
        "exp(-x^2) + max(x - 1, 0) - 2*max(x - 2, 0) + max(x - 3, 0)",
        "x",
        ALL,
        1 + sqrt(pi),
    ),
    "a far triangle": (
        "exp(-x^2) + (abs(x - 9999) + abs(x - 10001) - 2*abs(x - 1e4))/2",
        "x",
        ALL,
        1 + sqrt(pi),
    ),
    "0/0 beside a peak": ("exp(-x)*sin(x)/x + exp(-(x - 50)^2)", "x", [0, inf], pi / 4 + sqrt(pi)),
    "poles that cancel": ("1/x - 1/(exp(x) - 1)", "x", [0, 1], -math.log(1 - 1 / math.e)),
    "cancellation at a bound": ("(exp(x) - 1 - x)/x^2", "x", [0, 1], 0.5996203229953587),
    "inner pole": ("1/sqrt(abs(x - 0.3))", "x", [0, 1], 2 * (sqrt(0.3) + sqrt(0.7))),
}


@pytest.mark.parametrize("design", ["sobol", pytest.param("random", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", FOUND)
def test_every_part_is_counted(name, design):
    formula, variables, ends, exact = FOUND[name]
    estimate, report = run(formula, variables, ends, design)
    assert estimate.trusted and not report.warnings
    # Two and a half half-widths are about five standard errors.
    assert abs(estimate.value - exact) <= 2.5 * estimate.half_width <= 0.1 * exact


@pytest.mark.parametrize("name", ["or", "tilted peak", "thin ring", "radial tail", "inner pole"])
def test_each_channel_knows_its_own_density(name):
    job = prepare(study(*FOUND[name][:3]))
    mixture = job.estimator.start(job.stream(0)).proposal
    assert isinstance(mixture, Mixture)
    for proposal in (mixture, *mixture.channels):
        points = np.random.default_rng(1).random((len(FOUND[name][1]), 500))
        logs = np.log(proposal.place(points)) + proposal.exponent * math.log(2)
        assert np.quantile(np.abs(log_densities(proposal, points) + logs), 0.98) < 1e-4


@pytest.mark.parametrize(
    ("formula", "ends", "place"),
    [
        ("exp(-x) + 1e-9/x", [0, inf], "x = 0"),
        ("exp(-x) + 1e-9/(1 + x)", [0, inf], "x = inf"),
        ("exp(-100*(x - 0.5)^2) + 1e-5/x", [0, 1], "x = 0"),
        ("log(1 + 1/x)", [1, inf], "x = inf"),
        ("log(x + 1) - log(x)", [1, inf], "x = inf"),
        ("sqrt(x^2 + 1) - x", [0, inf], "x = inf"),
        ("1 + 1e-9/abs(x - 0.3)", [0, 1], "x = 0.3"),
    ],
)
def test_a_weak_divergence_is_stated(formula, ends, place):
    estimate, report = run(formula, "x", ends)
    assert estimate.low is None and f"diverges at {place}." in report.warnings[0]


@pytest.mark.parametrize(
    ("formula", "variables", "ends", "region", "exact"),
    [
        ("abs(x)^-0.5", "x", [-0.7, 1], {}, 2 + 2 * sqrt(0.7)),
        ("1/sqrt(1 - x^2 - y^2)", "xy", [-1, 1], {"region": "x^2 + y^2 < 1"}, 2 * pi),
        ("1/(1 - cos(x)*cos(y)*cos(z))", "xyz", [-pi, pi], {}, 2 * math.gamma(0.25) ** 4),
    ],
)
def test_an_integrable_pole_is_allowed_for_without_alarm(formula, variables, ends, region, exact):
    estimate, report = run(formula, variables, ends, **region)
    assert estimate.trusted and not report.warnings
    assert abs(estimate.value - exact) < 2 * estimate.half_width < 0.1 * exact


def test_a_short_step_at_a_bound_raises_no_alarm():
    for seed in range(20):
        report = mcstudio.run({**study("x <= 0", "x", [-2, 50_000]), "seed": seed})
        assert not report.warnings and report.estimates["integral"].value == pytest.approx(2, abs=1e-3)


def test_what_the_bounds_cannot_rule_out_is_stated():
    estimate, report = run("exp(-x^2 - y^4 + 2*x*y^2 - y^2)", "xy")
    assert abs(estimate.value - pi) < 2.5 * estimate.half_width
    assert any("too loose to rule out" in note for note in report.notes)
    assert not any("too loose" in note for note in run("exp(-x^2 - y^2)", "xy")[1].notes)


def test_cancellation_counts_in_the_interval_and_is_named():
    estimate, report = run("(sqrt(299792458^2 + x^2) - 299792458)*299792458", "x", [0, 10])
    assert estimate.low <= 1000 / 6 <= estimate.high
    assert "subtracts nearly equal numbers" in report.warnings[0]


def test_a_factor_that_diverges_in_its_rounding_error_is_stated():
    estimate, report = run("log(1 + 1/x)*(exp(-y) + exp(-(y - 300)^2))", "xy", [1, inf])
    assert estimate.low is None and "diverges at x = inf." in report.warnings[0]


@pytest.mark.parametrize(
    ("formula", "ends", "exact"),
    [
        ("(hypot(x, y) - 10)^2 + z^2 < 0.01", [-11, 11], 0.2 * pi**2),
        (f"0.999^2 < {A} < 1", [-1, 1], 4 * pi / 3 * (1 - 0.999**3)),
        (f"exp(-1e4*(sqrt{A} - 1)^2)", ALL, 4 * pi**1.5 / 100 * (1 + 0.5e-4)),
    ],
)
def test_a_thin_ring_or_shell_is_one_part_that_boxes_follow(formula, ends, exact):
    estimate, report = run(formula, "xyz", ends)
    assert estimate.trusted
    assert abs(estimate.value - exact) < 2 * estimate.half_width
    (note,) = (each for each in report.notes if "channels" in each)
    assert int(note.split(" channels")[0].split()[-1]) < 10
