"""A quick subset of `python -m benchmarks.calibration`."""

import dataclasses

import pytest
from scipy.stats import binom

from benchmarks import calibration
from benchmarks.calibration.__main__ import coverage
from benchmarks.harness import modules_of

SEEDS = 200
PROBLEMS = [problem for module in modules_of(calibration, []) for problem in module.PROBLEMS if problem.quick]
#: An interval that holds 93% of the time falls below this count in one test of ten thousand.
FEWEST = binom.ppf(1e-4, SEEDS, 0.93)


@pytest.mark.parametrize(
    "problem", PROBLEMS, ids=lambda problem: f"{problem.study['estimator']}: {problem.name}"
)
def test_intervals_hold_the_truth(problem):
    for name, count in coverage(problem, SEEDS).items():
        assert count.held >= (SEEDS if count.guaranteed else FEWEST), name


def test_an_estimator_that_is_off_by_two_standard_errors_would_fail():
    problem = next(problem for problem in PROBLEMS if problem.study["estimator"] == "pi")
    study = {"estimator": "pi", "stop": {"samples": 10_000}}
    shifted = dataclasses.replace(problem, study=study, truth={"pi": problem.truth["pi"] + 2 * 0.0164})
    assert coverage(shifted, SEEDS)["pi"].held < FEWEST
