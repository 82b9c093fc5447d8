"""Runs one combination again and again, and keeps what each repeat gave."""

import contextlib
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mcstudio.comparison import performance
from mcstudio.comparison.performance import RESULT, Measure, Performance
from mcstudio.comparison.plan import Combination
from mcstudio.core.errors import Cancelled
from mcstudio.core.report import Report
from mcstudio.engine.batches import Workers
from mcstudio.engine.loop import Loop, final_report
from mcstudio.study.job import Job

#: A repeat that takes this many times the usual, and this many seconds more, is timed again.
SUSPECT_FACTOR, SUSPECT_SECONDS = 3, 2e-3
COST = np.dtype([("seconds", float), ("samples", float)])


@dataclass(frozen=True, eq=False)
class Outcome:
    """One combination's figures so far."""

    combination: Combination
    estimates: Mapping[str, Performance]
    #: A `COST` for each repeat.
    costs: NDArray[np.void]
    seconds: Measure
    samples: Measure


class Repeats:
    def __init__(self, combination: Combination, repeats: int, truth: Mapping[str, float]) -> None:
        self.combination = combination
        self.results: dict[str, NDArray[np.void]] = {}
        self.done = 0
        self.error = ""
        #: The kinds of sampler that its runs drew from.
        self.drawn: set[str] = set()
        self._truth = truth
        self._costs = np.zeros(repeats, COST)
        self._timed_seconds = 0.0

    def repeat(self, seed: int, workers: Workers, cancelled: threading.Event) -> Report:
        job = self.combination.job.replace(seed=seed)
        report, seconds = _timed_run(job, workers, cancelled, self.drawn)
        # The first run compiles kernels, and one that is seldom needed may be compiled later. The same
        # seed does the same work again, without that.
        if self.done == 0 or seconds > SUSPECT_FACTOR * self._timed_seconds / self.done + SUSPECT_SECONDS:
            _, seconds = _timed_run(job, workers, cancelled, self.drawn)
        self._timed_seconds += seconds
        for name, estimate in report.estimates.items():
            if name not in self.results:
                self.results[name] = np.full(len(self._costs), np.nan, RESULT)
            truth = self._truth.get(name, estimate.reference)
            self.results[name][self.done] = estimate.value, estimate.low, estimate.high, truth
        self._costs[self.done] = seconds, report.samples
        self.done += 1
        return report

    def outcome(self) -> Outcome:
        """Rows that are written never change, so this shares them."""
        costs = self._costs[: self.done]
        estimates = {name: Performance.of(rows[: self.done]) for name, rows in self.results.items()}
        return Outcome(
            self.combination,
            estimates,
            costs,
            performance.mean(costs["seconds"]),
            performance.mean(costs["samples"]),
        )


def _timed_run(
    job: Job, workers: Workers, cancelled: threading.Event, drawn: set[str]
) -> tuple[Report, float]:
    began, last = time.perf_counter(), None
    with contextlib.closing(iter(Loop(job, workers, history=False))) as states:
        for state in states:
            if cancelled.is_set():
                raise Cancelled
            last = state
    drawn.update(last.samplers or () if last else ())
    return final_report(job, last), time.perf_counter() - began
