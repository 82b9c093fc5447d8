"""The tornado, the correlations between outputs and the extreme trials."""

from statistics import NormalDist

import numpy as np
import pytest

import mcstudio
from mcstudio.api import Batch
from mcstudio.study.job import prepare

#: The mean of a standard normal's top tenth.
TOP = NormalDist().pdf(NormalDist().inv_cdf(0.9)) / 0.1
N = "normal(0, 1)"


def tornado(report):
    table = report.tables["tornado"]
    return {row[1]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


@pytest.mark.parametrize("design", ["random", "sobol"])
def test_the_tornado_has_signs_and_sizes_and_finds_nothing_in_noise(run, design):
    inputs = {"A": N, "B": N, "C": "uniform(-1, 1)", "D": N, "E": N, "risk": "binomial(1, 1e-4)"}
    report = run("Y = 1e9 + 3*A - 0.01*B + 4*C^2 + D*E + 500*risk", inputs, 1 << 19, design)
    rows = tornado(report)
    for name, change in {"A": 6 * TOP, "C": 0, "D": 0, "risk": 500}.items():
        assert abs(rows[name]["change"] - change) < 2 * rows[name]["error"] < 2, name
    assert [(name, row["effect"]) for name, row in rows.items()][:3] == [
        ("risk", "rises"),
        ("A", "rises"),
        ("C", "rises and falls"),
    ]
    assert rows["D"]["effect"] == rows["E"]["effect"] == "none seen"
    assert rows["C"]["highest mean"] - rows["C"]["lowest mean"] == pytest.approx(3.2, abs=0.4)
    plot = next(each for each in report.plots if each.title == "Y: tornado")
    assert plot.y_ticks == ("risk (rare)", "A", "C") and plot.note == "No clear effect of 3 inputs."


def test_a_tiny_part_of_a_sum_is_seen_and_so_is_a_correlated_input(run):
    rows = tornado(
        run(
            "Y = A - B/1000 + die + H", {"A": N, "B": N, "die": "binomial(2, 0.5)", "H": "binomial(1, 1e-12)"}
        )
    )
    assert rows["H"]["effect"] == "too few trials" and np.isnan(rows["H"]["change"])
    assert rows["B"]["effect"] == "falls" and rows["B"]["change"] == pytest.approx(-2e-3 * TOP, rel=0.03)
    assert rows["die"]["change"] == pytest.approx(2)
    row = tornado(run("Y = A", {"A": N, "B": N}, correlations=[["A", "B", -0.5]]))["B"]
    assert abs(row["change"] + TOP) < 2 * row["error"] < 0.2


@pytest.mark.parametrize("more", [0, 12])
def test_correlations_keep_their_digits_far_from_zero(run, more):
    lines = ["U = 1e12 + A", "V = A + B - 1e11", "W = 1e-200 * B", "bad = sqrt(A)"]
    lines += [f"x{k} = {k + 1} * A" for k in range(more)]
    table = run("\n".join(lines), {"A": N, "B": N}, 50_000).tables["output_correlations"]
    assert table.columns == table.row_labels and table.columns[:4] == ("U", "V", "W", "bad")
    half = 0.5**0.5
    expected = [[1, half, 0], [half, 1, half], [0, half, 1]]
    np.testing.assert_allclose(table.rows[:3, :3], expected, atol=4 / 8192**0.5)
    assert np.isnan(table.rows[3]).all()


def test_the_extremes_are_those_of_all_the_draws(study):
    outputs = {"Y": {"high_limit": 4}, "small": {}}
    job = prepare(
        study("step = sqrt(A + 3.5)\nY = step + B\nsmall = Y < -1.5", {"A": N, "B": N}, outputs=outputs)
    )
    model, draws = job.estimator, []
    state = model.start(job.stream(0))
    first, second = (
        model.draw(state, Batch(70_000, 70_000 * k, job.stream(k), job.stream(9), draws)) for k in (0, 1)
    )
    tables = {each.name: each for each in model.findings(state, first.merge(second)).tables}
    table, (a, b, y, small) = tables["extremes"], np.vstack(draws).T

    def trials(output, case):
        return [row[2] - 1 for row in table.rows if row[:2] == (output, case)]

    assert trials("Y", "lowest") == np.argsort(y)[:5].tolist()
    assert trials("Y", "highest, above the limit") == np.argsort(-y)[:5].tolist()
    assert trials("Y", "above the limit") == np.flatnonzero(y > 4)[:5].tolist()
    assert trials("Y", "undefined") == np.flatnonzero(np.isnan(y))[:5].tolist()
    assert trials("small", "true") == np.flatnonzero(small == 1)[:5].tolist()
    at = [row[2] - 1 for row in table.rows]
    assert table.details.names == ("A", "B", "step", "Y", "small")
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(
            table.details.values.T, np.array([a, b, np.sqrt(a + 3.5), y, small])[:, at]
        )


def test_the_tables_are_the_same_at_any_worker_count(study):
    given = study("Y = A*B\nZ = A + B", {"A": N, "B": N}, 300_000)
    one, three = (mcstudio.run(given, workers=count).to_json()["tables"] for count in (1, 3))
    assert one == three and {"tornado", "extremes", "output_correlations"} <= set(one)


def test_a_trial_has_the_units_of_lines_that_are_not_reported(run):
    inputs = {"hole": "normal(10 mm, 0.01 mm)", "shaft": "normal(9.9 mm, 0.01 mm)"}
    report = run("gap = hole - shaft\nY = 2 * gap", inputs, 20_000, outputs={"Y": {"unit": "um"}})
    details, row = report.tables["extremes"].details, tornado(report)["hole"]
    assert details.units == ("mm", "mm", "mm", "µm")
    np.testing.assert_allclose(details.values[:, 3], 2000 * details.values[:, 2])
    assert row["unit"] == "µm" and row["change"] == pytest.approx(40 * TOP, rel=0.03)
