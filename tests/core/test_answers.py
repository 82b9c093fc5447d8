"""Results in words."""

import math
import re
from decimal import Decimal

import numpy as np
import pytest

from mcstudio.api import Answer, Estimate, Report, Table, answer_for, answer_for_all, stated, subscripted
from mcstudio.core import answers


def report_of(*estimates, **fields):
    return Report("finished", 1, 10, 0.1, {each.name: each for each in estimates}, **fields)


def bounded(values, bound):
    labels = subscripted("λ", len(values))
    return [
        Estimate(label, value, value - bound, value + bound, guaranteed=True)
        for label, value in zip(labels, values, strict=True)
    ]


def read(text):
    """The value and the error that a reader would take from `stated`."""
    plain = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")).replace(" × 10", "e")
    if shared := re.fullmatch(r"\((.*) ± (.*)\)(e.*)", plain):
        return Decimal(shared[1] + shared[3]), Decimal(shared[2] + shared[3])
    return tuple(map(Decimal, plain.split(" ± ")))


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (3.14159, 0.0032, "3.1416 ± 0.0032"),
        (-1234567.84, 3, "−1,234,567.8 ± 3.0"),
        (1.65e7, 2.2e5, "16,500,000 ± 220,000"),
        (1.2e-7, 3.1e-8, "(1.20 ± 0.31) × 10⁻⁷"),
        (1e-5, 1e-7, "(1.000 ± 0.010) × 10⁻⁵"),
        (1.65e15, 2e12, "(1.6500 ± 0.0020) × 10¹⁵"),
        (-2.5, 1e-9, "−2.5000000000 ± 1.0 × 10⁻⁹"),
        (1e-20, 3e-9, "0 ± 3.0 × 10⁻⁹"),
        (-1e-9, 0.1, "0.00 ± 0.10"),
        (5, math.inf, "5 ± ∞"),
        (-math.inf, 1, "−∞"),
        (1 / 3, None, "0.333333"),
        (12345, math.nan, "12,345"),
    ],
)
def test_a_number_has_the_digits_that_its_error_supports(value, error, text):
    assert stated(value, error) == text


def test_a_number_without_its_error_is_written_as_with_it():
    assert stated(1.65e7, 2.2e5, with_error=False) == "16,500,000"


def test_what_is_read_is_what_was_meant_and_a_bound_still_holds():
    generator = np.random.default_rng(1)
    for power, gap, first, second in generator.uniform(
        [-30, -12, -1, 0.1], [30, 2, 1, 1], (2000, 4)
    ).tolist():
        value, error = first * 10**power, second * 10 ** (power + gap)
        shown, width = map(float, read(stated(value, error)))
        assert abs(shown - value) <= 0.051 * error and width == pytest.approx(error, rel=0.051)
        (estimate,) = bounded([value], error)
        middle, reach = read(answer_for(estimate).text.partition(" = ")[2])
        assert float(middle - reach) <= estimate.low and estimate.high <= float(middle + reach)


def test_an_answer_names_its_error_as_the_simulations():
    answer = answer_for(Estimate("p", 0.5, 0.48, 0.52, label="Chance", trusted=False))
    assert answer.detail == "The ± is the simulation's error (95% interval)."
    assert answers.sentence(answer) == "Unreliable: Chance = 0.500 ± 0.020"


@pytest.mark.parametrize(("high", "ends"), [(0.003, "0.0000 to 0.0030"), (math.inf, "0 to ∞")])
def test_a_lopsided_interval_is_given_by_its_ends(high, ends):
    answer = answer_for(Estimate("p", 0.0, 0.0, high))
    assert "±" not in answer.text and ends in answer.detail


def test_no_value_is_no_number():
    assert answer_for(Estimate("p", math.nan)).text == "p has no value"


@pytest.mark.parametrize(
    ("values", "bound", "text"),
    [
        ([-2.52419935, 2.0], 1e-14, "λ₁ = −2.5242, λ₂ = 2"),
        ([1e6 + 0.1, 1e6 + 0.2], 1e-8, "λ₁ = 1,000,000.1, λ₂ = 1,000,000.2"),
        ([2 / 3, 2 / 3 + 1e-15], 1e-14, "λ₁ = 0.666667, λ₂ = 0.666667"),
        ([1e-17, 1.0], 2.04e-14, "λ₁ = 0 ± 2.1 × 10⁻¹⁴, λ₂ = 1"),
        ([123456789.0], 100.0, "λ₁ = 1.23457 × 10⁸"),
        (range(1, 1001), 1e-9, "λ₁ = 1, λ₂ = 2, λ₃ = 3, λ₄ = 4, λ₅ = 5, λ₆ = 6 and 994 more"),
    ],
)
def test_a_list_has_the_digits_that_matter_and_counts_the_rest(values, bound, text):
    answer = answer_for_all(bounded(values, bound))
    assert answer.text == text
    assert "simulation's error" in answer.detail and "guaranteed" in answer.detail


def test_an_estimator_that_says_nothing_has_the_first_estimate_of_each_output_stated():
    report = report_of(
        Estimate("a.mean", 1.0, label="Mean", output="a"),
        Estimate("a.sd", 2.0, output="a"),
        Estimate("b.mean", 3.0, output="b"),
    )
    assert [each.text for each in answers.answers_of(report)] == ["a: Mean = 1", "b.mean = 3"]
    assert answers.headline(report_of(Estimate("x", 1.0), answers=(Answer("One"),))) == "One"
    assert answers.headline(report_of()) == ""
    assert answers.listed(report) == "a: Mean = 1 · 1 more output"


def test_rows_are_called_after_their_estimates():
    table = Table("t", ("a",), ((1,), (2,)), ("lambda_1", "total"))
    assert answers.row_headings(table, report_of(Estimate("lambda_1", 1.0, label="λ₁"))) == ["λ₁", "total"]
