"""The GUM result, against the GUM's own examples and against GTC."""

import math

import pytest

import mcstudio
from mcstudio.api import Curve
from mcstudio.study import examples
from mcstudio_plugins.estimators.model.gum import rounded_up

#: The value, standard uncertainty, degrees of freedom and k from GTC 1.5.2. Suncal 1.7.1 gives the same,
#: but for the degrees of freedom of inputs that share their observations, which it counts as independent.
GTC = [
    (
        "V^2/R",
        {"V": {"readings": [12.01, 11.98, 12.03, 12.0]}, "R": {"distribution": "normal(100, 0.2)", "df": 9}},
        [],
        (1.4412003, 0.0038148963, 10.246613, 2.2281389),
    ),
    (
        "A+B",
        {"A": {"readings": [1.2, 1.5]}, "B": "uniform(-0.5, 0.5)"},
        [],
        (1.35, 0.32532035, 22.124829, 2.0738731),
    ),
    (
        "m/(3.14159*d^2*h/4)",
        {
            "m": {"distribution": "normal(25.3, 0.01)", "df": 30},
            "d": {"readings": [1.201, 1.199, 1.204, 1.2, 1.197]},
            "h": {"distribution": "uniform(8.08, 8.12)", "df": 8},
        },
        [],
        (2.7608241, 0.00671137, 8.7775466, 2.3060041),
    ),
    (
        "20*log10(A/B)",
        {"A": {"readings": [2.01, 2.05, 1.98]}, "B": "normal(1, 0.004)"},
        [],
        (6.0783137, 0.094121139, 2.6808084, 4.3026527),
    ),
    (
        "4*9.8696*L/P^2",
        {"L": "triangular(0.993, 0.995, 0.997)", "P": "t(11, 2.001, 0.0008)"},
        [],
        (9.8104391, 0.011240315, 46.372583, 2.0128956),
    ),
    (
        "sqrt(A^2+B^2)",
        {
            "A": {"distribution": "normal(3, 0.1)", "df": 3.5},
            "B": {"distribution": "normal(4, 0.2)", "df": 6.2},
        },
        [],
        (5.0, 0.17088007, 7.7933509, 2.3646243),
    ),
    (
        "A*exp(-B*C)",
        {"A": "normal(10, 0.1)", "B": "uniform(0.29, 0.31)", "C": "normal(2, 0.05)"},
        [],
        (5.4881164, 0.11749355, math.inf, 1.959964),
    ),
    (
        "A-B",
        {
            "A": {"readings": [5.1, 5.3, 4.9, 5.6, 5.2, 5.0], "paired": True},
            "B": {"readings": [2.0, 2.3, 1.9, 2.4, 2.2, 2.1], "paired": True},
        },
        [],
        (3.0333333, 0.042163702, 5.0, 2.5705818),
    ),
    (
        "A*B+C",
        {
            "A": {"readings": [5.1, 5.3, 4.9, 5.6], "paired": True},
            "B": {"readings": [2.0, 2.3, 1.9, 2.2], "paired": True},
            "C": {"distribution": "normal(1, 0.5)", "df": 12},
        },
        [],
        (11.9725, 0.90196949, 5.9589186, 2.5705818),
    ),
    (
        "A*B/C+D",
        {
            "A": {"readings": [5.1, 5.3, 4.9], "paired": True},
            "B": {"readings": [2.0, 2.3, 2.2], "paired": True},
            "C": {"readings": [7.0, 7.2, 6.7], "paired": True},
            "D": {"readings": [0.1, 0.3, 0.2, 0.25]},
        },
        [],
        (1.7986244, 0.08128142, 3.4779846, 3.1824463),
    ),
    (
        "a+b*10+c",
        {
            "a": {"distribution": "normal(-0.1712, 0.0029)", "df": 9},
            "b": {"distribution": "normal(0.00218, 0.00067)", "df": 9},
            "c": "uniform(-0.005, 0.005)",
        },
        [["a", "b", -0.93]],
        (-0.1494, 0.0050491121, 19.863596, 2.0930241),
    ),
    (
        "A+B+C",
        {"A": "normal(1, 0.3)", "B": "normal(2, 0.4)", "C": {"readings": [3.1, 3.9, 3.3, 2.7]}},
        [["A", "B", 0.6]],
        (6.25, 0.67564784, 160.04525, 1.9749016),
    ),
]
THREE = {"X": {"readings": [10.1, 10.3, 10.2]}}


def rows(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def verdict(report):
    return rows(report.tables["validation"])[0]["verdict"]


@pytest.mark.parametrize(("formula", "inputs", "correlations", "expected"), GTC)
def test_it_agrees_with_gtc(run, formula, inputs, correlations, expected):
    report = run(f"Y = {formula}", inputs, 10, correlations=correlations)
    row = rows(report.tables["first_order"])[1]
    assert [row[key] for key in ("value", "standard uncertainty", "df", "k")] == pytest.approx(
        expected, rel=1e-6
    )
    assert row["U"] == pytest.approx(expected[1] * expected[3])
    assert not any("Welch" in note for note in report.notes)


def test_the_gauge_block_of_the_gum():
    report = mcstudio.run(examples.paths()["model-gauge-block"], workers=1)
    assert report.answers[0].text == (
        "l = (50.000838 ± 0.000093) mm, with k = 2.92 for 16 degrees of freedom and 99% coverage"
    )
    simulated, linear = rows(report.tables["first_order"])
    assert (linear["standard uncertainty"], linear["df"]) == pytest.approx((31.66e-6, 16.75), rel=2e-4)
    assert simulated["standard uncertainty"] == pytest.approx(36e-6, abs=0.5e-6)  # JCGM 101, 9.5
    d = rows(report.tables["budget"])[1]
    assert (d["type"], d["unit"], d["df"], d["description"]) == ("A", "nm", 24, "Mean measured difference")
    shown = {row["input"]: row for row in rows(next(t for t in report.shown_tables if t.name == "budget"))}
    figures = ("value", "standard uncertainty", "sensitivity coefficient", "contribution")
    assert [shown["ls"][key] for key in figures] == ["50.000623 mm", "25 nm", "1", "25 nm"]
    assert [shown["d_theta"][key] for key in figures] == ["0 K", "0.02887 K", "−575 nm/K", "16.6 nm"]
    assert d["contribution"] == pytest.approx(5.8e-6)


def test_the_resistance_and_reactance_of_the_gum():
    report = mcstudio.run(examples.paths()["model-resistance-reactance"], workers=1)
    linear = rows(report.tables["first_order"])[1::2]
    assert [row["value"] for row in linear] == pytest.approx([127.732, 219.847, 254.260], abs=5e-4)
    assert [row["standard uncertainty"] for row in linear] == pytest.approx(
        [0.0711, 0.2956, 0.2363], abs=5e-5
    )
    r, x, _ = rows(report.tables["first_order_correlations"])
    assert (r["X"], r["Z"], x["Z"]) == pytest.approx((-0.588, -0.485, 0.993), abs=5e-4)
    assert verdict(report) == "validated" and not report.warnings


def test_it_says_where_welch_satterthwaite_does_not_apply(run):
    inputs = {"A": {"distribution": "normal(0, 1)", "df": 5}, "B": "normal(0, 1)"}
    report = run("Y = A + B\nZ = 2*A", inputs, 10, correlations=[["A", "B", 0.5]])
    assert rows(report.tables["first_order"])[1]["df"] == pytest.approx(5)
    (note,) = (note for note in report.notes if "Welch" in note)
    assert "to Y, since A, B" in note


@pytest.mark.parametrize("formula", ["X", "1/X", "exp(X)", "log(X - 5)"])
@pytest.mark.parametrize("count", [3, 5])
def test_few_readings_raise_no_alarm_and_meet_a_tolerance(run, formula, count):
    inputs = {"X": {"readings": [10.1, 10.3, 10.2, 10.0, 10.4][:count]}}
    report = run(f"Y = {formula}", inputs, {"relative_tolerance": 0.01, "samples": 3_000_000})
    assert not report.warnings and all(answer.trusted for answer in report.answers)
    assert report.samples < 3_000_000


def test_another_cause_of_heavy_tails_is_still_a_warning(run):
    inputs = {"X": {"readings": [10.1, 10.3, 10.2, 10.0, 10.4]}, "D": "normal(1, 1)"}
    assert "D can reach a pole" in run("Y = X/D", inputs, 20_000).warnings[0]


def test_three_readings_give_a_statement_and_a_t_curve(run):
    report = run("Y = X", THREE)
    assert (
        report.answers[0].text == "Y = 10.20 ± 0.25, with k = 4.30 for 2 degrees of freedom and 95% coverage"
    )
    assert report.answers[1].text.endswith("by Monte Carlo")
    cumulative = next(plot for plot in report.plots if plot.title == "Y: cumulative")
    curve = next(layer for layer in cumulative.layers if layer.label == "first order (GUM)")
    t = (curve.x - 10.2) / (0.1 / math.sqrt(3))
    assert curve.y == pytest.approx(0.5 + t / 2 / (2 + t * t) ** 0.5)


@pytest.mark.parametrize(
    ("distribution", "trials", "digits", "expected"),
    [
        ("normal(0, 2)", 100_000, 2, "validated"),
        ("normal(0, 2)", 1000, 2, "needs more trials"),
        ("uniform(-3.5, 3.5)", 100_000, 2, "not validated"),
        ("triangular(-5, 0, 5)", 100_000, 2, "not validated"),
        ("triangular(-5, 0, 5)", 100_000, 1, "validated"),
    ],
)
def test_validation_puts_the_result_to_quote_first(run, distribution, trials, digits, expected):
    report = run("Y = X", {"X": distribution}, trials, measurement="yes", validation_digits=digits)
    assert verdict(report) == expected
    assert rows(report.tables["validation"])[0]["delta"] == pytest.approx(5 * 10.0**-digits)
    assert report.answers[0].text.endswith("by Monte Carlo") == (expected == "not validated")
    assert "Quote this one" in report.answers[0].detail


@pytest.mark.parametrize(("given", "expected"), [(10.47, 11), (28.05, 28), (0.3, 0.3), (9.95e-7, 1e-6)])
def test_an_uncertainty_is_rounded_as_in_the_gum(given, expected):
    assert rounded_up(given) == expected


@pytest.mark.parametrize(("inputs", "choice"), [({"X": "triangular(1, 2, 9)"}, "auto"), (THREE, "no")])
def test_other_models_hear_nothing_of_the_gum(run, inputs, choice):
    report = run("cost = X^2", inputs, 20_000, measurement=choice)
    words = [
        *report.notes,
        *(each.text + each.detail for each in report.answers),
        *map(repr, report.shown_tables),
    ]
    words += [layer.label for plot in report.plots for layer in plot.layers if isinstance(layer, Curve)]
    assert "GUM" not in " ".join(words)
    assert report.tables["first_order"].rows[1][1] == "first order (GUM)" and "budget" in report.tables


def test_a_series_keeps_its_digits_beside_a_constant(run):
    report = run("Y = c*(1 - cos(x))/x^2", {"x": "normal(1e-7, 1e-8)", "c": 2}, 100)
    assert rows(report.tables["first_order"])[1]["value"] == pytest.approx(1, abs=1e-12)
