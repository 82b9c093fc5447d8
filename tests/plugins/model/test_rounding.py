import math
from statistics import NormalDist

import pytest

from mcstudio.api import Stop
from mcstudio.core.formatting import table_row
from mcstudio.engine.stopping import excess

Z = NormalDist().inv_cdf(0.975)
TENTHS = dict.fromkeys("AB", "discrete([0.1, 0.2])")
KINETIC = "Y = (sqrt(c^2 + v^2) - c)*c", {"v": "normal(10, 1)", "c": 299792458}
CLOCK = "Y = f0*(1 + y)", {"f0": 1e7, "y": "normal(3e-12, 1e-13)"}


def holds(estimate, truth, widths=1.0):
    return abs(estimate.value - truth) <= widths * estimate.half_width


def test_a_sum_of_decimals_meets_its_limit(run):
    report = run("p = A + B <= 0.3; S = A + B; D = S - 0.3", TENTHS)
    assert holds(report.estimates["p.mean"], 0.75, 2)
    assert [report.estimates[name].value for name in ("S.median", "D.median")] == [0.3, 0]
    assert report.estimates["S.median"].half_width == 0 and not report.warnings


def test_a_discrete_output_has_one_float_for_each_value(draws):
    inputs = dict.fromkeys("ABCD", "discrete([0.1, 0.2, 0.3, 0.7])")
    values = set(draws("S = A + B - C + D", inputs)["S"].tolist())
    assert values <= {tenths / 10 for tenths in range(-4, 21)}


@pytest.mark.parametrize(
    ("model", "truths", "cause"),
    [
        (
            KINETIC,
            {
                "mean": 50.5,
                "sd": 100.5**0.5,
                "median": 50,
                "low": (10 - Z) ** 2 / 2,
                "high": (10 + Z) ** 2 / 2,
            },
            "'sqrt(c^2 + v^2) - c' subtracts nearly equal numbers",
        ),
        (("Y = (1 - cos(X)) * 1e16", {"X": "normal(3e-8, 3e-9)"}), {"mean": 4.545}, "'1 - cos(X)'"),
        (("Y = X - 1e16", {"X": "normal(1e16, 1)"}), {"sd": 1, "high": Z}, "'X - 1e16'"),
        (("Y = X", {"X": "normal(1e16, 1)"}), {"sd": 1}, "where floats are 2 apart"),
        (("Y = (1e15 + X) + 0.3 - 1e15", {"X": "normal(0, 1)"}), {"mean": 0.3}, "0.3 - 1e15'"),
        (("Y = (1e16 + 1) - 1e16", {}), {"mean": 1}, "'(1e16 + 1) - 1e16'"),
        ((f"{KINETIC[0]} > 50", KINETIC[1]), {"mean": 0.5}, "'sqrt(c^2 + v^2) - c'"),
    ],
)
def test_intervals_hold_what_rounding_moved(run, model, truths, cause):
    report = run(*model)
    for name, truth in truths.items():
        assert report.estimates[f"Y.{name}"].low <= truth <= report.estimates[f"Y.{name}"].high, name
    assert cause in report.warnings[0]
    assert not any("Use the Monte Carlo" in note for note in report.notes)


@pytest.mark.parametrize(
    ("branch", "chance"),
    [("H", 1e-4), ("H * (Z > 0)", 5e-5), ("(0.3 < U < 0.30001)", 1e-5), ("(Z > 4)", NormalDist().cdf(-4))],
)
@pytest.mark.parametrize("others", ["", "; W = 2 * Y"])
def test_rounding_counts_in_a_branch_that_the_first_trials_miss(run, branch, chance, others):
    inputs = {"X": "normal(100, 10)", "H": "binomial(1, 1e-4)", "U": "uniform(0, 1)", "Z": "normal(0, 1)"}
    # The branch comes to 0 in floats, and to 1e6 in truth.
    report = run(f"Y = X + where({branch}, 1e4 * ((1e19 + X) - 1e19), 0){others}", inputs)
    mean, sd = report.estimates["Y.mean"], report.estimates["Y.sd"]
    assert holds(mean, 100 + 1e6 * chance) and mean.half_width < 5e6 * chance
    assert sd.high > 1e6 * math.sqrt(chance)
    assert "'(1e19 + X) - 1e19' subtracts nearly equal numbers" in report.warnings[0]


@pytest.mark.parametrize(
    ("formula", "x", "mean"),
    [
        # Each is 0 in floats where most of its mean lies, at 7 sds or more. There it is a power of exp(X).
        ("(sqrt(X^2 + 1) - X)*X^3", "lognormal(log_mean=0, log_sd=3.5)", math.exp(24.5) / 2),
        ("Z + 1e-20*(1 - abs(tanh(X)))*exp(4*X)", "normal(0, 5)", 2e-20 * math.exp(50)),
        ("Z + 1e-20*(log(exp(X) + 1) - X)*exp(3*X)", "normal(0, 5)", 1e-20 * math.exp(50)),
    ],
)
def test_rounding_counts_at_extremes_that_no_trial_reaches(run, formula, x, mean):
    report = run(f"Y = {formula}", {"X": x, "Z": "normal(0, 1)"})
    assert holds(report.estimates["Y.mean"], mean) and "Rounding can move" in report.warnings[0]


def test_no_tolerance_is_met_that_rounding_forbids(run):
    report = run(*KINETIC)
    assert excess(Stop(relative_tolerance=0.05), list(report.estimates.values())) > 1
    assert math.isnan(report.tables["first_order"].rows[1][3])  # Its differences would give 0.


def test_rounding_that_averages_out_costs_little(run):
    report = run(*CLOCK)
    mean, sd = report.estimates["Y.mean"], report.estimates["Y.sd"]
    assert not report.warnings and not report.notes and mean.trusted
    assert holds(mean, 10000000.00003, 2) and holds(sd, 1e-6, 2)
    # Sampling alone gives 6.2e-9 and 4.4e-9, and floats are 1.9e-9 apart.
    assert mean.half_width < 8e-9 and sd.half_width < 5e-9


def test_every_table_shows_the_digits_that_matter(run):
    tables = run(*CLOCK).tables
    for row in range(2):
        shown = table_row(tables["first_order"], row)
        assert [shown[at][:15] for at in (2, 4, 5)] == [
            "10000000.000030",
            "10000000.000028",
            "10000000.000032",
        ]
    assert all(table_row(tables["budget"], row)[3].startswith("10000000.000030") for row in (2, 3))


@pytest.mark.parametrize(
    ("formulas", "inputs"),
    [
        ("Y = A - B", {"A": "normal(1000.1, 0.001)", "B": "normal(1000, 0.001)"}),
        ("Y = X + H * 1e30", {"X": "normal(1, 1)", "H": "binomial(1, 0.4)"}),
        ("Y = where(X < 100, X, 1e300) + sin(pi); k = sin(pi)", {"X": "normal(0, 1)"}),
        ("Y = floor((A + B) * 10) + mod(A + B, 0.1) + sqrt(A); p = sqrt(A)^2 <= B", TENTHS),
        ("Y = where(r < 1e-3, (1 - cos(r)) / r^2, 0.5) + r", {"r": "exponential(mean=1)"}),
        ("Y = X + H * 1e30 * (X + 1e6 - 1e6)", {"X": "normal(1, 1)", "H": "binomial(1, 1e-8)"}),
        ("Y = (log(C + X) - log(C)) / X", {"X": "uniform(0, 1)", "C": "uniform(1, 2)"}),
        ("Y = (A - B) / log(A / B)", {"A": "normal(10, 1)", "B": "normal(11, 1)"}),
        ("Y = X * 1e-200 * log1p(X * 1e-20)", {"X": "uniform(1, 2)"}),
    ],
)
def test_an_ordinary_model_hears_nothing_of_rounding(run, formulas, inputs):
    report = run(formulas, inputs)
    assert not any("Rounding" in warning for warning in report.warnings)
    assert report.estimates["Y.median"].half_width < 0.1
