import math
import re
import tomllib
from importlib.resources import files
from math import inf, pi, sqrt

import numpy as np
import pytest

import mcstudio
from benchmarks import integrals
from benchmarks.calibration.__main__ import coverage
from benchmarks.calibration.integral import PROBLEMS
from mcstudio.api import InputError, RunError
from mcstudio.engine.batches import BatchSpec, draw
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.plugin_host import registry
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.integral.channels import Channels
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand

UNIT, LINE = {"x": [0, 1]}, {"x": [-inf, inf]}
METHODS = ["auto", "mean", "hit-or-miss", "vegas"]
DESIGNS = ["random", "antithetic", "latin-hypercube", "sobol", "halton"]


def box(dimension, low=0, high=1):
    return {f"x{axis}": [low, high] for axis in range(dimension)}


def total(dimension, term):
    return "(" + " + ".join(term.replace("X", f"x{axis}") for axis in range(dimension)) + ")"


def study(formula, bounds, stop=None, design=None, **parameters):
    return {
        "estimator": "integral",
        "seed": 1,
        "stop": stop or {"samples": 1 << 16},
        "samplers": {"design": design} if design else {},
        "parameters": {"formula": formula, "bounds": bounds, **parameters},
    }


def run(*arguments, **named):
    report = mcstudio.run(study(*arguments, **named), workers=1, history=False, plots=True)
    return report.estimates["integral"], report


def assert_right(estimate, exact, precision):
    """Two and a half half-widths are over five standard errors."""
    assert estimate.trusted
    assert abs(estimate.value - exact) <= 2.5 * estimate.half_width
    assert estimate.half_width <= precision * abs(exact)


TWO_PEAKS = f"exp(-400*{total(4, '(X - 0.25)^2')}) + 81*exp(-3600*{total(4, '(X - 0.8)^2')})"
SOLVED = {
    "half line": ("exp(x)", {"x": [-inf, 0]}, 1, 1e-4),
    "slow tail": ("x^-1.2", {"x": [1, inf]}, 5, 1e-4),
    "Cauchy": ("1/(1 + x^2)", LINE, pi, 1e-4),
    "overflows far out": ("x^4*exp(x)/(exp(x) - 1)^2", {"x": [0, inf]}, 4 * pi**4 / 15, 1e-4),
    "strong singularity": ("x^-0.9", UNIT, 10, 1e-3),
    "singular away from 0": ("1/sqrt(1 - x^2)", {"x": [-1, 1]}, pi, 1e-4),
    "singular and cancelling": ("sqrt(x)/(exp(x) - 1)", {"x": [0, inf]}, 2.315157373394117, 1e-4),
    "singular corner": ("1/sqrt(x0^2 + x1^2)", box(2), 2 * math.asinh(1), 3e-3),
    "very wide": ("exp(-(x/1e30)^2)", LINE, 1e30 * sqrt(pi), 1e-4),
    "wider than tails are measured": ("exp(-(x/1e80)^2)", LINE, 1e80 * sqrt(pi), 1e-4),
    "a pole far out": ("(1e200 - x)^-0.5", {"x": [0, 1e200]}, 2e100, 1e-3),
    "a range far out": ("(x/1e120)^-3 + (x/1e120)^-2", {"x": [1e120, inf]}, 1.5e120, 1e-3),
    "very thin": ("exp(-(x/1e-30)^2)", LINE, 1e-30 * sqrt(pi), 1e-4),
    "far away": ("exp(-(x - 1000)^2)", LINE, sqrt(pi), 1e-4),
    "mixed scales": ("exp(-(x0*1e6)^2 - (x1/1e6)^2)", box(2, -inf, inf), pi, 1e-3),
    "a vast box": (f"exp(-{total(3, 'X^2')})", box(3, -1e9, 1e9), pi**1.5, 2e-3),
    "tiny": ("1e-100*x", {"x": [0, 1e-50]}, 0.5e-200, 1e-5),
    "huge": ("1e100*x", {"x": [0, 1e50]}, 0.5e200, 1e-5),
    "a volume beyond floats": ("1e-200*x0", box(100, 0, 1e4), 0.5e204, 1e-4),
    "100 dimensions": (total(100, "X^2"), box(100), 100 / 3, 1e-5),
    "a peak on a plain": ("1 + 1e5*exp(-1e10*(x - 0.3)^2)", UNIT, 1 + sqrt(pi), 1e-2),
    "a thin peak beside a broad one": (TWO_PEAKS, box(4), 2 * (pi / 400) ** 2, 2e-2),
    "a long tail in a vast range": ("1/x^2", {"x": [1, 1e15]}, 1, 1e-4),
    "a sliver at a bound": ("x < 1e-9", UNIT, 1e-9, 1e-3),
    "a sliver of a wide range": ("x <= 0", {"x": [-2, 50000]}, 2, 1e-3),
    "a constant": ("3", {"x": [0, 2]}, 6, 1e-14),
    "a condition": ("x < 0.5", UNIT, 0.5, 1e-3),
}


@pytest.mark.parametrize("name", SOLVED)
def test_default_settings_solve(name):
    formula, bounds, exact, precision = SOLVED[name]
    assert_right(run(formula, bounds)[0], exact, precision)


@pytest.mark.parametrize("case", integrals.genz(), ids=lambda case: case.name)
def test_genz_families(case):
    assert_right(mcstudio.run({**case.study(1 << 16), "seed": 1}).estimates["integral"], case.exact, 1e-3)


@pytest.mark.parametrize(
    "name", ["lake", "disc", "keister-3", "keister-9", "peak", "peak-wide", "hit-or-miss"]
)
def test_examples(name):
    text = (files("mcstudio_resources") / "examples" / f"integral-{name}.toml").read_text(encoding="utf-8")
    estimate = mcstudio.run({**tomllib.loads(text), "stop": {"samples": 1 << 17}}).estimates["integral"]
    assert_right(estimate, estimate.reference, 0.01)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_under_every_design(method, design):
    region, bounds = "x0^2 + x1^2 <= 1", box(2, -1, 1)
    estimate, report = run("sqrt(1 - x0^2 - x1^2) - 0.3", bounds, design=design, method=method, region=region)
    assert_right(estimate, pi * (2 / 3 - 0.3), 0.03)
    assert len(report.plots) >= 3


@pytest.mark.parametrize("method", METHODS[1:])
def test_every_method_takes_infinite_bounds(method):
    assert_right(run("exp(-x^2/1e6)*y", {**LINE, "y": [0, 1]}, method=method)[0], 500 * sqrt(pi), 0.03)


def test_a_tiny_region_in_many_dimensions_is_found():
    assert_right(run("1", box(12), region=f"{total(12, 'X')} < 1")[0], 1 / math.factorial(12), 0.05)


def test_a_second_tiny_part_of_a_region_is_not_lost():
    balls = f"{total(3, 'X^2')} < 1 or {total(3, '(X - 20)^2')} < 1"
    assert_right(run("1", box(3, -50, 50), region=balls)[0], 8 * pi / 3, 0.05)


def test_plain_sampling_has_the_textbook_error():
    estimate, report = run("1", box(2, -1, 1), {"samples": 27_000}, region="x0^2 + x1^2 <= 1", method="mean")
    assert report.samples == 27_000
    assert estimate.stderr == pytest.approx(0.01, rel=0.02)


def test_hit_or_miss_stays_unbiased_when_the_curve_leaves_its_box():
    job = prepare(study("x", UNIT, method="hit-or-miss"))
    plan = job.estimator.start(job.stream(0)).replace(box=(0.0, 0.5))
    findings = job.estimator.findings(plan, draw(job, plan, BatchSpec(0, 0, 0, 50_000), None))
    assert_right(findings.estimates[0], 0.5, 0.02)
    assert any("left the box" in note for note in findings.notes)


def test_auto_says_what_it_chose_and_honours_a_chosen_design():
    assert "method mean was chosen, with design sobol" in run("x", UNIT)[1].notes[0]
    assert "method vegas" in run("exp(-1e4*(x0 - 0.5)^2 - 1e4*(x1 - 0.5)^2)", box(2))[1].notes[0]
    report = run("x", UNIT, {"samples": 640}, design="antithetic")[1]
    assert "with design antithetic" in report.notes[0] and report.samples == 640


@pytest.mark.usefixtures("add_plugin")  # It switches the plugin back on.
def test_the_study_names_the_design_that_runs():
    def recorded_and_run(**options):
        job = prepare(study("exp(x)", UNIT, **options))
        plan = job.estimator.start(job.stream(0))
        replicates = len(draw(job, plan, BatchSpec(0, 0, 0, 256), None).means)
        return job.study()["samplers"]["design"], replicates

    assert recorded_and_run() == ("sobol", 16)
    assert recorded_and_run(design="random") == ("random", 1)
    assert recorded_and_run(method="vegas") == ("random", 1)
    registry.set_enabled("design-sobol", False)
    registry.reload()
    assert recorded_and_run() == ("random", 1)


def test_auto_with_random_points_is_right_and_says_what_would_do_better():
    estimate, report = run("exp(-x^2)", {"x": [0, inf]}, design="random")
    assert_right(estimate, sqrt(pi) / 2, 1e-3)
    assert "sobol usually gives" in report.notes[1]


def test_a_doubtful_estimate_that_underflows_does_not_fail_the_run():
    estimate, report = run("1e-290*sqrt(x)", {"x": [-1e-20, 1e-20]}, method="mean")
    assert not estimate.trusted and "undefined" in report.warnings[0]


DIVERGENT = [
    ("1/x", UNIT),
    ("1/(1 - x)", UNIT),
    ("1/x", {"x": [1, inf]}),
    ("1/x", {"x": [-1, 1]}),
    ("1/abs(x^2 - 2)", {"x": [0, 2]}),
    ("1 + 1e-4/x", UNIT),
    ("1", {"x": [0, inf]}),
    ("1/(x0^2 + x1^2)", box(2)),
]


@pytest.mark.parametrize("method", ["auto", "mean"])
@pytest.mark.parametrize(("formula", "bounds"), DIVERGENT)
def test_divergence_is_stated(formula, bounds, method):
    estimate, report = run(formula, bounds, method=method)
    assert not estimate.trusted
    assert re.search("diverge|infinite variance", " ".join(report.warnings))


@pytest.mark.parametrize(
    ("formula", "bounds", "parameters", "warning"),
    [
        ("1/x", UNIT, {}, "diverges at x = 0"),
        ("1/(x0^2 + x1^2)", box(2), {}, "diverges at x0 = 0"),
        ("x^-0.6", UNIT, {"method": "mean"}, "infinite variance"),
        ("(1 - x)^-0.9", UNIT, {}, "closer to x = 1"),
        ("sqrt(x)", {"x": [-1, 1]}, {}, "undefined or infinite at 8,192 of 16,384 points, such as x = -"),
        ("1", {"x": [-1, 1]}, {"region": "log(x) < 0"}, "undefined"),
        ("1", UNIT, {"region": "x > x", "method": "mean"}, "None of the 16,384"),
        ("1 + 1e5*exp(-1e10*(x - 0.3)^2)", UNIT, {"method": "mean"}, "peak"),
        ("exp(x)", {"x": [0, inf]}, {}, "infinite"),
    ],
)
def test_a_doubtful_result_is_stated_and_never_meets_a_tolerance(formula, bounds, parameters, warning):
    estimate, report = run(formula, bounds, {"samples": 16_384, "tolerance": 1e305}, **parameters)
    assert not estimate.trusted and report.samples == 16_384
    assert warning in " ".join(report.warnings)


def test_an_integral_that_bounds_show_to_be_zero_is_exact():
    estimate, report = run("5", {"x": [0, 2]}, region="x > 3")
    assert (estimate.low, estimate.high, estimate.trusted) == (0, 0, True) and not report.warnings


def test_no_hits_give_an_upper_limit():
    estimate, _ = run("5", {"x": [0, 2]}, {"samples": 1000}, region="x*x < x*x - 1e-9", method="hit-or-miss")
    assert (estimate.value, estimate.low) == (0, 0)
    assert estimate.high == pytest.approx(10 * (1 - 0.025**0.001))


def test_a_grid_that_has_lost_a_peak_is_caught(monkeypatch):
    on_one_peak = VegasGrid.spanning(np.array([[0.0, 1.0]] * 3)).gathered(np.full(3, 0.2), np.full(3, 0.003))
    monkeypatch.setattr(Channels, "mixture", lambda self, grid: on_one_peak)
    peaks = " + ".join(f"exp(-5000*{total(3, f'(X - {centre})^2')})" for centre in (0.2, 0.8))
    estimate, report = run(peaks, box(3), method="vegas")
    assert not estimate.trusted
    assert re.search(r"missed a peak near x0 = 0\.[78]", " ".join(report.warnings))


def test_an_integral_that_no_float_holds_fails_the_run():
    with pytest.raises(RunError, match="about 1e400"):
        run("1", box(4, 0, 1e100), method="mean")


def test_reference_comes_from_quadrature_and_never_feeds_the_estimate():
    found, given = run("exp(-x^2)", LINE)[0], run("exp(-x^2)", LINE, exact=7)[0]
    assert found.reference == pytest.approx(sqrt(pi), rel=1e-13)
    assert (given.reference, given.value) == (7, found.value)
    assert run("1 + 1e5*exp(-1e10*(x - 0.3)^2)", UNIT)[0].reference == pytest.approx(1 + sqrt(pi))


def test_a_reference_that_disagrees_is_shown_with_a_warning(monkeypatch):
    monkeypatch.setattr(Integrand, "quadrature", lambda self, peaks: 0.75)
    estimate, report = run("x", UNIT)
    assert estimate.reference == 0.75 and "Quadrature gives 0.75" in report.warnings[0]


@pytest.mark.parametrize(
    ("formula", "bounds", "field", "message"),
    [
        ("x + y", UNIT, "formula", "'y' needs bounds"),
        ("1", {}, "bounds", "at least one"),
        ("1", box(101), "bounds", "At most 100"),
        ("x", {"x": [1, 0]}, "bounds.x", "must be below"),
        ("x", {"x": [1, 1]}, "bounds.x", "must be below"),
        ("x", {"x": [-1e308, 1e308]}, "bounds.x", "Write inf"),
    ],
)
def test_bad_input_is_refused(formula, bounds, field, message):
    with pytest.raises(InputError, match=message) as refusal:
        prepare(study(formula, bounds))
    assert refusal.value.field == f"parameters.{field}"


def test_stop_rules():
    estimate, report = run("exp(x0*x1)", box(2), {"tolerance": 1e-6})
    assert estimate.half_width <= 1e-6 and report.samples < 1 << 20
    assert run("exp(x0*x1)", box(2), {"seconds": 1e-9})[1].samples > 0


@pytest.mark.parametrize("method", ["auto", "vegas"])
def test_workers_and_continuing_leave_the_bits_alone(method):
    short, long = (
        prepare(study("exp(-9*x0*x1)", box(2), {"samples": count}, method=method))
        for count in (5000, 1 << 18)
    )
    *_, position = Loop(short, Threads(1))
    *_, continued = Loop(long, Threads(3), position)
    *_, direct = Loop(long, Threads(1))
    first, second = (report_at(long, each, "finished").estimates["integral"] for each in (continued, direct))
    assert vars(first) == vars(second)


def test_raw_draws_average_to_the_estimate():
    job, draws = prepare(study("x^2", {"x": [0, 3]}, method="vegas")), []
    plan = job.estimator.start(job.stream(0))
    tally = draw(job, plan, BatchSpec(0, 0, 0, 1000), None, draws)
    x, values, scores = np.vstack(draws).T
    np.testing.assert_allclose(values, x**2)
    assert scores.mean() == pytest.approx(job.estimator.findings(plan, tally).estimates[0].value)


def test_a_wrong_jacobian_would_fail_calibration(monkeypatch):
    place = VegasGrid.place
    monkeypatch.setattr(VegasGrid, "place", lambda self, points: 1.001 * place(self, points))
    assert coverage(PROBLEMS[-1], 5)["integral"].held == 0


PLANE = {"x": [-inf, inf], "y": [-inf, inf]}


@pytest.mark.parametrize(
    ("formula", "bounds", "exact"),
    [
        ("exp(-(x - 500)^2 - (y + 800)^2)", PLANE, pi),
        ("exp(-x^2) - 3*exp(-(x - 1e6)^2)", LINE, -2 * sqrt(pi)),
        ("1/(1 + x^2) + 1/(1 + (x - 1e7)^2)", LINE, 2 * pi),
        (f"1 + 1e16*exp(-1e8*{total(4, '(X - 0.3)^2')})", box(4), 1 + pi**2),
    ],
)
def test_a_peak_that_no_scattered_point_meets_is_climbed_to(formula, bounds, exact):
    estimate, _ = run(formula, bounds, {"samples": 1 << 18})
    assert abs(estimate.value - exact) < 2.5 * estimate.half_width < 0.05 * abs(exact)


def test_a_method_that_cannot_adapt_reports_such_a_peak():
    _, report = run(f"1 + 1e16*exp(-1e8*{total(4, '(X - 0.3)^2')})", box(4), method="mean")
    assert re.search(r"missed a peak near x0 = 0\.(3|299)", report.warnings[0])


@pytest.mark.parametrize(
    ("formula", "exact"), [("1/(x*log(x)^2)", 1 / math.log(2)), ("x^-1.01", 100 / 2**0.01)]
)
def test_a_tail_beyond_the_reach_of_floats_is_allowed_for(formula, exact):
    estimate, report = run(formula, {"x": [2, inf]}, {"samples": 1 << 20})
    assert "further towards x = inf" in report.warnings[0]
    assert estimate.low is None or abs(estimate.value - exact) < 2 * estimate.half_width


def test_replicates_that_agree_by_chance_at_a_jump_give_no_false_precision():
    # Each replicate has one point within 1/4096 of the jump, and it nearly always falls beyond it.
    jump = 0.25 + 1e-3 / 4096
    estimate, _ = run(f"exp(x)*(x < {jump!r})", UNIT, design="sobol", method="mean")
    assert estimate.low <= math.expm1(jump) <= estimate.high


@pytest.mark.parametrize(("formula", "samples"), [("1/x", 1 << 16), ("exp(x)", 1)])
def test_without_an_interval_no_note_describes_one(formula, samples):
    design = "sobol" if samples > 1 else "random"
    estimate, report = run(formula, UNIT, {"samples": samples}, design, method="vegas")
    assert estimate.low is None and "interval" not in " ".join(report.notes)
