"""Tests of how a sampler behaves, as opposed to how its values are distributed."""

import random
from typing import Any

import numpy as np

from mcstudio.api.parameters import Parameters
from mcstudio.api.samplers import UniformSampler
from mcstudio.api.stream import SamplerChoice
from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError, RunError
from mcstudio.lab.drawing import PROBE, SamplerUnderTest
from mcstudio.lab.report import Verdict
from mcstudio.plugin_host.guard import guarded

COUNTS = (1, 2, 3, 8, 101)
LARGEST_UNIFORM = 1 - 2.0**-53


def usable_shapes(subject: SamplerUnderTest, dimensions: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The shape of one draw in each dimension that the sampler does not refuse."""
    shapes: list[tuple[int, ...]] = []
    refusals = []
    for dimension in dimensions:
        try:
            subject.sampler_class.check_work(max(COUNTS), dimension)
            subject.sampler(PROBE).draw(8 * subject.group, dimension)
            shapes.append((dimension,))
        except InputError as error:
            refusals.append(f"Not tested in {dimension} dimensions, which it refuses: {error}")
    if dimensions and not shapes:
        raise RunError(refusals[0])
    subject.notes += refusals
    return shapes or [()]


def output(subject: SamplerUnderTest, shapes: list[tuple[int, ...]]) -> Verdict:
    """Raises `RunError` if the output is unusable, since nothing more can be tested then."""
    for shape in shapes:
        sampler = subject.sampler(PROBE, **_guard(subject))
        for count in (groups * subject.group for groups in COUNTS):
            earlier = sampler.draw(count, *shape)
            if np.shares_memory(earlier, sampler.draw(count, *shape)):
                raise RunError(
                    "Two calls returned the same memory, so one overwrites the other. Return a copy."
                )
            sampler.fill(np.full((count, *shape), np.nan))  # The guard finds any cell left unwritten.
            subject.note_activity()
    return Verdict(
        "Output", True, "Small, odd and even counts all give finite values in the shape asked for."
    )


def repeatability(subject: SamplerUnderTest, shape: tuple[int, ...]) -> Verdict:
    def two_calls(*samplers: Any) -> list[Array]:
        # Taking turns exposes state that instances share, as threads would in a run.
        calls = [[sampler.draw(64 * subject.group, *shape) for sampler in samplers] for _ in range(2)]
        return list(np.swapaxes(calls, 0, 1))

    advice = "Take all randomness from self.stream, such as self.stream.generator."
    before = _global_state()
    first, twin, other_batch, other_seed = two_calls(
        subject.sampler(PROBE),
        subject.sampler(PROBE),
        subject.sampler(PROBE, 1),
        subject.sampler(PROBE, seed=subject.seed + 1),
    )
    if touched := [name for name, state in _global_state().items() if state != before[name]]:
        complaint = f"It uses the global state of {touched[0]}, which no seed controls and all threads share."
    elif not np.array_equal(first, twin):
        complaint = "The same seed gave different values."
    elif np.array_equal(first, other_seed):
        complaint = "Different seeds gave the same values."
    elif np.array_equal(first, other_batch):
        complaint = "Different batches of one run gave the same values."
    elif np.array_equal(*first):
        complaint = (
            "A second call gave the same values as the first, as if each call started a new generator."
        )
    else:
        praise = "The same seed gives the same values; another seed, batch or call gives others."
        return Verdict("Repeatability", True, praise)
    return Verdict("Repeatability", False, f"{complaint} {advice}")


def extremes(subject: SamplerUnderTest, shape: tuple[int, ...]) -> Verdict:
    """Most uniform values stay random, so that a rejection loop still ends.

    A normal sampler gets many extreme ones, to reach its rare branches. A sampler of points gets one
    at a time, in each role, since a point made of nothing else is too rare to be held against it.
    """
    count = 4 * subject.group if shape else subject.affordable(1 << 14, shape)
    cases = (
        (0.0, "exactly 0", "Before taking a logarithm or dividing, use 1 - u, which is never 0."),
        (LARGEST_UNIFORM, "its largest value, 1 - 2^-53", "Rounding can turn that value into 1."),
    )
    for value, name, hint in cases:
        for place in range(32) if shape else [None]:
            source = SamplerChoice(_ExtremeSource, _Extreme(value=value, place=place))
            try:
                subject.sampler(PROBE, uniform=source, **_guard(subject)).draw(count, *shape)
            except RunError as error:
                return Verdict(
                    "Extreme inputs", False, f"{error} The uniform source had yielded {name}. {hint}"
                )
    return Verdict(
        "Extreme inputs", True, "It copes with a uniform value of exactly 0, and with the largest."
    )


class _Extreme(Parameters):
    value: float
    #: Where in the stream it comes; None scatters it over an eighth of all places.
    place: int | None


class _ExtremeSource(UniformSampler):
    name = "extreme"
    drawn = 0

    def draw(self, count: int) -> Array:
        values, lots = self.stream.generator.random(count), self.stream.generator.random(count)
        places = np.arange(self.drawn, self.drawn + count)
        self.drawn += count
        chosen = lots < 1 / 8 if self.parameters.place is None else places == self.parameters.place
        values[chosen] = self.parameters.value
        return values


def _guard(subject: SamplerUnderTest) -> dict[str, Any]:
    """The registry trusts built-in samplers, but here they face the same checks as any other."""
    sampler, parameters = subject.choices[subject.kind]
    return {subject.kind: SamplerChoice(guarded(sampler), parameters)}


def _global_state() -> dict[str, object]:
    return {"numpy.random": repr(np.random.get_state(legacy=False)), "random": random.getstate()}  # noqa: NPY002
