"""Run a problem, and hold its result to the answer."""

import math
import time
from dataclasses import dataclass

from benchmarks.calibration.__main__ import LEAST_COVERAGE
from benchmarks.generated.problems import Generated
from mcstudio.core.report import Estimate
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import Threads
from mcstudio.study.job import prepare

LEAST_TRUSTED = 0.9
#: At most one problem in this many may be trusted, yet off by more than `FAR` half-widths.
PROBLEMS_PER_FAR_MISS = 1000
FAR = 3
#: The answer is itself computed in floats, and may be off by this many of their steps.
ROUNDING = 8


@dataclass(frozen=True)
class Outcome:
    problem: Generated
    #: None if the study was refused or the run failed.
    estimate: Estimate | None
    #: The run's warnings, or why it gave no result.
    messages: tuple[str, ...] = ()
    seconds: float = 0

    @property
    def verdict(self) -> str:
        """One of held, missed and far for a trusted result; otherwise untrusted or failed."""
        estimate, truth = self.estimate, self.problem.truth[self.problem.judged]
        if estimate is None:
            return "failed"
        low, high = estimate.low, estimate.high
        # An endless interval would hold any answer, so it earns nothing.
        if not estimate.trusted or low is None or high is None or not math.isfinite(high - low):
            return "untrusted"
        slack = ROUNDING * math.ulp(truth)
        if low - slack <= truth <= high + slack:
            return "held"
        return "missed" if abs(estimate.value - truth) <= FAR * (high - low) / 2 + slack else "far"


def judge(problem: Generated) -> Outcome:
    began = time.process_time()
    try:
        report = run_to_end(prepare(problem.study), Threads(1), history=False)
        estimate, messages = report.estimates[problem.judged], tuple(report.warnings)
    except Exception as error:
        estimate, messages = None, (f"{type(error).__name__}: {error}",)
    return Outcome(problem, estimate, messages, time.process_time() - began)


@dataclass(frozen=True)
class Score:
    count: int
    trusted: int
    held: int
    far: int
    failed: int
    seconds: float

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> "Score":
        count = [outcome.verdict for outcome in outcomes].count
        trusted = count("held") + count("missed") + count("far")
        seconds = sum(outcome.seconds for outcome in outcomes)
        return cls(len(outcomes), trusted, count("held"), count("far"), count("failed"), seconds)

    @property
    def meets_targets(self) -> bool:
        return (
            self.trusted >= LEAST_TRUSTED * self.count
            and self.held >= LEAST_COVERAGE * self.trusted
            and self.far <= math.ceil(self.count / PROBLEMS_PER_FAR_MISS)
        )
