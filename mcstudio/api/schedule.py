"""How many samples each batch draws, and when a run ends."""

import re
from dataclasses import dataclass
from typing import Any

import pydantic

from mcstudio.api.parameters import Parameters, parameter

MAX_SAMPLES = 10**15


class Stop(Parameters):
    """The first rule reached ends the run."""

    samples: int | None = parameter(
        None, label="Samples", help="Stop after this many samples, such as 5000 or 1e9.", ge=1, le=MAX_SAMPLES
    )
    tolerance: float | None = parameter(
        None, help="Stop when every interval's half-width is at most this.", gt=0
    )
    relative_tolerance: float | None = parameter(
        None,
        label="Relative tolerance",
        help="Stop when every interval's half-width is at most this fraction of its estimate.",
        gt=0,
    )
    seconds: float | None = parameter(None, help="Stop after this much running time.", gt=0)
    exact: bool | None = parameter(
        None,
        help="Do not round the count up for a design or a round. Exports of stopped runs need this.",
        shown_when={"exact": [True]},
    )

    @property
    def has_rule(self) -> bool:
        return bool(self.samples or self.tolerance or self.relative_tolerance or self.seconds)

    @pydantic.field_validator("samples", mode="before")
    @classmethod
    def _accept_typed_counts(cls, value: Any) -> Any:
        try:
            return float(re.sub(r"[, ](?=\d{3}\b)", "", value)) if isinstance(value, str) else value
        except ValueError:
            return value


@dataclass(frozen=True)
class Schedule:
    """The batches of one round. It fixes the result's bits, so it must not depend on the machine.

    A batch is `growth` times the samples drawn so far in the round, kept between `first` and
    `largest`. Aim for the largest to take 5 to 20 ms.
    """

    first: int = 8
    largest: int = 1 << 20
    growth: float = 0.25
    #: The round's length, after which `Estimator.adapt` is called. None: the round never ends.
    total: int | None = None
    #: Batch sizes and final counts are multiples of this, and so must `first` and `largest` be.
    multiple: int = 1
    #: A run ends only where the count is `first` times a power of two; `largest` must be such a count.
    doubling: bool = False
    #: A run ends only when the round does.
    whole: bool = False
    #: So many first samples give the same tally however they are cut into batches, because they come
    #: from `Batch.round_stream`. A run that nobody watches draws them at once. The batches after
    #: them are then numbered differently, so they must not use `Batch.stream` either.
    seamless: int = 0

    def size(self, done: int) -> int:
        """The size of the batch that follows `done` samples of this round."""
        grown = done if self.doubling else int(done * self.growth) // self.multiple * self.multiple
        size = min(max(grown, self.first), self.largest)
        if done < self.seamless:
            size = min(size, self.seamless - done)
        return size if self.total is None else min(size, self.total - done)

    def round_up(self, count: int) -> int:
        """The first count of this round, from `count` on, at which a run may end."""
        if self.whole and self.total is not None:
            return self.total
        if self.doubling:
            count = self.first << (-(-count // self.first) - 1).bit_length()
        else:
            count = -(-count // self.multiple) * self.multiple
        return count if self.total is None else min(count, self.total)
