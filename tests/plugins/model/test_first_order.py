import math

import pytest

from benchmarks.speed.model import MASS


@pytest.fixture
def budget(run):
    """The budget's rows by input, as dicts; the first-order total is under "(combined)"."""

    def rows(*given, **named):
        table = run(*given, 100, **named).tables["budget"]
        return {row[1]: dict(zip(table.columns, row, strict=True)) for row in reversed(table.rows)}

    return rows


def test_mass_calibration_has_the_published_budget(run, budget):
    formula, inputs = f"Y = {MASS[0]}", {name: f"{law}({a}, {b})" for name, (law, a, b) in MASS[1].items()}
    rows = budget(formula, inputs)
    assert [rows[name]["sensitivity coefficient"] for name in "mdawr"] == [1, 1, 0, 0, 0]
    assert rows["a"]["standard uncertainty"] == pytest.approx(0.1 / math.sqrt(3))
    assert rows["(combined)"]["standard uncertainty"] == pytest.approx(math.hypot(0.05, 0.02))
    report = run(formula, inputs, measurement="yes")
    assert report.tables["first_order"].rows[1][2:6] == pytest.approx(
        (1.234, 0.0539, 1.1285, 1.3395), abs=1e-4
    )
    assert "not valid" in report.notes[0]


def test_a_linear_model_of_normals_agrees(run):
    assert not run("Y = 2 * A - B", {"A": "normal(1, 1)", "B": "normal(0, 2)"}, measurement="yes").notes


@pytest.mark.parametrize(
    ("formula", "distribution", "slope"),
    [
        ("exp(X)", "normal(1, 5)", math.e),
        ("sqrt(X)", "normal(0.01, 1)", 5),
        ("sin(200 * X)", "normal(0, 1)", 200),
        ("1e9 + X", "normal(0, 1e-3)", 1),
        ("(1e9 + X) - 1e9", "normal(0, 1e-1)", 1),
        ("X^2", "normal(1e9, 1e-3)", 2e9),
        ("1 / X", "normal(1e-30, 1e-31)", -1e60),
        ("X^3", "normal(0, 1)", 0),
        ("X^2", 3, 6),
        ("log(X)", "exponential(mean=1)", 1),
        ("1 / X", "exponential(mean=1000)", -1e-6),
        ("1 / X", "normal(1, 1)", -1),
        ("1 / X", "normal(1e-8, 1)", -1e16),
        ("sin(128 * pi * X)", "normal(0, 1)", 128 * math.pi),
        ("exp(-1e6 * X^2)", "normal(1e-3, 1)", -2e3 / math.e),
        ("X + max(0, 0.01 - abs(X))", "normal(0.005, 1)", 0),
    ],
)
def test_sensitivity_coefficients(budget, formula, distribution, slope):
    found = budget(f"Y = {formula}", {"X": distribution})["X"]["sensitivity coefficient"]
    assert found == pytest.approx(slope, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("formula", "distribution"), [("floor(X)", "normal(0, 1)"), ("X", "truncate(t(2, 0, 1), low=0)")]
)
def test_it_says_when_there_is_no_first_order_result(run, formula, distribution):
    assert (
        "no first-order result" in run(f"Y = {formula}", {"X": distribution}, 100, measurement="yes").notes[0]
    )


def test_correlations_enter_the_combined_uncertainty(budget):
    rows = budget("Y = A - B", {"A": "normal(0, 3)", "B": "normal(0, 4)"}, correlations=[["A", "B", 0.5]])
    assert rows["(combined)"]["standard uncertainty"] == pytest.approx(math.sqrt(13))
    assert rows["(correlations)"]["share of variance (%)"] == pytest.approx(-1200 / 13)


def test_paired_data_brings_its_own_correlation(budget):
    inputs = {"A": {"data": [1, 2, 3], "paired": True}, "B": {"data": [2, 4, 6], "paired": True}}
    assert budget("Y = B - A", inputs)["(combined)"]["standard uncertainty"] == pytest.approx(
        math.sqrt(2 / 3)
    )
