"""Linear systems solved by Markov chains or by a queueing network."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from mcstudio.api import (
    Array,
    Bars,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    InputError,
    Matrix,
    Parameters,
    Plot,
    Record,
    Scatter,
    Schedule,
    SquareMatrix,
    Stop,
    Stream,
    Vector,
    convergence_plot,
    error_plot,
    hookimpl,
    parameter,
)
from mcstudio.stats.intervals import FEWEST_SAMPLES, UNSEEN_EVENTS, mean_estimate
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.linear_system.network import Network
from mcstudio_plugins.estimators.linear_system.system import LARGEST, System
from mcstudio_plugins.estimators.linear_system.walks import Walks

STEPS_A_BATCH = 4_000_000
STEPS_A_RUN = 200_000_000
#: Scores are summarised in pieces of this many, which stay in the cache.
SCORES_A_PIECE = 1 << 16
MOST_TRACKED = 20
MOST_CURVES = 5
MOST_TICKS = 12
ROUNDING = 1e-13
#: An event that is expected this many times is almost never missed.
SURELY_SEEN = 10


class LinearSystemParameters(Parameters):
    form: Literal["standard", "fixed-point"] = parameter(
        "standard",
        label="Form",
        help="Standard is Ax = b, solved by Jacobi splitting. Fixed-point is x = Ax + f.",
    )
    matrix: SquareMatrix = parameter(label="Matrix A", help="A square matrix of up to 1,000 rows.")
    vector: Vector = parameter(label="Vector b or f", help="One number for each row of the matrix.")
    method: Literal["absorbing", "ergodic", "jackson"] = parameter(
        "absorbing",
        label="Method",
        help="Văduva's absorbing chain, Ermakov's ergodic chain, or a Jackson queueing network.",
    )
    weights: Vector | None = parameter(
        None, label="Weights h", help="Optional: also estimate the scalar product of these with the solution."
    )


class Illustrations(Record, stored_as="linear-system.state"):
    plots: tuple[Plot, ...]


class LinearSystem(Estimator[LinearSystemParameters, Illustrations, Moments]):
    name = "linear-system"
    state_version = 1
    title = "Linear system"
    description = "Solves Ax = b or x = Ax + f by random walks or by a queueing network."
    example: ClassVar[Mapping[str, Any]] = {
        "matrix": [[5, -2, -1], [-1, 4, -2], [-2, -1, 6]],
        "vector": [-2, 1, 14],
    }
    Parameters = LinearSystemParameters

    def __init__(self, parameters: LinearSystemParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        matrix, size = parameters.matrix.values, len(parameters.matrix.values)
        vector = _entries(parameters.vector, size, "vector")
        self._weights = None if parameters.weights is None else _entries(parameters.weights, size, "weights")
        self._system = System(matrix, vector, parameters.form == "standard")
        self._method = method = (
            Network(self._system)
            if parameters.method == "jackson"
            else Walks(self._system, parameters.method == "ergodic")
        )
        self._names = [f"x_{number + 1}" for number in range(size)]
        self._units, self._surprises = method.units, method.surprises
        self._sizes = self._system.sizes
        if self._weights is not None:
            with np.errstate(over="ignore"):
                terms = self._weights * method.units
            unit = float(np.abs(terms).max()) or 1.0
            if unit > LARGEST:
                raise InputError(f"The product may pass {LARGEST:g}. Scale the weights down.", "weights")
            self._mix = terms / unit
            self._names.append("product")
            self._sizes = np.append(self._sizes, np.abs(self._weights) @ self._sizes)
            self._units = np.append(method.units, unit)
            self._surprises = np.append(method.surprises, np.abs(self._mix * method.surprises).max())

    def default_stop(self) -> Stop:
        return Stop(samples=10 ** min(max(int(math.log10(STEPS_A_RUN / self._method.cost)), 3), 6))

    def start(self, stream: Stream) -> Illustrations:
        return Illustrations(self._method.illustrate(stream))

    def schedule(self, state: Illustrations) -> Schedule:
        # A power of two, so that the cost's last bits cannot change the batches.
        largest = 1 << max(int(math.log2(STEPS_A_BATCH / self._method.cost) + 0.4), 0)
        return Schedule(first=min(8, largest), largest=largest, growth=0.5)

    def draw(self, state: Illustrations, batch: Batch) -> Moments:
        size, series = self._system.size, len(self._names)
        moments = Moments.of(np.empty((series, 0)))
        step = max(SCORES_A_PIECE // series, 256)
        for start in range(0, batch.size, step):
            scores = np.empty((series, min(step, batch.size - start)))
            self._method.scores(scores.shape[1], batch.stream, scores[:size])
            if self._weights is not None:
                np.matmul(self._mix, scores[:size], out=scores[size])
            moments = moments.merge(Moments.of(scores))
            if batch.draws is not None:
                batch.draws.append(scores.T * self._units)
        return moments

    def draw_columns(self) -> Sequence[str]:
        return self._names

    def tracked(self, state: Illustrations, tally: Moments | None) -> Sequence[Estimate]:
        count = len(self._names)
        return self._estimates(tally, np.linspace(0, count - 1, min(count, MOST_TRACKED)).round().astype(int))

    def findings(self, state: Illustrations, tally: Moments | None) -> Findings:
        estimates = self._estimates(tally, range(len(self._names)))
        warnings: tuple[str, ...] = ()
        if not all(estimate.trusted for estimate in estimates):
            warnings = (f"Fewer than {FEWEST_SAMPLES} samples are too few for reliable intervals.",)
        elif unseen := [
            e.name for e in estimates if (e.half_width or 0) > 10 * ((e.stderr or 0) + abs(e.value))
        ]:
            warnings = (
                f"The interval for {unseen[0]} says little, because it allows for paths too rare to have "
                "been seen. Draw more samples, or choose units in which the unknowns are of like size.",
            )
        notes = (*self.parameters.matrix.notes, *self._system.notes, *self._method.notes)
        return Findings(estimates, (), warnings, notes)

    def plots(
        self, state: Illustrations, tally: Moments | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        size, tracked = self._system.size, self.tracked(state, tally)
        named = size <= MOST_TICKS
        places = np.arange(size, dtype=float) + (not named)
        value, low, high = (rows[-1, :size] for rows in (history.value, history.low, history.high))
        layers = (
            Bars(places, value, "estimate", low=low, high=high),
            Scatter(places, self._system.reference, "LAPACK", 1, size=7 if named else 3),
        )
        ticks = (self.parameters.matrix.column_labels or tuple(self._names[:size])) if named else ()
        followed = tracked[0 if self._weights is None else -1]
        return [
            convergence_plot(history, tracked[:: -(-len(tracked) // MOST_CURVES)]),
            Plot("Solution", "unknown", "value", layers, x_ticks=ticks),
            *state.plots[:1],
            error_plot(history, followed, title=f"Error in {followed.name}"),
            *state.plots[1:],
        ]

    def _estimates(self, tally: Moments | None, which: Iterable[int]) -> tuple[Estimate, ...]:
        assert tally is not None
        references = self._system.reference.tolist()
        if self._weights is not None:
            references.append(float(self._weights @ self._system.reference))
        return tuple(self._estimate(tally, int(series), references[series]) for series in which)

    def _estimate(self, tally: Moments, series: int, reference: float) -> Estimate:
        """The usual interval, widened where paths too rare to have been seen could matter."""
        unit, size = float(self._units[series]), float(self._sizes[series])
        usual = mean_estimate(self._names[series], tally, series, scale=unit, reference=reference)
        if usual.low is None or usual.high is None:
            return usual
        unseen = UNSEEN_EVENTS * float(self._surprises[series]) * unit / tally.count
        all_seen = tally.count * self._method.rarest >= SURELY_SEEN
        covered = usual.trusted and (all_seen or 2 * unseen < usual.high - usual.low)
        margin = ROUNDING * size + (0.0 if covered else unseen)
        trusted = tally.count >= FEWEST_SAMPLES
        return usual.replace(low=usual.low - margin, high=usual.high + margin, trusted=trusted, scale=size)


def _entries(vector: Matrix, size: int, field: str) -> Array:
    if len(vector.values) != size:
        raise InputError(
            f"There are {len(vector.values):,} numbers, but the matrix has {size:,} rows.", field
        )
    return vector.values[:, 0]


@hookimpl
def mcstudio_estimators() -> list[type[LinearSystem]]:
    return [LinearSystem]
