"""Slows a short run so that it can be watched, without slowing a long one."""

import enum

from mcstudio.api.schedule import Schedule
from mcstudio.engine import stopping
from mcstudio.engine.state import RunState
from mcstudio.study.job import Job

WATCH_SECONDS = 3.0
LONGEST_DELAY = 0.3
#: While a run's length cannot be told, it is paced as if it had this many batches to go.
ASSUMED_BATCHES_LEFT = 150
#: A method in rounds may end after any of them, however far off its stop rule is, so each gets this long.
ROUND_SECONDS = 0.1


class Pace(enum.Enum):
    STEP = "step"
    WATCH = "watch"
    FULL = "full"


def watch_delay(job: Job, origin: RunState | None, run_state: RunState) -> float:
    """Seconds to wait so that the batches since `origin` spread evenly over the time to watch.

    A long run has so many batches that its tiny first ones earn next to no delay, and the rest none.
    """
    elapsed = run_state.seconds - (origin.seconds if origin else 0.0)
    schedule = job.estimator.schedule(run_state.state)
    if elapsed >= WATCH_SECONDS or job.stop.seconds is not None or schedule is None:
        return 0.0
    done = run_state.batches - (origin.batches if origin else 0)
    fraction = stopping.progress(job, run_state)
    if not fraction:
        left: float = ASSUMED_BATCHES_LEFT
    elif schedule.total is None:
        left = _batch_count(schedule, run_state.round_samples, run_state.samples * (1 / fraction - 1))
    else:
        left = run_state.batches * (1 / fraction - 1)
    rounds = run_state.round - (origin.round if origin else 0)
    due = (
        max(WATCH_SECONDS * done / (done + left), min(ROUND_SECONDS * rounds, WATCH_SECONDS)) if left else 0.0
    )
    return min(due - elapsed, LONGEST_DELAY)


def _batch_count(schedule: Schedule, done: int, more: float) -> float:
    count, end = 0, done + more
    while done < end and count < 1000 and schedule.size(done) < schedule.largest:
        done += schedule.size(done)
        count += 1
    return count + max(end - done, 0) / schedule.size(done)
