"""Runs one combination again and again, and keeps what each repeat gave."""

import contextlib
import functools
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.comparison import labels, performance
from mcstudio.comparison.early import EarlyRecorder, EarlyValues, could_end
from mcstudio.comparison.performance import RESULT, Measure, Performance
from mcstudio.comparison.plan import Combination
from mcstudio.core.errors import Cancelled
from mcstudio.core.report import Report
from mcstudio.engine.batches import Workers
from mcstudio.engine.loop import Loop, final_report
from mcstudio.engine.state import RunState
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
    early: EarlyValues
    #: By name, what people call each estimate.
    labels: Mapping[str, str]


class Repeats:
    def __init__(
        self, combination: Combination, repeats: int, truth: Mapping[str, float], *, looks_early: bool
    ) -> None:
        self.combination = combination
        self.results: dict[str, NDArray[np.void]] = {}
        self.done = 0
        self.error = ""
        #: The kinds of sampler that its runs drew from.
        self.drawn: set[str] = set()
        self._truth = truth
        self._costs = np.zeros(repeats, COST)
        self._timed_seconds = 0.0
        self._looks_early, self._early = looks_early, EarlyRecorder()
        self._labels: dict[str, str] = {}

    def repeat(self, seed: int, workers: Workers, cancelled: threading.Event) -> Report:
        job = self.combination.job.replace(seed=seed)
        states = functools.partial(states_of, workers=workers, cancelled=cancelled)
        # The first run compiles kernels, and one that is seldom needed may be compiled later. The same
        # seed does the same work again, without that.
        if self.done == 0:
            self._rehearse(job, states(job))
        report, seconds, kept = self._timed_run(job, states(job))
        if self.done and seconds > SUSPECT_FACTOR * self._timed_seconds / self.done + SUSPECT_SECONDS:
            seconds = self._timed_run(job, states(job)).seconds
        self._timed_seconds += seconds
        self._early.record(self.done, job, kept, lambda shorter: last_of(states(shorter)))
        for name, estimate in report.estimates.items():
            if name not in self.results:
                self.results[name] = np.full(len(self._costs), np.nan, RESULT)
                self._labels[name] = labels.of_estimate(estimate)
            truth = self._truth.get(name, estimate.reference)
            self.results[name][self.done] = estimate.value, estimate.low, estimate.high, truth
        self._costs[self.done] = seconds, report.samples
        self.done += 1
        return report

    def _rehearse(self, job: Job, states: Iterator[RunState]) -> None:
        passed, last = [], None
        for last in states:
            if self._looks_early and could_end(job, last):
                passed.append(last.samples)
        final_report(job, last)
        self._early = EarlyRecorder(passed)

    def _timed_run(self, job: Job, states: Iterator[RunState]) -> "_Run":
        wanted, kept = self._early.to_keep(self.done), {}
        began, last = time.perf_counter(), None
        for last in states:
            while wanted and last.samples >= wanted[0] and could_end(job, last):
                kept[wanted.pop(0)] = last
        self.drawn.update(last.samplers or () if last else ())
        report = final_report(job, last)
        return _Run(report, time.perf_counter() - began, kept)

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
            self._early.so_far(self.done),
            dict(self._labels),
        )


class _Run(NamedTuple):
    report: Report
    seconds: float
    #: The first state at which it could have ended, from each of the counts that were asked for.
    kept: dict[int, RunState]


def states_of(job: Job, workers: Workers, cancelled: threading.Event) -> Iterator[RunState]:
    with contextlib.closing(iter(Loop(job, workers, history=False))) as states:
        for state in states:
            if cancelled.is_set():
                raise Cancelled
            yield state


def last_of(states: Iterator[RunState]) -> RunState | None:
    return next(iter(deque(states, maxlen=1)), None)
