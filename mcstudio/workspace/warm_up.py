"""Loads or compiles a study's kernels while the user is still looking at its form."""

import contextlib
import functools
import itertools

from mcstudio.core.tables import is_large
from mcstudio.core.tasks import Task
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.study.job import Job

BATCHES = 3
_warmed: set[tuple[str, ...]] = set()


def warm_up(job: Job) -> None:
    if any(is_large(value) for _, value in job.estimator.parameters):
        return  # Even its first batches could take minutes, and gigabytes.
    names = [
        f"estimator/{job.estimator.name}",
        *(f"{kind}/{choice.sampler.name}" for kind, choice in job.choices.items()),
    ]
    # A third party's code runs only when the user asks for it.
    if tuple(names) not in _warmed and all(job.plugins.owner(name).source.built_in for name in names):
        _warmed.add(tuple(names))
        Task(functools.partial(_first_batches, job)).start()


def _first_batches(job: Job) -> None:
    with contextlib.closing(iter(Loop(job, Threads(1)))) as states:
        *_, last = itertools.islice(states, BATCHES)
        report_at(job, last, "running", plots=True)
