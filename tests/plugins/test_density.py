import math

import numpy as np
import pytest

import mcstudio
from benchmarks.calibration.__main__ import coverage
from benchmarks.harness import Problem
from mcstudio.api import Band, InputError, RunError
from mcstudio.engine.batches import START, BatchSpec, draw
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.density import metropolis

LINE = ["-inf", "inf"]
X, XY, UNIT, POSITIVE = {"x": LINE}, {"x": LINE, "y": LINE}, {"x": [0, 1]}, {"x": [0, "inf"]}
TWENTY = {f"x{i}": LINE for i in range(20)}
NORMAL = "exp(-x^2/2)"


def study(formula, bounds, samples=100_000, **more):
    parameters = {"formula": formula, "bounds": bounds, **more}
    return {"estimator": "density", "seed": 1, "stop": {"samples": samples}, "parameters": parameters}


def run(*arguments, workers=1, **more):
    return mcstudio.run(study(*arguments, **more), workers=workers, plots=True)


def assert_moments(report, mean, sd, name="x"):
    assert not report.warnings
    for estimate, truth in ((report.estimates[f"{name}.mean"], mean), (report.estimates[f"{name}.sd"], sd)):
        assert estimate.trusted
        assert abs(estimate.value - truth) < 4.5 * estimate.stderr < 0.2 * sd
        assert estimate.reference is None or abs(estimate.reference - truth) < 1e-4 * sd


def two_points(first, second, share):
    """The mean and the sd, where the parts' own widths are too small to count."""
    return first + share * (second - first), (second - first) * math.sqrt(share * (1 - share))


def total(term, count=20):
    return "(" + " + ".join(term(i) for i in range(count)) + ")"


@pytest.mark.parametrize(
    ("formula", "bounds", "mean", "sd"),
    [
        (NORMAL, X, 0, 1),
        ("exp(-(x - 12345)^2/2e-8)", X, 12345, 1e-4),
        ("exp(-(x - 3)^2/2e-6)", {"x": [-1e9, 1e9]}, 3, 1e-3),
        ("exp(5000 - x^2/2)", X, 0, 1),
        ("exp(-(x - 1e11)^2/2)", X, 1e11, 1),
        ("exp(-(x/1e35)^2/2)", X, 0, 1e35),
        ("where(x > 0, exp(-x), 0)", X, 1, 1),
        ("x^2999*(1 - x)^6999", UNIT, 0.3, math.sqrt(0.21 / 10001)),
        ("1/sqrt(x*(1 - x))", UNIT, 0.5, math.sqrt(1 / 8)),
        ("1/sqrt(abs(x))", {"x": [-1, 1]}, 0, math.sqrt(1 / 5)),
        # A fifth of its mass is within 1e-14 of the pole.
        ("abs(x)^-0.95*exp(-x^2)", X, 0, math.sqrt(0.05 / 2)),
        ("exp(x)", {"x": ["-inf", 2]}, 1, 1),
        ("exp(-x) - exp(-2*x)", POSITIVE, 1.5, math.sqrt(1.25)),
        ("x^2 + y^2 < 1", XY, 0, 0.5),
        ("exp(-x^2/2 - (y - 2*x - 1)^2/2e-8)", {"x": [-10, 10], "y": [-30, 30]}, 0, 1),
        ("exp(-x^2/2) + 1e4*exp(-x^2/2e-8)", X, 0, math.sqrt(0.5)),
        ("exp(-(1 - x)^2/20 - 5*(y - x^2)^2)", XY, 1, math.sqrt(10)),
        ("x*y", {"x": [-1, 0], "y": [-1, 0]}, -2 / 3, math.sqrt(1 / 18)),
        ("exp(-1e4*(sqrt(x^2 + y^2) - 1)^2)*(2 + x)", XY, 0.25, math.sqrt(0.5 - 0.25**2)),
        (f"{NORMAL} + 1e9*(abs(x - 777) < 1e-9)", X, *two_points(0, 777, 2 / (2 + math.sqrt(math.tau)))),
        ("0.9 < x^2 + y^2 < 1 or 3.6 < (x - 3000)^2 + y^2 < 4", XY, *two_points(0, 3000, 0.8)),
        # Dozens of modes, and then 1,024.
        ("cos(x)^40*exp(-(x - 3)^2/800)", X, 3, 20),
        (
            "*".join(f"(3*(abs({x}) < 0.01) + (abs({x} - 100) < 0.01))" for x in "xabcdfghij"),
            dict.fromkeys("xabcdfghij", LINE),
            *two_points(0, 100, 0.25),
        ),
    ],
)
def test_known_moments(formula, bounds, mean, sd):
    assert_moments(run(formula, bounds, 300_000), mean, sd)


def test_twenty_variables_of_very_different_scales():
    report = run("exp(-" + total(lambda i: f"((x{i} - {100 * i})/1e{i % 10 - 5})^2") + "/2)", TWENTY)
    for i in range(20):
        assert_moments(report, 100 * i, 10.0 ** (i % 10 - 5), f"x{i}")


def test_twenty_strongly_correlated_variables_as_a_log_density():
    links = total(lambda i: f"(x{i + 1} - 0.999*x{i})^2", 19)
    assert_moments(run(f"-x0^2/2 - {links}/(2*(1 - 0.999^2))", TWENTY, log_density=True), 0, 1, "x19")


@pytest.mark.parametrize(
    ("formula", "bounds", "more", "weight"),
    [
        ("0.7*exp(-(x + 50)^2/2) + 300*exp(-(x - 80)^2/2e-6)", X, {}, 0.7),
        ("log(0.7*exp(-(x + 50)^2/2) + 300*exp(-(x - 80)^2/2e-6))", X, {"log_density": True}, 0.7),
        ("(abs(x) < 1) + 300*(abs(x - 300) < 0.01)", {"x": [-1000, 1000]}, {}, 0.75),
        ("(exp(-(x + 5)^2/4) + 20*exp(-(x - 5)^2/4e-4))^2", X, {}, 0.8),
        ("exp(-100*(abs(x) - 5)^2)*2^sign(x)", X, {}, 0.8),
        (
            f"exp(-{total(lambda i: f'(x{i} + 5)^2')}/2) + 3e20*exp(-50*{total(lambda i: f'(x{i} - 5)^2')})",
            TWENTY,
            {},
            0.75,
        ),
        ("x^2 + y^2 < 1 or (x - 50)^2 + (y - 50)^2 < 3", XY, {}, 0.75),
        ("min(x^2 + y^2 - 4, (x - 1e9)^2 + y^2 - 1) < 0", XY, {}, 0.8),
        ("(x^2 + y^2 - 4)*((x - 1e6)^2 + y^2 - 1) < 0", XY, {}, 0.8),
        ("max(0, 1 - x^2, 3*(1 - (x - 1e6)^2))", X, {}, 0.75),
        ("exp(-(x*(x - 1e4))^2 - (y - x)^2)*(1 + 2*(x > 9))", XY, {}, 0.75),
        (
            f"{total(lambda i: f'x{i}^2', 6)} < 2^(1/3) or {total(lambda i: f'(x{i} - 1e9)^2', 6)} < 1",
            {f"x{i}": LINE for i in range(6)},
            {},
            2 / 3,
        ),
    ],
    ids=[
        "sum",
        "logarithm",
        "boxes",
        "power",
        "not a sum",
        "twenty",
        "or",
        "min",
        "product",
        "max",
        "wells",
        "six",
    ],
)
def test_separate_modes_get_their_weights(formula, bounds, more, weight):
    report = run(formula, bounds, **more)
    (share, low, high, *_), _ = report.tables["modes"].rows
    assert abs(share - weight) < high - low < 0.03
    assert not report.warnings


def test_chains_that_cannot_jump_say_that_they_have_not_mixed(monkeypatch):
    def without_jumps(evaluator, proposal, z, normals, uniforms, *rest, run=metropolis._run):
        run(evaluator, proposal, z, normals[:, :1].copy() * 0.01, uniforms[:, :1].copy(), *rest)

    monkeypatch.setattr(metropolis, "_run", without_jumps)
    report = run("9*exp(-(x + 50)^2/2) + exp(-(x - 50)^2/2)", X)
    assert "not mixed" in report.warnings[0]
    assert not any(estimate.trusted for estimate in report.estimates.values())


def test_intervals_hold_the_truth_unless_the_chains_are_wrong(monkeypatch):
    problem, seeds = Problem("", study("exp(-x)", POSITIVE, 10_000), {"x.mean": 1, "x.sd": 1}), 60
    least = 0.95 * seeds - 4 * math.sqrt(0.95 * 0.05 * seeds)
    assert min(count.held for count in coverage(problem, seeds).values()) > least

    def too_eager(evaluator, proposal, z, normals, uniforms, *rest, run=metropolis._run):
        uniforms[..., metropolis._ACCEPT] *= 0.7
        run(evaluator, proposal, z, normals, uniforms, *rest)

    monkeypatch.setattr(metropolis, "_run", too_eager)
    assert min(count.held for count in coverage(problem, seeds).values()) < least


@pytest.mark.parametrize(
    ("formula", "bounds", "message"),
    [
        ("1", X, "improper"),
        ("exp(x)", X, "improper"),
        ("1/x", UNIT, "improper"),
        ("1/x", {"x": [1, "inf"]}, "improper"),
        ("1/abs(x - 0.3)", UNIT, "improper"),
        ("exp(-(x - y)^2)", XY, "improper"),
        ("exp(-x^2) + 1e-12", X, "improper"),
        ("exp(-x) + 1e-9/x", UNIT, "improper"),
        ("exp(-x^2)", XY, "improper"),
        ("1/(1 + x^2)", X, "do not exist"),
        ("(1 + x^2 + y^2)^-1.5", XY, "do not exist"),
        ("(1 + x^2)^-2", X, "too heavy"),
        ("1/(1 + x^2)", {"x": [-1e9, 1e9]}, "Too few draws"),
        ("(1 - x)^-0.9", UNIT, "too coarse"),
        ("exp(-x^2/2) + 1e-8*exp(-(x - 1e5)^2/2)", X, "far mode"),
    ],
)
def test_results_that_cannot_be_trusted_are_flagged(formula, bounds, message):
    report = run(formula, bounds)
    assert message in report.warnings[0]
    assert not report.estimates["x.sd"].trusted


def test_an_improper_density_does_not_chase_a_tolerance_for_ever():
    report = mcstudio.run({**study("1/x", UNIT), "stop": {"tolerance": 0.1}})
    assert report.estimates["x.mean"].low is None


def test_independent_modes_multiply():
    report = run("((abs(x) < 1) + 3*(abs(x - 50) < 1))*(exp(-y^2) + 4*exp(-(y - 90)^2))", XY)
    rows = sorted(report.tables["modes"].rows)
    for (weight, low, high, x, y), truth in zip(
        rows, [(1, 0, 0), (3, 50, 0), (4, 0, 90), (12, 50, 90)], strict=True
    ):
        assert abs(weight - truth[0] / 20) < high - low and (x, y) == pytest.approx(truth[1:], abs=1)


def test_a_mode_without_draws_has_an_interval():
    _, (weight, low, high, _) = run(f"{NORMAL} + 1e-7*exp(-(x - 30)^2/2)", X).tables["modes"].rows
    assert weight == low == 0 and 1e-7 < high < 1e-4


def test_a_steep_pole_with_a_finite_integral_is_sampled():
    assert_moments(run("x^-0.99*exp(-x)", POSITIVE, 2_000_000), 0.01, 0.1)


def test_a_term_that_was_never_found_is_reported():
    report = run(f"{NORMAL} + (sin(x)^2 + cos(x)^2 > 1.0000001)", X)
    assert "never found" in report.warnings[0] and not report.estimates["x.mean"].trusted


@pytest.mark.parametrize(
    ("formula", "bounds", "loose"),
    [(NORMAL, X, False), ("exp(-log(x)^2)", POSITIVE, False), ("exp(2e6*x - x^2)", X, True)],
)
def test_what_bounds_cannot_rule_out_is_stated(formula, bounds, loose):
    assert any("too loose" in note for note in run(formula, bounds).notes) == loose


@pytest.mark.parametrize(
    ("formula", "bounds", "sd"),
    [("sqrt(1 - x^2)", {"x": [-2, 2]}, 0.5), ("sqrt(1 - x^2 - y^2)", XY, 0.2**0.5)],
)
def test_undefined_points_are_reported(formula, bounds, sd):
    report = run(formula, bounds)
    assert "undefined" in report.warnings[0]
    assert report.estimates["x.sd"].value == pytest.approx(sd, abs=0.01)


@pytest.mark.parametrize(
    ("formula", "bounds", "more", "message"),
    [
        ("sin(x)", {"x": [0, 4]}, {}, "cannot be negative"),
        ("-x^2/2", X, {}, "log_density"),
        ("0*x", X, {}, "zero at every point"),
        ("sqrt(-1 - x^2)", X, {}, "undefined"),
        ("x*y", X, {}, "'y' needs bounds"),
        ("x", {**X, **TWENTY}, {}, "At most 20"),
        ("x", UNIT, {"method": "rejection"}, "needs a ceiling"),
        (NORMAL, X, {"method": "rejection", "ceiling": 1}, "needs an envelope"),
        ("x", UNIT, {"method": "rejection", "ceiling": 1e9}, "would be accepted"),
    ],
)
def test_refusals(formula, bounds, more, message):
    with pytest.raises(InputError, match=message):
        run(formula, bounds, **more)


def test_rejection():
    report = run("x", UNIT, method="rejection", ceiling=1)
    assert_moments(report, 2 / 3, math.sqrt(1 / 18))
    assert report.tables["diagnostics"].rows == (("x", 100_000, None),)
    assert_moments(run(NORMAL, X, method="rejection", ceiling=3.82, envelope={"x": "t(1, 0, 1)"}), 0, 1)


@pytest.mark.parametrize(
    ("formula", "bounds", "ceiling", "envelope"),
    [
        ("x", UNIT, 0.99, {}),
        ("1 + 0.5*(abs(x - 0.3) < 1e-7)", UNIT, 1.2, {}),
        (f"{NORMAL} + 1e-12*(1e3 < x < 1e12)", X, 4, {"x": "t(1, 0, 1)"}),
        ("1 + 1e7*exp(-1e16*(x - 0.3)^2)", UNIT, 2, {}),
        ("(1 + x^2)^-4", X, 50, {"x": "normal(0, 1)"}),
        (NORMAL, X, 100, {"x": "exponential(rate=1)"}),
    ],
)
def test_a_violated_envelope_fails_the_run(formula, bounds, ceiling, envelope):
    with pytest.raises(RunError, match="envelope is violated"):
        run(formula, bounds, 10, method="rejection", ceiling=ceiling, envelope=envelope)


@pytest.mark.parametrize("more", [{}, {"method": "rejection", "ceiling": 2}])
@pytest.mark.parametrize("samples", [1, 131, 150_001])
def test_a_count_is_met_exactly_on_any_number_of_workers(samples, more):
    one, two = (run("x + y", {**UNIT, "y": [0, 1]}, samples, workers=n, **more) for n in (1, 2))
    assert one.samples == samples
    assert one.to_json()["estimates"] == two.to_json()["estimates"]
    assert one.estimates["x.mean"].trusted or samples < 1000


@pytest.mark.parametrize("more", [{}, {"method": "rejection", "ceiling": 2}])
def test_the_exported_draws_are_those_that_were_counted(more):
    job, blocks = prepare(study("x + y", {**UNIT, "y": [0, 1]}, **more)), []
    state = job.estimator.start(job.stream(START))
    tally = draw(job, state, BatchSpec(0, 0, 0, 301), None, blocks)
    rows = np.vstack(blocks)
    assert rows.shape == (301, len(job.estimator.draw_columns()))
    moments = [rows[:, 0].mean(), rows[:, 0].std(), rows[:, 1].mean(), rows[:, 1].std()]
    assert [each.value for each in job.estimator.findings(state, tally).estimates] == pytest.approx(moments)


@pytest.mark.parametrize("samples", [1, 2, 10])
def test_a_few_draws_are_called_too_few(samples):
    assert "more than one draw" in run(NORMAL, X, samples).warnings[0]
    assert "Too few draws" in run("x", UNIT, samples, method="rejection", ceiling=1).warnings[0]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log(1 + 1/x)", "appears improper"),
        ("exp(1/x) - 1", "appears improper"),
        ("pi/2 - atan(x)", "appears improper"),
        ("sqrt(x^2 + 1) - x", "appears improper"),
        ("log(1 + 1/x^2)", "do not exist: x.mean, x.sd"),
        ("log(1 + 1/x^3)", "do not exist: x.sd"),
    ],
)
def test_a_tail_is_judged_before_it_sinks_into_rounding_error(formula, message):
    report = run(formula, {"x": [1, "inf"]}, 20_000)
    assert message in report.warnings[0] and not report.estimates["x.mean"].trusted


def test_rounding_error_far_out_is_not_taken_for_a_heavy_tail():
    # With u = 1/x, the moments are integrals of (u - log(1 + u))^4 / u^(2 + order) from 0 to 1.
    u = (np.arange(100_000) + 0.5) / 100_000
    mass, first, second = (np.mean((u - np.log1p(u)) ** 4 / u ** (2 + order)) for order in range(3))
    for formula in ("(1/x - log(1 + 1/x))^3", "(1/x - log(1 + 1/x))^4"):
        report = run(formula, {"x": [1, "inf"]}, 200_000)
        assert report.estimates["x.mean"].trusted
        assert not any("exist" in warning for warning in report.warnings)
    for name, truth in (("x.mean", first / mass), ("x.sd", (second / mass - (first / mass) ** 2) ** 0.5)):
        assert abs(report.estimates[name].value - truth) < 2 * report.estimates[name].half_width


@pytest.mark.parametrize(
    ("formula", "bounds", "mean", "sd"),
    [
        ("max(x + 1, 0) - 2*max(x, 0) + max(x - 1, 0)", X, 0, 6**-0.5),
        ("abs(x - 99) - 2*abs(x - 100) + abs(x - 101)", X, 100, 6**-0.5),
        (
            "max(x + 1, 0) - max(x, 0) - max(x - 1, 0) + max(x - 2, 0)",
            {"x": [-200, 200]},
            0.5,
            (5 / 12) ** 0.5,
        ),
        ("abs(x - 99) - 2*abs(x - 100) + abs(x - 101)", {"x": [-1e6, 1e6]}, 100, 6**-0.5),
        ("erf(x + 1) - erf(x - 1)", X, 0, (5 / 6) ** 0.5),
    ],
)
def test_what_is_left_by_terms_that_cancel_is_found(formula, bounds, mean, sd):
    assert_moments(run(formula, bounds), mean, sd)


@pytest.mark.parametrize(
    ("formula", "ends", "sd"),
    [
        ("exp(-(x/1e80)^2/2)", ["-inf", "inf"], 1e80),
        ("exp(-x/1e70)", [0, "inf"], 1e70),
        ("abs(x) < 1e90", ["-inf", "inf"], 1e90 / 3**0.5),
        ("(1 + (x/1e65)^2)^-5", ["-inf", "inf"], 1e65 / 7**0.5),
    ],
)
def test_a_very_wide_density_is_proper(formula, ends, sd):
    report = run(formula, {"x": ends}, 100_000)
    estimate = report.estimates["x.sd"]
    assert not report.warnings and abs(estimate.value - sd) < 2.5 * estimate.half_width


@pytest.mark.parametrize("formula", ["x^3/(1 + x^4)", "sin(x)^2/x", "(2 + sin(x))/x", "exp(-x/1e80) + 1e-3"])
def test_a_tail_that_only_seems_to_end_is_improper(formula):
    assert "improper" in run(formula, {"x": [1, "inf"]}, 20_000).warnings[0]


def test_rejection_takes_rounding_noise_for_zero():
    triangle = "0.3*max(x - 0.2, 0) - 0.7*max(x - 1, 0) + 0.4*max(x - 1.6, 0)"
    report = run(triangle, X, 50_000, method="rejection", envelope={"x": "t(0.3, 1, 1)"}, ceiling=20)
    estimate = report.estimates["x.mean"]
    assert not report.warnings and abs(estimate.value - 2.8 / 3) < 2.5 * estimate.half_width


def test_a_mean_that_does_not_exist_has_no_band():
    report = run("1/(1 + x^2)", X, 20_000)
    (convergence,) = (plot for plot in report.plots if plot.title == "Mean of x")
    assert not any(np.isfinite(layer.low).any() for layer in convergence.layers if isinstance(layer, Band))
