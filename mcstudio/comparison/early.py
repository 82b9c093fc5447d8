"""What repeats gave at a quarter of their samples, a sixteenth and so on.

A run that is stopped gives what a shorter run would have, so most of these cost no draws.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api.schedule import Stop
from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError, RunError, blaming
from mcstudio.engine.state import RunState
from mcstudio.study.job import Job

STEP, STEPS, FEWEST_SAMPLES = 4, 4, 10
#: A count may be off by this factor from the one that was wanted.
SLACK = STEP**0.5
#: How many repeats are read on their way; and how many are run again, where they draw all at once.
READ_REPEATS, RERUN_REPEATS = 100, 20
#: Of the shortest counts, which cost least and tell most about a slope.
MOST_RERUNS = 2


class EarlyValues(NamedTuple):
    """A row for each of the first repeats, and a column for each count. NaN stands for what is missing."""

    samples: Array
    values: Mapping[str, Array]


def could_end(job: Job, state: RunState) -> bool:
    schedule, done = job.estimator.schedule(state.state), state.round_samples
    return done == 0 or schedule is None or schedule.round_up(done) == done


class EarlyRecorder:
    def __init__(self, passed: Sequence[int] = ()) -> None:
        """`passed` has the counts at which the first repeat could have ended, ascending."""
        wanted = [passed[-1] // STEP**step for step in range(STEPS, 0, -1)] if passed else []
        self._counts: list[int] = []
        self._rerun: set[int] = set()
        for count in (count for count in wanted if count >= FEWEST_SAMPLES):
            near = [each for each in passed if count / SLACK < each <= count * SLACK]
            if near:
                self._counts.append(min(near, key=lambda each: max(each / count, count / each)))
            elif count < passed[0] and len(self._rerun) < MOST_RERUNS:
                self._counts.append(count)
                self._rerun.add(count)
        self._samples = np.full((READ_REPEATS, len(self._counts)), np.nan)
        self._values: dict[str, Array] = {}

    def to_keep(self, repeat: int) -> list[int]:
        """The counts at which a repeat's states are needed."""
        return [count for count in self._counts if count not in self._rerun and repeat < READ_REPEATS]

    def record(
        self, repeat: int, job: Job, kept: Mapping[int, RunState], run: Callable[[Job], RunState | None]
    ) -> None:
        if not kept and repeat >= RERUN_REPEATS:
            return
        for column, count in enumerate(self._counts):
            # So few samples may give no estimate, which is no fault of the whole run.
            with contextlib.suppress(RunError, InputError), blaming(f"The estimator {job.estimator.name}"):
                state = kept.get(count)
                if count in self._rerun and repeat < RERUN_REPEATS:
                    state = run(job.replace(stop=Stop(samples=count)))
                    if state is None or state.samples > count * SLACK:
                        self._rerun.remove(count)  # The method cannot end so soon.
                if state is not None and state.samples <= count * SLACK:
                    self._samples[repeat, column] = state.samples
                    for estimate in job.estimator.tracked(state.state, state.tally):
                        if estimate.name not in self._values:
                            self._values[estimate.name] = np.full(self._samples.shape, np.nan)
                        self._values[estimate.name][repeat, column] = estimate.value

    def so_far(self, repeats: int) -> EarlyValues:
        return EarlyValues(
            self._samples[:repeats], {name: rows[:repeats] for name, rows in self._values.items()}
        )
