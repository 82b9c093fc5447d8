import math

import numpy as np
import pytest

import mcstudio
from benchmarks.speed.optimise import FUNCTIONS, NAMES
from mcstudio.api import InputError, RunError

METHODS = ["evolution", "annealing", "random"]
LINE = ["-inf", "inf"]
SQUARE = {"x": [-2, 2], "y": [-2, 2]}


def run(formula, bounds, stop=None, seed=1, workers=1, plots=False, **more):
    parameters = {"formula": formula, "bounds": bounds, **more}
    study = {"estimator": "optimise", "seed": seed, "stop": stop or {}, "parameters": parameters}
    return mcstudio.run(study, workers=workers, plots=plots)


def values(report):
    return [estimate.value for estimate in report.estimates.values()]


def solved(formula, reach, seeds, **more):
    bounds = {name: [-reach, reach] for name in NAMES}
    return sum(values(run(formula, bounds, seed=seed, **more))[0] <= 1e-6 for seed in range(seeds))


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_the_default_solves_the_standard_functions(function):
    assert solved(function.formula, function.reach, 40) >= 38


def test_random_search_does_not():
    assert solved(FUNCTIONS["Rastrigin"].formula, 5.12, 5, method="random") == 0


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_shifted_and_rotated_functions(function):
    generator = np.random.default_rng(1)
    rotation = np.linalg.qr(generator.normal(size=(5, 5)))[0]
    shift = generator.uniform(-0.4, 0.4, 5) * function.reach
    formula = function.formula.replace("exp", "EXP").replace("x", "u").replace("EXP", "exp")
    for index, row in enumerate(rotation, 1):
        mixed = "+".join(f"({w})*({x} - ({s}))" for w, x, s in zip(row, NAMES, shift, strict=True))
        formula = formula.replace(f"u{index}", f"({mixed})")
    assert solved(formula, function.reach, 5) >= 4


@pytest.mark.parametrize(("method", "error"), [("evolution", 1e-5), ("annealing", 1e-2), ("random", 0.1)])
def test_a_maximum_on_the_edge_of_a_region(method, error):
    report = run("x + y", SQUARE, region="x^2 + y^2 <= 1", goal="max", method=method)
    optimum, x, y = values(report)
    assert optimum == x + y
    assert x * x + y * y <= 1
    assert (x, y) == pytest.approx((0.5**0.5, 0.5**0.5), abs=error)
    assert all(each.low is each.high is each.stderr is None for each in report.estimates.values())
    ((found, limit, gap),) = report.tables["limit"].rows
    assert found == optimum <= math.sqrt(2) <= limit == pytest.approx(found + gap) and limit < 1.42
    assert method != "evolution" or "edge of the region" in report.notes[1]


@pytest.mark.parametrize(
    ("formula", "bounds", "point"),
    [
        ("(x - 1e7)^2 + (y + 3)^2", {"x": LINE, "y": LINE}, [1e7, -3]),
        ("x + 4/x", {"x": [0, "inf"]}, [2]),
        ("1e-30*((1e9*x - 2)^2 + (y/1e9 - 3)^2)", {"x": [0, 1e-8], "y": [0, 1e10]}, [2e-9, 3e9]),
        ("x - 2*sqrt(x)", {"x": [-100, 4]}, [1]),
        ("sqrt(abs(x - 0.3))", {"x": [0, 1]}, [0.3]),
        ("-exp(-(x - 3)^2 - (y - 4)^2)", {"x": [-300, 300], "y": [-300, 300]}, [3, 4]),
    ],
)
def test_awkward_scales_and_shapes(formula, bounds, point):
    report = run(formula, bounds)
    assert values(report)[1:] == pytest.approx(point, rel=1e-5, abs=0)
    assert not report.warnings


def test_a_small_region_is_found():
    report = run("x", SQUARE, region="(x - 1)^2 + y^2 <= 1e-4")
    assert values(report)[0] == pytest.approx(0.99, abs=1e-8)


def test_an_optimum_on_a_bound_is_named():
    report = run("x - y + z^2", {**SQUARE, "z": [-1, 1]})
    assert values(report)[:3] == [pytest.approx(-4), -2, 2]
    assert "lower bound of x:" in report.notes[1]
    assert "upper bound of y:" in report.notes[2]


@pytest.mark.parametrize(
    ("formula", "bounds"),
    [
        ("x", {"x": LINE}),
        ("-x^4 + y^2", {"x": LINE, "y": [-1, 1]}),
        ("x*y", {"x": LINE, "y": LINE}),
        ("-log(x)", {"x": [1, "inf"]}),
        ("x^2 - 1e-20*x^4", {"x": LINE}),
        ("x^2 - 1e-3/abs(x - 5)", {"x": [-10, 10]}),
        ("log(x)", {"x": [0, 1]}),
        ("1/(x - 0.3)", {"x": [0, 1]}),
        ("tan(x)", {"x": [0, 3]}),
        ("log(abs(x^2 - 2))", {"x": [0, 3]}),
    ],
)
def test_unbounded_problems_are_flagged(formula, bounds):
    report = run(formula, bounds, plots=True)
    assert "appears unbounded" in report.warnings[0]
    assert not report.estimates["optimum"].trusted and "limit" not in report.tables


@pytest.mark.parametrize(
    ("formula", "end", "message"), [("exp(-x)", "inf", "levels off"), ("-exp(x)", 1000, "overflows")]
)
def test_a_bounded_formula_is_not_called_unbounded(formula, end, message):
    assert message in run(formula, {"x": [0, end]}).warnings[0]


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_well_beside_a_wall_is_no_pole(method):
    report = run("4*1.65e-21*((3.4e-10/r)^12 - (3.4e-10/r)^6)", {"r": [0, 1]}, method=method)
    assert values(report) == pytest.approx([-1.65e-21, 3.4e-10 * 2 ** (1 / 6)], rel=1e-5, abs=0)
    assert not report.warnings and len(report.notes) == 1


def test_a_loose_bound_gives_neither_a_pole_nor_a_limit():
    report = run("sin(x)/x", {"x": [-10, 10]}, goal="max")
    assert values(report)[0] == pytest.approx(1) and not report.warnings
    assert "give no limit" in report.notes[0] and "limit" not in report.tables


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(
    ("formula", "least"),
    [
        ("x^2 + y^2 - 20*exp(-1e12*((x - 3)^2 + (y - 1)^2))", -10),
        ("-exp(-x^2 - y^2) - 2*(abs(x - 1e5) < 1e-6 and abs(y + 7) < 1e-3)", -2),
        ("x^2 + y^2 - x*y - 20*exp(-1e12*((x - 3)^2 + (y - 1)^2))", -13),
    ],
)
def test_a_needle_is_found(formula, least, method):
    report = run(formula, {"x": LINE, "y": LINE}, method=method)
    assert values(report)[0] == pytest.approx(least) and not report.warnings
    assert "is proven" in report.notes[0] or "x*y" in formula


def test_a_limit_holds_the_optimum_that_random_search_missed():
    report = run("x^2 + y^2 - 20*exp(-1e12*((x - 1)^2 + (y - 1)^2))", SQUARE, method="random")
    ((found, limit, _),) = report.tables["limit"].rows
    assert found > 0 and -18.001 < limit <= -18


def test_a_flat_formula_is_doubted_unless_bounds_show_that_it_is_flat():
    assert "same value" in run("x - x", {"x": [0, 1]}).warnings[0]
    assert "is proven" in run("0*x", {"x": [0, 1]}).notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_no_optimum_is_a_failure(method):
    with pytest.raises(RunError, match="undefined"):
        run("sqrt(-1 - x^2)", SQUARE, {"samples": 10}, method=method)
    with pytest.raises(RunError, match="in the region"):
        run("x", SQUARE, {"samples": 10}, region="x + y > 5", method=method)


@pytest.mark.parametrize(
    ("formula", "bounds", "message"),
    [
        ("x + z", SQUARE, "'z' needs bounds"),
        ("1", {}, "at least one"),
        ("optimum", {"optimum": [0, 1]}, "called"),
    ],
)
def test_refusals(formula, bounds, message):
    with pytest.raises(InputError, match=message):
        run(formula, bounds)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("samples", [1, 777, 300_001])
def test_a_count_is_met_exactly_on_any_number_of_workers(method, samples):
    formula = "sin(5*x)*cos(7*y) + x*y"
    one, two = (run(formula, SQUARE, {"samples": samples}, 1, n, True, method=method) for n in (1, 2))
    assert one.samples == samples
    assert values(one) == values(two)
    assert (np.diff(one.history.of("optimum")[0]) <= 0).all()
    best = one.plots[0].layers[-1]
    assert [best.x[0], best.y[0]] == values(one)[1:]


def test_a_target_or_a_tolerance_ends_the_run():
    early = run("x^2 + y^2", SQUARE, {"samples": 10**7}, target=0.01)
    assert early.samples < 5000
    assert values(early)[0] <= 0.01
    assert "not been reached" in run("x^2 + y^2", SQUARE, target=-1).warnings[0]
    assert math.isclose(values(run("1 + x^2", SQUARE, {"tolerance": 1e-3}))[0], 1)


@pytest.mark.parametrize(
    ("region", "least"),
    [
        ("(x - 3)^2 + (y - 4)^2 <= 1", 7 - math.sqrt(2)),
        ("not (x < 1 or x > 2) and 5 < y < 6", 6),
    ],
)
def test_a_region_that_random_points_never_hit_is_entered(region, least):
    report = run("x + y", {"x": [-1e6, 1e6], "y": [-1e6, 1e6]}, region=region)
    assert values(report)[0] == pytest.approx(least, abs=1e-6) and not report.warnings


def test_a_run_too_short_for_one_search_says_so():
    assert "No search has converged" in run("x^2 + y^2", SQUARE, {"samples": 10}).warnings[0]


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(
    ("formula", "ends", "goal", "optimum", "quoted"),
    [
        ("(1 + 1/x)^x", [1, 1e18], "max", math.e, "(1 + 1/x)^x"),
        ("log(1 + x)/x", [1e-18, 1], "max", 1, "log(1 + x)"),
        ("(1 - cos(x))/x^2", [-5, 5], "max", 0.5, "1 - cos(x)"),
        ("atan((1 - cos(x))/x^2)", [-5, 5], "max", math.atan(0.5), "1 - cos(x)"),
        ("(exp(x) - 1)/x", [0, 1], "min", 1, "exp(x) - 1"),
        ("(x - sin(x))/x^3", [0, 3], "max", 1 / 6, "x - sin(x)"),
        ("x*(sqrt(x^2 + 1) - x)", [0, 1e9], "max", 0.5, "sqrt(x^2 + 1) - x"),
        ("x^3/(exp(x) - 1)", [0, 20], "max", 1.4214355, "exp(x) - 1"),
        ("1/x^5/(exp(1/x) - 1)", [0, "inf"], "max", 21.201436, "exp(1/x) - 1"),
    ],
)
def test_rounding_noise_does_not_win(formula, ends, goal, optimum, quoted, method):
    report = run(formula, {"x": ends}, goal=goal, method=method)
    assert values(report)[0] == pytest.approx(optimum, rel=1e-6) and not report.warnings
    assert "is proven" not in report.notes[0]
    assert all(f"'{quoted}'" in note for note in report.notes if "Rounding" in note)
    assert method != "evolution" or "Rounding" in report.notes[-1]


@pytest.mark.parametrize(
    ("formula", "ends", "message"),
    [
        ("1/(1 - cos(x))", [-1, 1], "appears unbounded"),
        ("1/(exp(x) - 1)", [0, 1], "appears unbounded"),
        ("tan(x)", [0, 2], "appears unbounded"),
        ("x^2*(sqrt(x^2 + 1) - x)", [0, "inf"], "too few digits"),
        ("(exp(x) - 1)/x", [1e-30, 1e-20], "too few digits"),
        ("(1 + 1/x)^x", [1, "inf"], "levels off"),
    ],
)
def test_noise_hides_no_runaway(formula, ends, message):
    report = run(formula, {"x": ends}, goal="max")
    assert message in report.warnings[0] and not report.estimates["optimum"].trusted
    assert "reached it" not in report.notes[0]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x - y^2", "appears unbounded"),
        ("x*sin(x) - y^2", "appears unbounded"),
        ("-exp(-x) - y^2", "levels off"),
        ("-1/x - y^2", "levels off"),
        ("x^2*(sqrt(x^2 + 1) - x) - y^2", "further out"),
        ("-(x - 12000)^2 - y^2", "further out"),
    ],
)
def test_random_points_say_when_a_better_value_is_beyond_them(formula, message):
    report = run(formula, {"x": [0, "inf"], "y": [-1, 1]}, goal="max", method="random")
    assert message in report.warnings[0] and not report.estimates["optimum"].trusted


@pytest.mark.parametrize("formula", ["x*exp(-x)", "x^2*(sqrt(x^2 + 1) - x)/(1 + x^2)"])
def test_random_points_raise_no_alarm_over_what_is_no_better(formula):
    assert not run(formula, {"x": [0, "inf"]}, goal="max", method="random").warnings


@pytest.mark.parametrize("formula", ["cbrt(1 - x^2)", "1e15*(1 - cos(x))", "1/(1 + exp(1000*x))"])
def test_harmless_rounding_raises_no_alarm(formula):
    report = run(formula, {"x": [-1, 1]})
    assert values(report)[0] == pytest.approx(0, abs=1e-12) and not report.warnings


def test_a_long_run_through_noise_is_the_same_on_any_number_of_workers():
    formula, stop = "(1 - cos(x))/x^2 - y^2", {"samples": 200_001}
    one, two = (run(formula, SQUARE, stop, 1, n, True, goal="max") for n in (1, 2))
    assert one.samples == 200_001 and not one.warnings
    assert values(one) == values(two) and values(one)[0] == pytest.approx(0.5, rel=1e-6)


@pytest.mark.parametrize(
    ("formula", "end", "goal", "place", "stated"),
    [
        ("x^520*(1 - x)^580", 1, "max", 520 / 1100, "3.78461e-331"),
        ("x^40*exp(-x*4e10)", 1, "max", 1e-9, "4.24835e-378"),
        ("(0.3 - x)*exp(-900 - x)", "inf", "min", 1.3, "-3.71863e-392"),
        ("factorial(x)*factorial(500 - x)", 500, "min", 250, "1.04514e+985"),
        ("factorial(400)/factorial(x)/factorial(400 - x)/2^400", 400, "max", 200, "0.0398693"),
    ],
)
def test_an_optimum_that_floats_cannot_reach_is_found_in_logarithms(formula, end, goal, place, stated):
    report = run(formula, {"x": [0, end]}, goal=goal, plots=True)
    assert values(report) == pytest.approx([float(stated), place], rel=1e-5, abs=0)
    assert stated in report.answers[0].text and report.estimates["x"].trusted
    assert report.estimates["optimum"].trusted == math.isfinite(float(stated)) == (not report.warnings)


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(
    "formula",
    [
        "exp(-(1 - m)^2/(2*s^2))/s",
        "log(exp(-(1 - m)^2/(2*s^2))/s + 0.6) + log(exp(-(2 - m)^2/(2*s^2))/s + 0.14)",
    ],
)
def test_a_likelihood_that_narrows_onto_one_observation_is_unbounded(formula, method):
    report = run(formula, {"m": [-5, 5], "s": [0, 5]}, goal="max", method=method)
    assert "appears unbounded" in report.warnings[0] and not report.estimates["optimum"].trusted


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_valley_that_curves_away_for_ever_has_no_minimum(method):
    assert "levels off as y" in run("x^2 + (x*y - 1)^2", {"x": LINE, "y": LINE}, method=method).warnings[0]
