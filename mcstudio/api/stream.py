"""A stream: one independent source of randomness, seen through the study's chosen samplers."""

import functools
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from mcstudio.api.parameters import Parameters
from mcstudio.api.samplers import DesignSampler, NormalSampler, Sampler, SphereSampler, UniformSampler
from mcstudio.core.errors import Cancelled, RunError
from mcstudio.core.plots import Plot
from mcstudio.core.records import Record
from mcstudio.core.report import Answer

_GENERATOR_KEY = 2**32 - 1
Item = TypeVar("Item")
Result = TypeVar("Result")
#: Like the built-in `map`.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class SamplerChoice(NamedTuple):
    sampler: type[Sampler]
    parameters: Parameters


class Announcement(Record, stored_as="announcement"):
    """What stands in for the result until the first batch."""

    words: Answer
    plots: tuple[Plot, ...]


class Stream:
    """Identified by the study's seed and a key, never by the worker that happens to use it."""

    def __init__(
        self,
        choices: Mapping[str, SamplerChoice],
        entropy: int,
        key: tuple[int, ...] = (),
        cancelled: threading.Event | None = None,
        drawn: set[str] | None = None,
        mapper: Mapper = map,
        listener: Callable[[Announcement], object] = id,
    ) -> None:
        """`drawn` gains each kind of sampler that this stream or a child is asked for."""
        self._drawn = set() if drawn is None else drawn
        self._choices = choices
        self._entropy = entropy
        self._key = key
        self._cancelled = cancelled
        self._mapper = mapper
        self._listener = listener
        self._samplers: dict[str, Any] = {}

    @property
    def seed(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._entropy, spawn_key=self._key)

    @functools.cached_property
    def generator(self) -> np.random.Generator:
        """A NumPy generator, independent of `seed`, of the samplers and of every child."""
        return np.random.default_rng(self.child(_GENERATOR_KEY).seed)

    def child(self, *key: int) -> "Stream":
        """An independent stream, the same every time for the same key."""
        return Stream(
            self._choices,
            self._entropy,
            self._key + key,
            self._cancelled,
            self._drawn,
            self._mapper,
            self._listener,
        )

    def raise_if_cancelled(self) -> None:
        """Call this now and then in a step that may take more than a tenth of a second."""
        if self._cancelled is not None and self._cancelled.is_set():
            raise Cancelled

    def announce(self, text: str, detail: str = "", plots: Sequence[Plot] = ()) -> None:
        """In a slow `start`, say what is going on. It stands in for the answer until the first batch."""
        self._listener(Announcement(Answer(text, detail), tuple(plots)))

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results in order. In `start` and `adapt`, the items are shared among the run's threads."""

        def unless_cancelled(item: Item) -> Result:
            self.raise_if_cancelled()
            return function(item)

        return list(self._mapper(unless_cancelled, items))

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        # Samplers refer back to their stream, so their buffers would otherwise wait for the collector.
        self._samplers.clear()

    def sampler(self, kind: str) -> Any:
        if kind not in self._samplers:
            if kind not in self._choices:
                raise RunError(f"No {kind} sampler is available. Is its plugin switched off?")
            sampler, parameters = self._choices[kind]
            self._drawn.add(kind)
            self._samplers[kind] = sampler(self, parameters)
        return self._samplers[kind]

    @property
    def uniform(self) -> UniformSampler:
        return cast(UniformSampler, self.sampler("uniform"))

    @property
    def normal(self) -> NormalSampler:
        return cast(NormalSampler, self.sampler("normal"))

    @property
    def sphere(self) -> SphereSampler:
        return cast(SphereSampler, self.sampler("sphere"))

    @property
    def design(self) -> DesignSampler:
        return cast(DesignSampler, self.sampler("design"))
