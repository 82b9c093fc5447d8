"""A quick subset of `python -m benchmarks.calibration`."""

import dataclasses

import pytest
from scipy.stats import binom, norm

from benchmarks import calibration
from benchmarks.calibration.__main__ import LEAST_COVERAGE, MOST_COVERAGE, coverage
from benchmarks.harness import modules_of
from mcstudio.stats import intervals

SEEDS = 200
PROBLEMS = [problem for module in modules_of(calibration, []) for problem in module.PROBLEMS if problem.quick]
PI = next(problem for problem in PROBLEMS if problem.study["estimator"] == "pi")
#: An interval that holds 93% of the time falls below this count in one test of ten thousand.
FEWEST = binom.ppf(1e-4, SEEDS, LEAST_COVERAGE)
#: One that holds 97% of the time may well never miss in so few runs, so the upper limit is on its inner
#: half. With normal errors that holds 72% of the time, and passes this count in one test of ten thousand.
MOST_BY_HALF = binom.isf(1e-4, SEEDS, 2 * norm.cdf(norm.ppf((1 + MOST_COVERAGE) / 2) / 2) - 1)


def faults(problem):
    found = {}
    for name, count in coverage(problem, SEEDS).items():
        if count.held < (SEEDS if count.guaranteed else FEWEST):
            found[name] = "misses too often"
        elif count.held_by_half > MOST_BY_HALF and not problem.conservative:
            found[name] = "too wide"
    return found


@pytest.mark.parametrize(
    "problem", PROBLEMS, ids=lambda problem: f"{problem.study['estimator']}: {problem.name}"
)
def test_intervals_hold_the_truth_and_are_no_wider_than_that_needs(problem):
    assert faults(problem) == {}


def test_an_estimator_that_is_off_by_two_standard_errors_would_fail():
    study = {"estimator": "pi", "stop": {"samples": 10_000}}
    shifted = dataclasses.replace(PI, study=study, truth={"pi": PI.truth["pi"] + 2 * 0.0164})
    assert faults(shifted) == {"pi": "misses too often"}


def test_intervals_twice_as_wide_would_fail_unless_the_problem_says_why(monkeypatch):
    sound = intervals.proportion_estimate

    def doubled(*arguments, **options):
        usual = sound(*arguments, **options)
        return usual.replace(low=2 * usual.low - usual.value, high=2 * usual.high - usual.value)

    monkeypatch.setattr(intervals, "proportion_estimate", doubled)
    assert faults(PI) == {"pi": "too wide"}
    assert faults(dataclasses.replace(PI, conservative="discrete")) == {}
