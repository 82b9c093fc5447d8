"""Runs a comparison. Combinations take turns, so a partial result is balanced and any drift is shared."""

import functools
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcstudio.comparison.plan import Plan, Settings, plan
from mcstudio.comparison.repeats import Repeats
from mcstudio.comparison.result import Comparison
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import Cancelled, InputError, RunError, suggestion
from mcstudio.core.report import Status
from mcstudio.engine.batches import Workers
from mcstudio.engine.workers import workers_for
from mcstudio.study.files import StudySource, load

#: Combinations times repeats times estimates.
MAX_RESULTS = 2_000_000
PROGRESS_SECONDS = 0.1
MOST_RUN_WARNINGS = 10
_NUMBER = re.compile(r"[-+]?\d[\d,.]*(e[-+]?\d+)?")


@functools.lru_cache(maxsize=4 * MOST_RUN_WARNINGS)
def _pattern(warning: str) -> str:
    return _NUMBER.sub("#", warning)


def compare(
    study: StudySource,
    vary: Mapping[str, Sequence[Any]] | None = None,
    repeats: int | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    folder: Path | None = None,
    progress: Callable[[Comparison], None] | None = None,
    cancelled: threading.Event | None = None,
) -> Comparison:
    """Run a study `repeats` times in every combination of the values in `vary`.

    `vary` maps dotted keys such as "samplers.normal" to values. Both default to the study's [compare]
    table. `folder` is what the study's paths are relative to. Setting `cancelled`, or Ctrl-C, gives
    the result so far with the status "stopped". Raises `InputError`, or `RunError` if nothing ran.
    """
    values, own_folder = load(study)
    source = [] if isinstance(study, Mapping) else [Path(study).resolve()]
    runner = _Runner(plan(values, Settings.of(values, vary, repeats), folder or own_folder, source))
    try:
        with workers_for(workers, cluster) as opened, one_blas_thread:
            runner.run(opened, progress, cancelled or threading.Event())
    except (Cancelled, KeyboardInterrupt):
        return runner.snapshot("stopped")
    return runner.snapshot("failed" if runner.errors else "finished")


class _Runner:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        settings = plan.settings
        self._repeats = [
            Repeats(combination, settings.repeats, settings.truth, looks_early=not plan.varies_count)
            for combination in plan.combinations
        ]
        self.errors: list[str] = []
        #: Warnings that differ only in their numbers count as one.
        self._wording: dict[str, str] = {}
        self._warned: Counter[str] = Counter()

    def run(
        self, workers: Workers, progress: Callable[[Comparison], None] | None, cancelled: threading.Event
    ) -> None:
        due = 0.0
        for number, seed in enumerate(self._plan.seeds()):
            for each in self._repeats:
                if cancelled.is_set():
                    raise Cancelled
                if not each.error:
                    self._repeat(each, seed, workers, cancelled)
                if number == 0:
                    self._check_size(each)
                if progress and (began := time.monotonic()) >= due:
                    progress(self.snapshot("running"))
                    due = time.monotonic() + max(PROGRESS_SECONDS, 10 * (time.monotonic() - began))
            if number == 0:
                self._check_names()

    def _repeat(self, each: Repeats, seed: int, workers: Workers, cancelled: threading.Event) -> None:
        try:
            report = each.repeat(seed, workers, cancelled)
        except (RunError, InputError) as error:
            subject = each.combination.label or "The study"
            each.error = f"{subject} failed in repeat {each.done + 1:,} (seed {seed}): {error}"
            self.errors.append(each.error)
            if all(other.error and not other.done for other in self._repeats):
                raise
            return
        for warning in report.warnings:
            pattern = _pattern(warning)
            if pattern in self._wording or len(self._wording) < MOST_RUN_WARNINGS:
                self._wording.setdefault(pattern, warning)
                self._warned[pattern] += 1

    def _check_size(self, each: Repeats) -> None:
        each_repeat = len(each.results) * len(self._repeats)
        if each_repeat * self._plan.settings.repeats > MAX_RESULTS:
            raise InputError(
                f"A comparison keeps at most {MAX_RESULTS:,} results. With {each_repeat:,} in each "
                f"repeat, that allows {MAX_RESULTS // each_repeat:,} repeats.",
                "compare.repeats",
            )

    def _check_names(self) -> None:
        """An estimator's names are known only once it has run."""
        known = dict.fromkeys(name for each in self._repeats for name in each.results)
        for name in self._plan.settings.truth:
            if name not in known:
                raise InputError(f"There is no estimate '{name}'. {suggestion(name, known)}", "compare.truth")
        for each in self._repeats:
            for name in each.combination.printed:
                if name not in known:
                    raise InputError(
                        f"There is no estimate '{name}'. {suggestion(name, known)}", "compare.printed"
                    )

    def snapshot(self, status: Status) -> Comparison:
        runs = sum(each.done for each in self._repeats)
        repeats = self._plan.settings.repeats
        settled = sum(repeats if each.error else each.done for each in self._repeats)
        from_runs = [
            f"In {self._warned[key]:,} of {runs:,} runs: {text}" for key, text in self._wording.items()
        ]
        all_ran = all(each.done for each in self._repeats)
        drawn = {kind for each in self._repeats for kind in each.drawn} if all_ran else None
        return Comparison(
            status,
            self._plan,
            tuple(each.outcome() for each in self._repeats if each.done),
            settled / (repeats * len(self._repeats)),
            tuple(self.errors),
            (*self._plan.warnings(drawn), *from_runs),
        )
