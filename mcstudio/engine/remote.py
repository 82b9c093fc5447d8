"""The part of a cluster run that happens in a worker's process."""

import socket
import threading
import time

from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import InputError, RunError, blaming
from mcstudio.engine.batches import BatchSpec, draw_noting_samplers
from mcstudio.files import archive
from mcstudio.plugin_host import registry
from mcstudio.study import fingerprint
from mcstudio.study.job import Job, prepare

KEPT_JOBS = 16
_jobs: dict[str, Job] = {}
_lock = threading.Lock()


def describe(job: Job) -> bytes:
    return archive.to_bytes((job.study(), fingerprint.plugin_versions(job)))


def draw_all(
    token: str, described: bytes, seed: int, state: bytes, specs: list[tuple[int, ...]]
) -> tuple[str, bytes, float]:
    """An error message or else the tallies, and the seconds that they took."""
    try:
        job = _job(token, described).replace(seed=seed)
        began = time.perf_counter()
        with one_blas_thread, blaming(f"The estimator {job.estimator.name}"):
            current = archive.from_bytes(state)
            tallies = [draw_noting_samplers(job, current, BatchSpec(*spec), None) for spec in specs]
        return "", archive.to_bytes(tallies), time.perf_counter() - began
    except (InputError, RunError) as error:
        return f"On the worker at {socket.gethostname()}: {error}", b"", 0.0


def _job(token: str, described: bytes) -> Job:
    with _lock:
        if token not in _jobs:
            registry.reload()  # A long-lived worker may have been given new plugin files.
            study, versions = archive.from_bytes(described)
            job = prepare(study)
            here = fingerprint.plugin_versions(job)
            for key in fingerprint.differences(versions, here):
                raise RunError(
                    f"The plugin behind {key} is different: version {here.get(key)} on the worker, "
                    f"{versions.get(key)} where the run began. Install the same one everywhere."
                )
            if len(_jobs) >= KEPT_JOBS:
                del _jobs[next(iter(_jobs))]
            _jobs[token] = job
        return _jobs[token]
