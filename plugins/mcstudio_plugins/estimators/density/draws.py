"""Draws a batch, and keeps sums for each chain, which give intervals, effective sizes and R-hat."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Batch, Curve, Record, Tally, kernel
from mcstudio.stats.head import Head
from mcstudio.stats.histogram_2d import Histogram2D, leading_share
from mcstudio.toolkit.domains import Box, UndefinedPoints
from mcstudio.toolkit.factors import Factor, joined
from mcstudio.toolkit.log_density import LogDensity
from mcstudio_plugins.estimators.density import cumulative
from mcstudio_plugins.estimators.density.metropolis import sweep
from mcstudio_plugins.estimators.density.modes import CHAINS, Survey, refuse_if_negative
from mcstudio_plugins.estimators.density.rejection import Envelope
from mcstudio_plugins.estimators.density.tails import Tails

BINS = 80
TRACED_CHAINS, TRACED_SWEEPS = 3, 50
#: After the first draws, one in so many is counted for the picture of two variables.
ONE_IN = 8


class DrawScale(Record, stored_as="density.scale"):
    """Sums are about `centre`, in units of `spread`, to keep their digits."""

    centre: Array
    spread: Array
    #: The histograms' lower ends and upper ends.
    window: Array

    @classmethod
    def of(cls, pilot: Array, box: Box) -> Self:
        ranks = (np.array([0.005, 0.5, 0.995]) * pilot.shape[1]).astype(int)
        left, centre, right = np.sort(pilot)[:, ranks].T
        spread = np.maximum((right - left) / 5, np.maximum(np.spacing(np.abs(centre)), 1e-200))
        return cls(centre.copy(), spread, np.clip([left - spread, right + spread], box.low, box.high))


class LatestMoves(Tally, stored_as="density.latest"):
    #: The coordinates at which the chains stopped. Each round's take the place of the last's.
    ends: Array
    #: The first variable's latest sweeps in a few chains.
    trace: Array

    def merge(self, later: Self) -> Self:
        ends, trace = np.hstack([self.ends, later.ends]), np.vstack([self.trace, later.trace])
        return type(self)(ends[:, -CHAINS:], trace[-TRACED_SWEEPS:])


class DensityTally(Tally, stored_as="density.draws"):
    #: Draws in each chain.
    counts: Array
    #: Sums of the first, second and fourth powers: (power, variable, chain).
    powers: Array
    #: Draws in each mode of each factor in turn: (mode, chain).
    visits: Array
    histograms: Array
    #: For each variable, 0 until a draw has been as low, and as high, as `Tails.reach`.
    reached: Array
    #: How many steps and how many jumps were accepted, of so many proposed. Rejection has only steps.
    accepted: Array
    proposed: int
    undefined: UndefinedPoints
    #: The first two variables of the first draws.
    head: Head
    latest: LatestMoves
    #: A row for each variable, as in `cumulative`.
    fine_counts: Array | None = None
    backdrop: Histogram2D | None = None

    def cumulative(self, scale: DrawScale, variable: int) -> Curve | None:
        low, high = scale.window[:, variable].tolist()
        return (
            None if self.fine_counts is None else cumulative.curve_of(self.fine_counts[variable], low, high)
        )

    @classmethod
    def before_any(cls, surveys: Sequence[Survey], z: Array) -> Self:
        dimension, modes = len(z), sum(len(survey.masses) for survey in surveys)
        shapes = (CHAINS,), (3, dimension, CHAINS), (modes, CHAINS), (dimension, BINS), (2, dimension), (2,)
        counts, powers, visits, histograms, reached, accepted = map(np.zeros, shapes)
        head = Head(np.empty((0, min(dimension, 2))))
        latest = LatestMoves(z, np.empty((0, TRACED_CHAINS)))
        return cls(counts, powers, visits, histograms, reached, accepted, 0, UndefinedPoints(), head, latest)


class DensityState(Record, stored_as="density.state"):
    #: One for each factor.
    surveys: tuple[Survey, ...]
    #: The variables at the heaviest peak.
    top: Array
    scale: DrawScale
    tails: Tails
    #: Each variable's mean and sd by quadrature, a row each; NaN where there is none.
    reference: Array
    #: The share of proposals that rejection accepts; None for chains.
    acceptance: float | None
    #: The finished rounds. All else is fixed before the first counted draw.
    draws: DensityTally

    def including(self, tally: DensityTally | None) -> Self:
        return self if tally is None else self.replace(draws=self.draws.merge(tally))


def by_metropolis(
    factors: Sequence[Factor], chains: NDArray[np.int64], state: DensityState, batch: Batch
) -> DensityTally:
    """Move these chains on."""
    ends = state.draws.latest.ends[:, chains]
    tally, count = DensityTally.before_any(state.surveys, ends), -(-batch.size // len(chains))
    paths, modes, first_mode, undefined = [], [], 0, UndefinedPoints()
    for factor, survey in zip(factors, state.surveys, strict=True):
        density, z = factor.density.variant(survey.stretched), np.ascontiguousarray(ends[factor.rows])
        sweeps = sweep(density, survey.mixture, z, count, batch.stream, True, survey.cells, survey.stride)
        refuse_if_negative(density, survey.usual_log)
        ends[factor.rows] = z
        paths.append(sweeps.x)
        modes.append(first_mode + sweeps.modes.ravel())
        first_mode += len(survey.masses)
        tally.accepted[:] += sweeps.accepted[:2] / (survey.stride * len(factors))
        if (gaps := density.undefined()).example is not None:
            np.put(example := state.top.copy(), factor.rows, gaps.example)
            undefined = undefined.merge(gaps.replace(example=example))
    path, owners = joined(factors, paths), np.tile(chains, count)[: batch.size]
    x = path.reshape(len(path), -1)
    tally = _with_draws(tally, state, x, np.array(modes), owners, batch)
    if batch.draws is not None:
        batch.draws.append(np.column_stack([x[:, : batch.size].T, owners + 1]))
    latest = LatestMoves(
        ends, path[0, -TRACED_SWEEPS:, :TRACED_CHAINS].copy() if chains[0] == 0 else tally.latest.trace
    )
    head = Head.of(x[:2, : batch.size].T, len(state.draws.head.rows))
    return tally.replace(proposed=count * len(chains), undefined=undefined, head=head, latest=latest)


def by_rejection(plain: LogDensity, envelope: Envelope, state: DensityState, batch: Batch) -> DensityTally:
    """Independent draws are dealt out as if to chains, so that one summary serves both methods."""
    assert state.acceptance is not None
    density, tally = plain.variant(), DensityTally.before_any(state.surveys, state.draws.latest.ends)
    x, proposed = envelope.draw(density, batch.size, state.acceptance, batch.stream)
    owners = (batch.start + np.arange(batch.size)) % CHAINS
    tally = _with_draws(tally, state, x, np.zeros((1, batch.size)), owners, batch)
    refuse_if_negative(density, float(np.median(density.at(x[:, :9]))))
    if batch.draws is not None:
        batch.draws.append(x.T)
    accepted, head = np.array([batch.size, 0.0]), Head.of(x[:2].T, batch.start)
    return tally.replace(accepted=accepted, proposed=proposed, undefined=density.undefined(), head=head)


def _with_draws(
    tally: DensityTally, state: DensityState, x: Array, modes: Array, chains: NDArray[np.int64], batch: Batch
) -> DensityTally:
    """While a batch builds its tally: take in a column of `x` for each of `chains`."""
    sums, scale = (tally.counts, tally.powers, tally.visits, tally.histograms, tally.reached), state.scale
    _add(x, modes, chains, (scale.centre, scale.spread, scale.window, state.tails.reach), sums)
    tally = tally.replace(
        fine_counts=cumulative.counts_of(np.ascontiguousarray(x[:, : batch.size]), scale.window)
    )
    if len(x) == 1:
        return tally
    share = leading_share(int(state.draws.counts.sum()) + batch.start, batch.size, ONE_IN)
    return tally.replace(backdrop=Histogram2D.of(x[0, :share], x[1, :share], scale.window[:, :2].T))


@kernel
def _add(
    x: Array, modes: Array, chains: NDArray[np.int64], scales: tuple[Array, ...], sums: tuple[Array, ...]
) -> None:
    centre, spread, window, reach = scales
    counts, powers, visits, histograms, reached = sums
    for i, chain in enumerate(chains):
        counts[chain] += 1
        for factor in range(len(modes)):
            visits[int(modes[factor, i]), chain] += 1
    for j in range(len(x)):
        per_unit, per_bin = 1 / spread[j], BINS / (window[1, j] - window[0, j])
        middle, bottom, lowest, highest = centre[j], window[0, j], math.inf, -math.inf
        for i in range(len(chains)):
            value, chain = x[j, i], np.uint64(chains[i])  # An unsigned index is not checked for wrapping.
            deviation = (value - middle) * per_unit
            square = deviation * deviation
            powers[0, j, chain] += deviation
            powers[1, j, chain] += square
            powers[2, j, chain] += square * square
            lowest, highest = min(lowest, value), max(highest, value)
            position = (value - bottom) * per_bin
            if 0 <= position < BINS:
                histograms[j, np.uint64(position)] += 1
        reached[0, j] += lowest <= reach[0, j]
        reached[1, j] += highest >= reach[1, j]
