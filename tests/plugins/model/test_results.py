import math
from importlib.resources import files

import numpy as np
import pytest

import mcstudio
from mcstudio.core.errors import RunError

UNIT = "normal(0, 1)"
DESIGNS = ["random", "antithetic", "latin-hypercube", "sobol", "halton"]


def example(name):
    return mcstudio.run(str(files("mcstudio_resources") / "examples" / f"model-{name}.toml"), plots=True)


def near(estimate, truth, rounding=0.0):
    """Within twice its own interval: about four standard errors."""
    return abs(estimate.value - truth) <= 2 * estimate.half_width + rounding


@pytest.mark.parametrize(
    ("name", "truths", "rounding"),
    [
        (
            "four-uniforms",
            {"Y.sd": 2, "Y.low": -3.879407, "Y.high": 3.879407, "Y.shortest_high": 3.879407},
            0,
        ),
        (
            "mass-calibration",
            {
                "deviation.mean": 1.234,
                "deviation.sd": 0.07548,
                "deviation.low": 1.0844,
                "deviation.high": 1.3836,
            },
            5e-5,
        ),
        (
            "comparison-loss",
            {"loss.mean": 50e-6, "loss.sd": 67.27e-6, "loss.shortest_low": 0, "loss.shortest_high": 185.1e-6},
            5e-8,
        ),
        (
            "ishigami",
            {"Y.mean": 3.5, "Y.sd": math.sqrt(13.844588)}
            | {"Y.first.X1": 0.3139, "Y.first.X2": 0.4424, "Y.first.X3": 0}
            | {"Y.total.X1": 0.5576, "Y.total.X2": 0.4424, "Y.total.X3": 0.2437},
            5e-5,
        ),
        ("beam-failure", {"fail.mean": 0.02919819}, 0),
    ],
)
def test_the_examples_give_the_published_answers(name, truths, rounding):
    report = example(name)
    assert not report.warnings
    assert [key for key, truth in truths.items() if not near(report.estimates[key], truth, rounding)] == []


def test_that_check_tells_the_uniforms_interval_from_a_normal_one():
    assert not near(example("four-uniforms").estimates["Y.high"], 2 * 1.959964)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_is_right_and_gives_the_same_bits_on_two_workers(study, design):
    inputs = {"A": UNIT, "B": "uniform(0, 1)", "c": 2}
    given = study("Y = A + c * B\nZ = exp(A / 2)\nhigh = A > 1", inputs, 1 << 16, design, sensitivity=True)
    one, two = (mcstudio.run(given, workers=count) for count in (1, 2))
    assert one.to_json()["estimates"] == two.to_json()["estimates"]
    truths = {"Y.mean": 1, "Y.sd": math.sqrt(4 / 3), "Y.median": 1, "Y.first.A": 0.75, "Z.total.B": 0}
    truths |= {"Z.high": math.exp(1.959964 / 2), "high.mean": 0.15865525}
    assert [key for key, truth in truths.items() if not near(one.estimates[key], truth)] == []


def test_a_good_design_narrows_the_intervals(run):
    plain, sobol = (run("Y = A + B^2", dict.fromkeys("AB", UNIT), 1 << 16, d) for d in ("random", "sobol"))
    for name in ("Y.mean", "Y.sd", "Y.median", "Y.high"):
        assert sobol.estimates[name].half_width < plain.estimates[name].half_width / 2


@pytest.mark.parametrize(("mean", "sd"), [(1e9, 1e-3), (1e-30, 1e-32), (0, 1e200)])
@pytest.mark.parametrize("design", ["random", "latin-hypercube"])
def test_outputs_keep_their_digits(run, mean, sd, design):
    found = run("Y = X", {"X": f"normal({mean}, {sd})"}, design=design).estimates
    for name, truth in {"Y.mean": mean, "Y.sd": sd, "Y.low": mean - 1.959964 * sd}.items():
        assert near(found[name], truth)
        assert found[name].half_width < sd / 30


def test_coverage_sets_both_intervals(run):
    found = run("Y = X", {"X": "exponential(mean=1)"}, coverage=0.5).estimates
    assert near(found["Y.low"], -math.log(0.75))
    assert near(found["Y.high"], math.log(4))
    assert near(found["Y.shortest_high"], math.log(2))


def test_a_flat_density_leaves_the_shortest_interval_anywhere(run):
    low = run("Y = X", {"X": "uniform(0, 1)"}).estimates["Y.shortest_low"]
    assert low.high - low.low > 0.04


def test_an_input_used_twice_is_one_draw(run):
    found = run("Z = Y - X\nY = 2 * X\nD = Z - X", {"X": UNIT}).estimates
    assert found["D.sd"].value == 0
    assert near(found["Z.sd"], 1)


def test_undefined_trials_are_counted_and_one_is_shown():
    report = example("undefined")
    (warning,) = report.warnings
    undefined = int(warning.split(" in ")[1].split()[0].replace(",", ""))
    assert undefined == pytest.approx(22_750, abs=4 * 150)
    assert "X = -" in warning
    assert not any(estimate.trusted for estimate in report.estimates.values())


def test_a_model_that_is_never_defined_fails(run):
    with pytest.raises(RunError, match=r"undefined .* \(100%\)"):
        run("Y = sqrt(-1 - X^2)", {"X": UNIT})


def test_no_hits_give_an_upper_bound():
    report = example("no-hits")
    estimate = report.estimates["exceeds.mean"]
    assert estimate.low == 0 < 1e-9 < estimate.high
    assert "none of" in report.warnings[0]


def test_heavy_tails_spoil_the_moments_but_not_the_quantiles():
    report = example("heavy-tails")
    assert "mean of Y looks infinite" in report.warnings[0]
    assert [report.estimates[f"Y.{key}"].trusted for key in ("mean", "sd", "median")] == [False, False, True]


def test_an_output_that_is_mostly_zero_is_not_taken_for_heavy_tailed(run):
    assert not run("Y = max(X - 3, 0)", {"X": UNIT}, 1_000_000).warnings


@pytest.mark.parametrize(
    ("formula", "distribution"),
    [
        ("Y = sqrt(X + 2)", UNIT),
        ("Y = X > 7", UNIT),
        ("Y = X", "t(1, 0, 1)"),
        ("Y = X", "t(2, 0, 1)"),
        ("Y = 1 / X", "uniform(0, 1)"),
    ],
)
def test_a_doubtful_result_never_meets_a_tolerance(run, formula, distribution):
    report = run(formula, {"X": distribution}, {"tolerance": 10, "samples": 200_000})
    assert report.samples == 200_000
    assert report.warnings


@pytest.mark.parametrize(
    ("formula", "distribution", "rule"),
    [
        ("Y = X", "uniform(0, 1)", {"tolerance": 0.003}),
        ("Y = X", UNIT, {"relative_tolerance": 0.02}),
        ("Y = X", "discrete([0, 1], [1, 1])", {"tolerance": 0.01}),
        ("Y = X", "t(3, 0, 1)", {"tolerance": 0.1}),
        ("Y = 2 * X", 4, {"tolerance": 1e-9}),
    ],
)
def test_a_sound_result_meets_a_tolerance(run, formula, distribution, rule):
    report = run(formula, {"X": distribution}, {**rule, "samples": 3_000_000}, sensitivity=True)
    assert report.samples < 3_000_000
    assert report.estimates["Y.mean"].half_width <= next(iter(rule.values()))


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_a_few_trials_give_a_report_that_says_they_are_too_few(run, count):
    report = run("Y = X\nc = X > 0", {"X": UNIT}, count, sensitivity=True)
    assert "More trials are needed" in report.warnings[0]
    assert report.plots


@pytest.mark.parametrize(
    ("formula", "named", "reason"),
    [
        ("Y = A + B", {"correlations": [["A", "B", 0.5]]}, "A, B are correlated"),
        ("Y = 1 / floor(A) + B", {}, "undefined"),
    ],
)
def test_missing_sobol_indices_are_explained(run, formula, named, reason):
    report = run(formula, dict.fromkeys("AB", UNIT), sensitivity=True, **named)
    assert "Sobol" in report.warnings[-1]
    assert reason in report.warnings[-1]
    assert not any(math.isfinite(each.value) for name, each in report.estimates.items() if ".first." in name)


def test_fifty_inputs(run):
    formula = "Y = " + " + ".join(f"{i} * x{i}" for i in range(50))
    report = run(formula, {f"x{i}": UNIT for i in range(50)}, 20_000, sensitivity=True)
    variance = sum(i * i for i in range(50))
    assert near(report.estimates["Y.sd"], math.sqrt(variance))
    assert near(report.estimates["Y.total.x49"], 49**2 / variance)


def test_the_main_output_is_plotted_first_and_no_output_is_left_out(run):
    steps = [f"s{i} = X + {i}" for i in range(9)]
    report = run([*steps, "big = Y > 1", "Y = " + " + ".join(f"s{i}" for i in range(9))], {"X": UNIT}, 1000)
    titles = [plot.title for plot in report.plots]
    assert titles[:7] == [
        "Y: histogram",
        "Y: tornado",
        "Y: drivers",
        "Y: scatter",
        "Y: cumulative",
        "Y: mean",
        "big: probability",
    ]
    assert len(set(titles)) == len(titles)
    assert {plot.output for plot in report.plots} == {answer.output for answer in report.answers}


def test_the_ranking_sees_inputs_that_act_only_together():
    drivers = next(plot for plot in example("mass-calibration").plots if plot.title.endswith("drivers"))
    assert set(drivers.y_ticks[:3]) == {"m", "a", "w"}
    assert drivers.y_ticks[3:] == ("d", "r")


def test_the_histogram_of_whole_numbers_shows_their_probabilities(run):
    bars = run("Y = X", {"X": "binomial(3, 0.5)"}).plots[0].layers[0]
    assert bars.edges[:5].tolist() == [-0.5, 0.5, 1.5, 2.5, 3.5]
    np.testing.assert_allclose(
        bars.heights[:4], np.array([1, 3, 3, 1]) / 8, atol=4 * math.sqrt(0.25 / 100_000)
    )


@pytest.mark.parametrize(
    ("formula", "heavy", "moment"),
    [
        ("Z + X", "t(2, 0, 1e-4)", "variance"),
        ("Z + Z * X^2", "t(3, 0, 1e-4)", "variance"),
        ("Z - min(X, 0)", "t(1, 0, 1e-9)", "mean"),
        ("Z + 1e-6 / sqrt(X)", "uniform(0, 1)", "variance"),
        ("Z / X", "normal(5.5, 1)", "mean"),
        ("Z + 1e-12 / (X - 0.3)^2", "uniform(0, 1)", "mean"),
    ],
)
def test_an_infinite_moment_is_found_beneath_other_inputs_noise(run, formula, heavy, moment):
    report = run(f"Y = {formula}", {"X": heavy, "Z": UNIT}, 20_000)
    assert report.warnings[0].startswith(f"The {moment} of Y looks infinite")
    assert " X" in report.warnings[0]
    assert report.estimates["Y.sd"].high == math.inf
    assert not report.estimates["Y.mean"].trusted
    assert report.estimates["Y.median"].trusted


@pytest.mark.parametrize(
    ("formula", "heavy"),
    [
        ("Z + atan(X)", "t(1)"),
        ("Z + X", "t(2.1, 0, 1e-4)"),
        ("Z + max(X - 5.5, 0)^4", UNIT),
        ("Z / X", "normal(8, 1)"),
        ("Z + sin(X) / X", UNIT),
        ("Z + log(abs(X))", UNIT),
        ("Z + 1e-8 / (X^2 + 1e-8)", UNIT),
        ("Z + (exp(X) - 1 - X) / X^2", UNIT),
        ("Z + mod(X, 1)", UNIT),
        ("Z + (exp(X) - 1 - X) / X^2", "uniform(0, 0.7)"),
    ],
)
def test_a_tail_that_leaves_the_variance_finite_is_not_blamed(run, formula, heavy):
    assert run(f"Y = {formula}", {"X": heavy, "Z": UNIT}, 20_000).warnings == ()


def test_a_pole_that_correlation_keeps_out_of_reach_is_not_blamed(run):
    inputs = {"A": "normal(3, 1)", "B": UNIT}
    assert run("Y = 1 / (A - B)", inputs, 20_000, correlations=[["A", "B", 0.99]]).warnings == ()


def test_a_pole_that_correlated_inputs_reach_is_found(run):
    report = run("Y = A / B", {"A": UNIT, "B": UNIT}, 20_000, correlations=[["A", "B", 0.5]])
    assert "B can reach a pole" in report.warnings[0]


def test_rounding_does_not_discredit_the_first_order_result(run):
    inputs = {"A": "normal(5, 0.1)", "B": "normal(3, 0.1)"}
    assert run("Y = A - B", inputs, 20_000, correlations=[["A", "B", 1]]).notes == ()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("formula", ["exp(300 * X)", "1e-320 * X"])
def test_the_ends_of_the_range_of_floats_raise_no_numpy_warning(run, formula):
    assert math.isfinite(run(f"Y = {formula}", {"X": UNIT}, 20_000).estimates["Y.median"].value)


@pytest.mark.parametrize(
    ("formula", "shape", "moment"),
    [
        ("(U^-k - 1)/k", "uniform(0.1, 0.5)", "variance"),
        ("(U^-k - 1)/k", "pert(0.1, 0.15, 0.51)", "variance"),
        ("(U^-k - 1)/k", "truncate(normal(0.2, 0.1), low=0.01, high=0.5)", "variance"),
        ("((-log(U))^-k - 1)/k", "uniform(0.1, 0.5)", "variance"),
        ("U^(-1/k)", "uniform(2, 20)", "variance"),
        ("U^(-1/k)", "uniform(1, 4)", "mean"),
    ],
)
def test_an_uncertain_power_is_judged_at_its_steepest(run, formula, shape, moment):
    report = run(f"Y = {formula}", {"U": "uniform(0, 1)", "k": shape}, 20_000)
    assert f"The {moment} of Y looks infinite, because of the extremes of U" in report.warnings[0]
    assert not report.estimates["Y.sd"].trusted and report.estimates["Y.sd"].high == math.inf


# The variance is about the mean of 1/(1 - 2k), which is finite for a density that falls to 0 at 1/2.
@pytest.mark.parametrize("shape", ["uniform(0.1, 0.49)", "triangular(0.1, 0.3, 0.5)", "normal(0.1, 0.05)"])
def test_an_uncertain_power_that_leaves_the_variance_finite_is_not_blamed(run, shape):
    report = run("Y = (U^-k - 1)/k", {"U": "uniform(0, 1)", "k": shape}, 20_000)
    assert not any("looks infinite" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("payoff", "moment"),
    [
        ("2^N", "mean"),
        ("2^N + 1000*U", "mean"),
        ("1.5^N", "variance"),
        ("2^(N/2)", "variance"),
        ("1.4^N", ""),
        ("min(2^N, 1e7)", ""),
    ],
)
def test_a_tail_that_rises_in_steps_is_judged_by_its_power(run, payoff, moment):
    report = run(f"N = ceil(-log2(U)); Y = {payoff}", {"U": "uniform(0, 1)"}, 20_000)
    found = [each.split()[1] for each in report.warnings if "looks infinite" in each]
    assert found == [moment] * bool(moment)
