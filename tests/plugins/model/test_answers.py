"""A model's answers. Each run is long enough that its error cannot reach the digits asserted."""

import re

import pytest

from mcstudio.api import Estimate
from mcstudio.stats.intervals import proportion_estimate
from mcstudio.toolkit.output_answers import probability_answer, with_range

NORMAL = {"X": "normal(0, 1)"}


def test_the_answer_is_the_outputs_own_interval_and_not_the_simulations_error(run):
    # 2.576 x 36.1 = 92.99, and the ends' errors are 0.35.
    (answer,) = run("l = 50000838 + 36.1 * X", NORMAL, 1_000_000, coverage=0.99).answers
    assert (answer.text, answer.output, answer.trusted) == ("l = 50,000,838 ± 93 (99%)", "l", True)
    assert "standard deviation is 36." in answer.detail
    assert re.search(r"simulation's own error in these figures is up to ± 0\.\d\d\.$", answer.detail)


@pytest.mark.parametrize(
    ("formula", "inputs", "text", "trusted"),
    [
        ("Y = exp(X)", NORMAL, r"Y = 1\.[67] \(95%: 0\.14 to 7\.[012]\)", True),
        ("Y = N", {"N": "binomial(10, 0.5)"}, r"Y = 5\.0 \(95%: 2 to 8\)", True),
        ("Y = C", {"C": "t(1)"}, r"Y: median 0 ± 13 \(95%\)", True),
        ("Y = 100 * H", {"H": "binomial(1, 0.001)"}, r"Y = 0 in 99\.\d+% of trials", True),
        ("Y = 2 * k", {"k": 1.25}, r"Y = 2\.5", True),
        ("Y = sqrt(X)", NORMAL, r"Y = 0\.82 .*, undefined in 50%", False),
        ("Y = X > 1", NORMAL, r"Y: 15\.[89]% of the time", True),
        ("Y = X > 9", NORMAL, r"Y: less than 1 time in 270,000", True),
        ("Y = X < 9", NORMAL, r"Y: false less than 1 time in 270,000", True),
        ("Y = k > 1", {"k": 2}, r"Y: always", True),
        ("Y = degrees(atan2(X, -10))", NORMAL, r"Y = 180 ± 11 \(95%\)", True),
    ],
)
def test_each_kind_of_output_is_stated_as_what_it_is(run, formula, inputs, text, trusted):
    (answer,) = run(formula, inputs, 1_000_000).answers
    assert re.fullmatch(text, answer.text)
    assert answer.trusted == trusted


def test_a_missing_mean_is_named_and_too_few_trials_are_not_trusted(run):
    assert "no mean" in run("Y = C", {"C": "t(1)"}).answers[0].detail
    assert not run("Y = X", NORMAL, 8).answers[0].trusted


def test_an_output_that_wraps_round_says_so(run):
    (answer,) = run("t = X - 24 * floor(X / 24)", NORMAL).answers
    assert answer.detail.startswith("It wraps round by 24, so its values form two groups.")


def test_outputs_that_no_line_uses_come_first_and_constants_last(run):
    report = run("k = 2; a = k * X; b = a + 1; fails = b > 3", NORMAL, 1000)
    assert [answer.output for answer in report.answers] == ["fails", "b", "a", "k"]
    assert all(each.label and each.name.startswith(f"{each.output}.") for each in report.estimates.values())


@pytest.mark.parametrize(
    ("hits", "count", "text"),
    [
        (1587, 10**10, "1 time in 6.3 million"),
        (1, 10**6, "1 time in 170,000 to 20 million"),  # 0.051 to 5.7 hits.
        (42, 3 * 10**7, "1 time in 700,000"),
        (999_000, 10**6, "all but 1 time in 1,000"),
        (0, 20, "less than 17% of the time"),
        (29_200, 10**6, "2.92% of the time"),
    ],
)
def test_a_probability_has_the_digits_that_its_hits_support(hits, count, text):
    assert (
        probability_answer("f", proportion_estimate("f", hits, count), count, "trials").text == f"f: {text}"
    )


def test_a_large_simulation_error_takes_digits_from_the_range():
    values = [Estimate("", value, value - 12, value + 12) for value in (1234.0, 1163.0, 1305.0)]
    assert with_range(*values, "95%") == "1230 ± 70 (95%)"
