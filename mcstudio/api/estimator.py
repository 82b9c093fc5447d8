"""An estimator: pure steps that the engine puts in a loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

from mcstudio.api.parameters import Parameters
from mcstudio.api.schedule import Schedule, Stop
from mcstudio.api.standard_plots import convergence_plot
from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.core.plots import Plot
from mcstudio.core.records import Record, Tally
from mcstudio.core.report import Answer, Estimate, Findings, History

P = TypeVar("P", bound=Parameters)
S = TypeVar("S", bound=Record | None)
T = TypeVar("T", bound=Tally)


class DrawSink(Protocol):
    def append(self, rows: Array, /) -> None: ...


@dataclass(frozen=True)
class Batch:
    """One piece of work."""

    #: The number of samples to draw.
    size: int
    #: The number of samples that come before these in the round.
    start: int
    #: This batch's own randomness.
    stream: Stream
    #: The same in every batch of the round: its children suit randomisations that span batches.
    round_stream: Stream
    #: Not None while raw draws are being exported. Append arrays with one row for each draw and
    #: one column for each of `Estimator.draw_columns`.
    draws: DrawSink | None = None


class Estimator(ABC, Generic[P, S, T]):
    """Generic in its parameters, its state between rounds (None if it has no rounds) and its tally.

    One instance serves all workers at once, so no step may change it or its arguments. Steps that
    take a tally get None when the current round has drawn nothing yet, which without rounds never
    happens.
    """

    name: ClassVar[str]
    #: A few words for the picker.
    title: ClassVar[str]
    description: ClassVar[str]
    #: What one sample is, in the plural.
    sample_noun: ClassVar[str] = "samples"
    #: Parameters that fill a new form, for those that have no default.
    example: ClassVar[Mapping[str, Any]] = {}
    #: Raise it when the same study and seed would give other draws, or what a run stores of them changes.
    #: A stored run goes on only under the same one. With None, any new version of the plugin is a change.
    state_version: ClassVar[int | None] = None
    Parameters: ClassVar[type[Parameters]] = Parameters

    def __init__(self, parameters: P, samplers: Mapping[str, Any]) -> None:
        """Prepare, without randomness. Raise `InputError` to refuse the problem.

        `samplers` maps each kind to the chosen sampler's class.
        """
        self.parameters = parameters
        self.samplers = samplers

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        """The kinds that it draws from. `values` are parameters as typed, and may be incomplete."""
        return ("uniform",)

    @classmethod
    def default_samplers(cls, values: Mapping[str, Any]) -> Mapping[str, str]:
        """By kind, the name of the sampler that suits it best, for a study that names none."""
        return {}

    def default_stop(self) -> Stop:
        """Used when the study has no stop rule. An empty `Stop()` leaves the end to `schedule`."""
        return Stop(samples=1_000_000)

    def start(self, stream: Stream) -> S:
        """The state for the first round."""
        return None  # type: ignore[return-value]

    def schedule(self, state: S) -> Schedule | None:
        """The batches of the round that begins in `state`; None when there is no more to do."""
        return Schedule()

    @abstractmethod
    def draw(self, state: S, batch: Batch) -> T:
        """Draw one batch into a tally."""

    def adapt(self, state: S, tally: T, stream: Stream) -> S:
        """The next round's state, from a finished round's tally."""
        raise NotImplementedError("An estimator whose schedule has a total must define adapt().")

    @abstractmethod
    def findings(self, state: S, tally: T | None) -> Findings:
        """The result so far. It may be called after every batch. Raise `RunError` to fail the run."""

    def answers(self, state: S, tally: T | None, findings: Findings) -> Sequence[Answer]:
        """The result in words, one for each output. Without any, the first estimate is stated."""
        return ()

    def tracked(self, state: S, tally: T | None) -> Sequence[Estimate]:
        """The estimates to record in the history. Override it if a few are much cheaper than all."""
        return self.findings(state, tally).estimates

    def plots(self, state: S, tally: T | None, findings: Findings, history: History) -> Sequence[Plot]:
        """The live plots, most telling first. It may be called 30 times a second."""
        return [convergence_plot(history, findings.estimates, self.sample_noun)]

    def fewest_for_tolerance(self) -> int:
        """No tolerance is met below this count, where warning signs could not have shown yet."""
        return 0

    def is_settled(self, state: S) -> bool:
        """True ends a run that has no count or time to reach."""
        return False

    def can_narrow(self, state: S) -> bool:
        """True keeps a settled run going while it is short of its tolerance."""
        return False

    def progress(self, state: S) -> float | None:
        """For a method that ends by itself, how far it has come, from 0 to 1."""
        return None

    def draw_columns(self) -> Sequence[str]:
        """Names for the raw draws that `draw` appends to `Batch.draws`; empty if it exports none."""
        return ()


AnyEstimator: TypeAlias = Estimator[Any, Any, Any]
