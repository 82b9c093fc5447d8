"""Draws from the sampler under test, within a budget of time."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mcstudio.api.stream import SamplerChoice, Stream
from mcstudio.core.arrays import Array
from mcstudio.core.errors import RunError
from mcstudio.core.plots import Plot
from mcstudio.lab.report import Verdict

#: The first number of a stream's key, which keeps the lab's uses of a seed apart.
SAMPLE, PROBE = range(2)
#: With fewer draws than this, a pass would mean nothing.
FEWEST_DRAWS = 1024
LONGEST_CALL = 2.0


class Sample(NamedTuple):
    values: Array
    #: How many rows of `values` each call gave.
    call: int
    nanoseconds: float
    wanted: int


class Examination(NamedTuple):
    #: The first one gives the speed.
    samples: list[Sample]
    verdicts: list[Verdict]
    plots: list[Plot]


@dataclass
class SamplerUnderTest:
    kind: str
    choices: Mapping[str, SamplerChoice]
    seed: int
    #: The time allowed for drawing.
    seconds: float
    cancelled: threading.Event = field(default_factory=threading.Event)
    #: Read by the thread that watches over the check.
    progress: float = 0.0
    last_activity: float = field(default_factory=time.monotonic)
    notes: list[str] = field(default_factory=list)

    @property
    def sampler_class(self) -> Any:
        return self.choices[self.kind].sampler

    @property
    def group(self) -> int:
        """Every count asked for is a multiple of this."""
        return int(getattr(self.sampler_class, "group", 1))

    def sampler(self, *key: int, seed: int | None = None, **replaced: SamplerChoice) -> Any:
        """A new instance, as a batch of a run would get."""
        self.note_activity()
        entropy = self.seed if seed is None else seed
        return Stream({**self.choices, **replaced}, entropy, key, self.cancelled).sampler(self.kind)

    def note_activity(self) -> None:
        self.last_activity = time.monotonic()
        Stream({}, 0, cancelled=self.cancelled).raise_if_cancelled()

    def affordable(self, most: int, shape: tuple[int, ...]) -> int:
        """The largest call, found by doubling up to `most`, that returns promptly."""
        sampler, count = self.sampler(PROBE), 16 * self.group
        limit = min(self.seconds / 16, LONGEST_CALL)
        while count < most:
            # The quicker of two tries, so that a busy moment does not change which values are drawn.
            if all(_seconds_for(sampler, count, shape) > limit / 2 for _ in range(2)):
                break
            count *= 2
            self.note_activity()
        return count

    def sample(
        self, wanted: int, call: int, *shape: int, share: float = 1.0, fewest: int = FEWEST_DRAWS
    ) -> Sample:
        """Up to `wanted` draws in `share` of the time, from many instances and two calls of each."""
        wanted = wanted // call * call
        values = np.empty((wanted, *shape))
        times: list[float] = []
        opened, progress = time.monotonic(), self.progress
        for sampler, start in zip(self._callers(shape), range(0, wanted, call), strict=False):
            began = time.perf_counter()
            sampler.fill(values[start : start + call])
            times.append(time.perf_counter() - began)
            self.note_activity()
            spent = (time.monotonic() - opened) / (self.seconds * share)
            self.progress = progress + 0.7 * share * min(1.0, max((start + call) / wanted, spent))
            if spent >= 1 and (start + call >= fewest or spent >= 2):
                break
        count = len(times) * call
        if count < fewest:
            raise RunError(
                f"It gave only {count:,} draws in the time allowed, too few to test. Allow more seconds."
            )
        return Sample(values[:count], call, float(np.median(times)) * 1e9 / values[:call].size, wanted)

    def _callers(self, shape: tuple[int, ...]) -> Iterator[Any]:
        number = 0
        while True:
            yield from [self.sampler(SAMPLE, math.prod(shape), number)] * 2
            number += 1


def _seconds_for(sampler: Any, count: int, shape: tuple[int, ...]) -> float:
    began = time.perf_counter()
    sampler.draw(count, *shape)
    return time.perf_counter() - began
