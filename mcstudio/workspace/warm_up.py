"""Loads or compiles a study's kernels while the user is still looking at its form."""

import contextlib
import itertools
import threading

from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.study.job import Job

BATCHES = 3
_warmed: set[tuple[str, ...]] = set()


def warm_up(job: Job) -> None:
    names = [
        f"estimator/{job.estimator.name}",
        *(f"{kind}/{choice.sampler.name}" for kind, choice in job.choices.items()),
    ]
    # A third party's code runs only when the user asks for it.
    if tuple(names) not in _warmed and all(job.plugins.owner(name).source.built_in for name in names):
        _warmed.add(tuple(names))
        threading.Thread(target=_first_batches, args=(job,), name="mcstudio-warm-up", daemon=True).start()


def _first_batches(job: Job) -> None:
    with contextlib.suppress(Exception), contextlib.closing(iter(Loop(job, Threads(1)))) as positions:
        *_, last = itertools.islice(positions, BATCHES)
        report_at(job, last, "running", plots=True)
