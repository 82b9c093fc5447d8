import json
import math
import re

import numpy as np
import pytest
from scipy import stats

import mcstudio
from mcstudio.core.errors import InputError
from mcstudio.study.files import write_study
from mcstudio.study.job import prepare

UNIT = "normal(0, 1)"
LOGNORMAL = "lognormal(log_mean=0, log_sd=1)"
COIN = "binomial(1, 0.2)"
TABLE = {"a": [1, 2, 3, 4, None], "b": [10, 20, 30, 40, 50]}


def misses(first, second, target):
    """Whether a correlation is more than four standard errors from its target, judged by 32 parts."""
    parts = [np.corrcoef(a, b)[0, 1] for a, b in zip(np.split(first, 32), np.split(second, 32), strict=True)]
    return abs(np.corrcoef(first, second)[0, 1] - target) > 4 * np.std(parts) / math.sqrt(32)


@pytest.fixture
def refusal(study):
    def refuse(*given, **named):
        with pytest.raises(InputError) as caught:
            prepare(study(*given, **named))
        return caught.value

    return refuse


@pytest.mark.parametrize(
    ("first", "second", "target"),
    [
        (UNIT, "normal(5, 3)", -0.7),
        ("uniform(0, 1)", "exponential(mean=2)", 0.8),
        (LOGNORMAL, LOGNORMAL, -0.3),
        (COIN, COIN, 0.97),
        (COIN, "poisson(1.5)", -0.4),
        ("arcsine(0, 1)", {"data": [1, 1, 2, 3, 5, 8, 13, 40]}, 0.6),
        ("t(6, 0, 1)", {"data": np.linspace(0, 1, 9000) ** 3}, 0.5),
    ],
)
def test_the_inputs_get_the_pearson_correlation_typed(draws, first, second, target):
    found = draws("Y = A + B", {"A": first, "B": second}, correlations=[["A", "B", target]])
    assert not misses(found["A"], found["B"], target)


def test_that_check_fails_if_the_normal_scores_get_it_instead(draws):
    found = draws("Y = A + B", dict.fromkeys("AB", UNIT), correlations=[["A", "B", -0.3]])
    assert misses(np.exp(found["A"]), np.exp(found["B"]), -0.3)


def test_a_design_keeps_correlations_and_pairs(draws):
    paired = {name.upper(): {"data": TABLE, "column": name, "paired": True} for name in "ab"}
    inputs = {**paired, "C": UNIT, "D": "uniform(0, 1)", "E": UNIT}
    found = draws("Y = A + B + C + D + E", inputs, design="latin-hypercube", correlations=[["C", "D", 0.9]])
    assert not misses(found["C"], found["D"], 0.9)
    assert not misses(found["A"], found["D"], 0)
    assert not misses(found["C"], found["E"], 0)
    assert (found["B"] == 10 * found["A"]).all()


@pytest.mark.parametrize("distribution", [UNIT, LOGNORMAL, COIN])
def test_a_correlation_of_one_gives_equal_draws(draws, distribution):
    correlations = [["A", "B", 1], ["A", "C", 0.3], ["B", "C", 0.3]]
    found = draws(
        "Y = A - B + 0 * C", {"A": distribution, "B": distribution, "C": UNIT}, correlations=correlations
    )
    assert np.abs(found["Y"]).max() < 1e-12 < found["A"].std()


@pytest.mark.parametrize(
    ("first", "second", "target", "reach"),
    [
        (LOGNORMAL, LOGNORMAL, -0.5, (-1 / math.e, 1)),
        (UNIT, "uniform(0, 1)", 1, (-math.sqrt(3 / math.pi), math.sqrt(3 / math.pi))),
        (COIN, COIN, -0.3, (-0.25, 1)),
    ],
)
def test_an_unreachable_correlation_is_refused_with_the_range(refusal, study, first, second, target, reach):
    inputs = {"A": first, "B": second}
    error = refusal("Y = A + B", inputs, correlations=[["A", "B", target]])
    ends = [float(end) for end in re.search(r"unreachable.* only (\S+) to (\S+)\.$", error.message).groups()]
    assert ends == pytest.approx(reach, abs=1.2e-4)
    for end in ends:
        prepare(study("Y = A + B", inputs, correlations=[["A", "B", end]]))


@pytest.mark.parametrize("distribution", [UNIT, "uniform(0, 1)"])
def test_a_conflict_names_its_inputs_and_offers_a_set_that_works(refusal, study, distribution):
    inputs = dict.fromkeys("ABCDE", distribution)
    typed = [["A", "B", 0.9], ["B", "C", 0.9], ["A", "C", -0.9], ["D", "E", 0.5]]
    message = refusal("Y = A + B + C + D + E", inputs, correlations=typed).message
    assert "among A, B and C cannot" in message
    offered = [json.loads(entry) for entry in re.findall(r"\[.*?\]", message)]
    assert [value for _, _, value in offered] == pytest.approx([0.5, 0.5, -0.5], abs=0.02)
    prepare(study("Y = A + B + C + D + E", inputs, correlations=[*offered, typed[3]]))


@pytest.mark.parametrize(
    ("correlations", "words"),
    [
        ([["A", "b", 0.5]], "Did you mean 'B'"),
        ([["A", "A", 0.5]], "itself"),
        ([["A", "B", 1.5]], "from -1 to 1"),
        ([["A", "B", ""]], "from -1 to 1"),
        (["A", "B", 0.5], "two names and a number"),
        ([["A", "B", 0.5], ["B", "A", 0.4]], "two correlations"),
        ([["A", "c", 0.5]], "constant"),
        ([["A", "T", 0.5]], "no finite variance"),
    ],
)
def test_bad_correlations_are_refused(refusal, correlations, words):
    error = refusal("Y = A + B", {"A": UNIT, "B": UNIT, "c": 1, "T": "t(2, 0, 1)"}, correlations=correlations)
    assert error.field == "parameters.correlations"
    assert words in error.message


@pytest.mark.parametrize(
    ("inputs", "field", "words"),
    [
        ({"a": UNIT}, "A", "No formula uses a"),
        ({"A": "lognormal(5, 0.4)"}, "A", "ambiguous"),
        ({"A": UNIT, "Y": UNIT}, "Y", "defined by a formula"),
        ({"A": {"data": TABLE}}, "A", "2 columns"),
        ({"A": {"data": TABLE, "column": "c"}}, "A", "no column 'c'"),
        ({"A": {"data": [1, 2], "paired": True}, "B": {"data": [1], "paired": True}}, "B", "same number"),
    ],
)
def test_a_bad_input_is_named(refusal, inputs, field, words):
    error = refusal("Y = A", inputs)
    assert error.field == f"parameters.inputs.{field}"
    assert words in error.message


def test_data_inputs_are_independent_unless_paired(draws, run):
    inputs = {name.upper(): {"data": TABLE, "column": name} for name in "ab"}
    found = draws("Y = B / A", inputs)
    assert (set(found["A"]), set(found["B"])) == ({1, 2, 3, 4}, {10, 20, 30, 40, 50})
    assert not misses(found["A"], found["B"], 0)
    paired = {name: {**source, "paired": True} for name, source in inputs.items()}
    assert set(draws("Y = B / A", paired)["Y"]) == {10}
    assert "Rows with gaps were left out of A, B: 1 of 5." in run("Y = B / A", paired, 100).notes


def test_a_users_own_e_wins_over_the_constant(run):
    assert run("Y = e", {"e": 5}, 10).estimates["Y.mean"].value == 5
    assert "2.718" in run("Y = e", {}, 10).notes[0]


def test_a_saved_study_holds_its_data_and_gives_the_same_result(study, tmp_path):
    (tmp_path / "readings.csv").write_text("a,b\n1,5\n2,7\n4,8\n")
    inputs = {"A": {"data": "readings.csv", "column": "a"}, "B": UNIT, "c": 2.5}
    job = prepare(study("Y = A * B + c", inputs, 1000, correlations=[["A", "B", 0.3]]), tmp_path)
    (tmp_path / "readings.csv").unlink()
    write_study(tmp_path / "saved.toml", job.study())
    direct, saved = (mcstudio.run(source).to_json() for source in (job.study(), tmp_path / "saved.toml"))
    assert direct["estimates"] == saved["estimates"]


def test_a_correlation_allows_for_variance_beyond_the_reach_of_floats(study):
    job = prepare(study("Y = A", {"A": UNIT, "B": "t(2.05)"}, correlations=[["A", "B", 0.1]]))
    # With a normal partner, the Pearson correlation is that of the scores times E[Z B(Z)] / sd.
    scores = np.linspace(-8, 0, 2001)
    products = scores * stats.t(2.05).ppf(stats.norm.cdf(scores)) * stats.norm.pdf(scores)
    factor = 2 * np.trapezoid(products, scores) / stats.t(2.05).std()
    assert job.estimator._inputs.copula.factor[1, 0] * factor == pytest.approx(0.1, rel=1e-4)


def test_inputs_share_one_reading_of_a_file_and_report_how_it_was_read(study, run, tmp_path):
    (tmp_path / "d.csv").write_text("n;a;b\nx;1,5;2\ny;2,5;3\nTotal;4;5\n")
    inputs = {name: {"data": str(tmp_path / "d.csv"), "column": name} for name in "ab"}
    sources = prepare(study("Y = a + b", inputs)).estimator.parameters.inputs
    assert sources["a"].data is sources["b"].data
    assert sum("as a total" in note for note in run("Y = a + b", inputs, 100).notes) == 1


def test_an_array_is_data(draws):
    assert set(draws("Y = X", {"X": np.array([1.0, 4.0])}, 100)["X"]) == {1, 4}
