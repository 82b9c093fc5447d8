"""Readings and degrees of freedom are drawn as JCGM 101 says."""

import numpy as np
import pytest
from scipy import stats

from mcstudio.api import InputError
from mcstudio.study.job import prepare
from mcstudio.study.migrations import upgraded
from mcstudio.toolkit.evaluations import of_stated
from mcstudio.toolkit.input_fields import StatedInput
from mcstudio.toolkit.unseen.scores import Marginals, Scores

A, B, C = [5.0, 7.1, 6.2, 4.4], [1.0, 2.2, 1.5, 0.8], [3.0, 2.0, 9.0, 4.0]
PAIRED = {name: {"readings": values, "paired": True} for name, values in zip("ABC", (A, B, C), strict=True)}


def fits(values, law):
    return stats.kstest(values, law.cdf).pvalue > 1e-4


def of_mean(readings):
    return stats.t(len(readings) - 1, np.mean(readings), stats.sem(readings))


@pytest.mark.parametrize("design", ["random", "sobol"])
def test_any_sum_of_paired_readings_is_drawn_as_its_own_readings_would_be(draws, design):
    found = draws("Y = A - 2*B\nZ = A + B - C", PAIRED, 1 << 15, design=design)
    a, b, c = np.array([A, B, C])
    for name, readings in {"A": a, "C": c, "Y": a - 2 * b, "Z": a + b - c}.items():
        assert fits(found[name], of_mean(readings)), name


def test_correlated_normals_with_the_same_df_are_a_joint_t(draws):
    inputs = {name: {"distribution": "normal(0, 1)", "df": 2} for name in "AB"}
    found = draws("Y = A + B", inputs, 1 << 15, correlations=[["A", "B", -0.9]])
    assert fits(found["A"], stats.t(2)) and fits(found["Y"], stats.t(2, 0, 0.2**0.5))


def test_the_search_sees_the_same_joint_t_and_its_boxes_hold_it(study):
    space = Scores(Marginals(prepare(study("Y = A - 2*B", PAIRED)).estimator._inputs), "A")
    scores = np.random.default_rng(1).standard_normal((3, 5000))
    a, b, _ = space.values(scores)
    assert fits(a - 2 * b, of_mean(np.array(A) - 2 * np.array(B)))
    values = space.values(3 * scores)
    low, high = space.ranges(3 * scores - np.abs(scores[::-1]), 3 * scores + 0.1)
    assert ((low <= values) & (values <= high)).all()


@pytest.mark.parametrize("design", ["random", "sobol"])
def test_a_rectangle_with_df_has_inexact_limits(draws, design):
    found = draws("Y = X", {"X": {"distribution": "uniform(9, 11)", "df": 2}}, 1 << 15, design=design)
    generator = np.random.default_rng(1)
    widths = generator.uniform(0.5, 1.5, 1 << 15)
    assert stats.ks_2samp(found["X"], 10 + generator.uniform(-widths, widths)).pvalue > 1e-4


@pytest.mark.parametrize("df", [1, 50, 1e6])
def test_inexact_limits_have_exact_quantiles(df):
    drawn = of_stated(StatedInput.parse({"distribution": "uniform(-1, 1)", "df": df})).drawn
    levels = np.append(np.geomspace(1e-12, 0.5, 60), 0.9)
    assert drawn.cdf(drawn.quantile(levels)) == pytest.approx(levels, rel=1e-6, abs=0)


def test_readings_come_from_a_file_with_gaps(draws, tmp_path):
    (path := tmp_path / "log.csv").write_text("d,e\n1,5\n,6\n4,7\n2,9\n")
    found = draws("Y = d", {"d": {"readings": str(path), "column": "d"}}, 1 << 14)
    assert fits(found["d"], of_mean([1, 4, 2]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (A, "Say what these values are"),
        ({"readings": [1.0]}, "One reading"),
        ({"distribution": "t(3, 0, 1)", "df": 5}, "its own degrees"),
    ],
)
def test_refusals(study, given, message):
    with pytest.raises(InputError, match=message) as caught:
        prepare(study("Y = X", {"X": given}))
    assert "inputs.X" in caught.value.field


def test_a_format_1_list_is_still_resampled_and_a_note_says_so(study, run):
    inputs = upgraded({**study("Y = X", {"X": A}), "format": 1})["parameters"]["inputs"]
    report = run("Y = X", inputs, 1000)
    assert report.estimates["Y.high"].value == max(A)
    assert any("give them as readings" in note for note in report.notes)
