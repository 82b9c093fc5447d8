"""What is kept of the draws: sums for each chain, which give intervals, effective sizes and R-hat."""

from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Tally, kernel
from mcstudio_plugins.estimators.density.exploration import CHAINS

BINS = 80
TRACED_CHAINS = 3
TRACED_SWEEPS = 50
PLOTTED_POINTS = 1500


class Scale(Record, stored_as="density.scale"):
    """Fixed before the first draw. Sums are about `centre`, in units of `spread`, to keep their digits."""

    centre: Array
    spread: Array
    #: The histograms' lower ends and upper ends.
    window: Array

    @classmethod
    def of(cls, pilot: Array, low: Array, high: Array) -> Self:
        ranked = np.sort(pilot, axis=1)
        left, centre, right = ranked[:, (np.array([0.005, 0.5, 0.995]) * pilot.shape[1]).astype(int)].T
        spread = np.maximum((right - left) / 5, np.maximum(np.spacing(np.abs(centre)), 1e-200))
        window = np.array([np.maximum(left - spread, low), np.minimum(right + spread, high)])
        return cls(centre.copy(), spread, window)


class Draws(Tally, stored_as="density.draws"):
    #: Draws in each chain.
    counts: Array
    #: Sums of the first, second and fourth powers: (power, variable, chain).
    powers: Array
    #: Draws in each mode: (mode, chain).
    visits: Array
    histograms: Array
    #: The least and the greatest value of each variable.
    extremes: Array
    #: Accepted and proposed, for steps and for jumps; rejection uses the first.
    moves: Array
    #: The last point found to have no value, then how many there were.
    undefined: Array
    #: The first two variables of some draws, and the first variable's latest sweeps in a few chains.
    points: Array
    trace: Array
    #: The coordinates at which this round's chains stopped.
    ends: Array

    @classmethod
    def empty(cls, dimension: int, modes: int) -> Self:
        return cls(
            np.zeros(CHAINS),
            np.zeros((3, dimension, CHAINS)),
            np.zeros((modes, CHAINS)),
            np.zeros((dimension, BINS)),
            np.repeat([[np.inf], [-np.inf]], dimension, axis=1),
            np.zeros((2, 2)),
            np.zeros(dimension + 1),
            np.empty((min(dimension, 2), 0)),
            np.empty((0, TRACED_CHAINS)),
            np.empty((dimension, 0)),
        )

    def add(self, scale: Scale, x: Array, modes: Array, count: int, first_chain: int) -> None:
        """While a batch builds its tally: take in the first `count` draws of x[sweep, variable, chain]."""
        sums = self.counts, self.powers, self.visits, self.histograms, self.extremes
        _add(x, modes, count, first_chain, scale.centre, scale.spread, scale.window, sums)

    def merge(self, later: Self) -> Self:
        example = self.undefined if self.undefined[-1] else later.undefined
        return type(self)(
            self.counts + later.counts,
            self.powers + later.powers,
            self.visits + later.visits,
            self.histograms + later.histograms,
            np.array(
                [np.minimum(self.extremes, later.extremes)[0], np.maximum(self.extremes, later.extremes)[1]]
            ),
            self.moves + later.moves,
            np.append(example[:-1], self.undefined[-1] + later.undefined[-1]),
            np.hstack([self.points, later.points])[:, :PLOTTED_POINTS],
            np.vstack([self.trace, later.trace])[-TRACED_SWEEPS:],
            np.hstack([self.ends, later.ends]),
        )


@kernel
def _add(
    x: Array,
    modes: Array,
    count: int,
    first: int,
    centre: Array,
    spread: Array,
    window: Array,
    sums: tuple[Array, ...],
) -> None:
    counts, powers, visits, histograms, extremes = sums
    sweeps, dimension, chains = x.shape
    for at in range(sweeps):
        used = min(chains, count - at * chains)
        for i in range(used):
            counts[first + i] += 1
            visits[int(modes[at, i]), first + i] += 1
        for j in range(dimension):
            per_unit, per_bin = 1 / spread[j], BINS / (window[1, j] - window[0, j])
            for i in range(used):
                value = x[at, j, i]
                deviation = (value - centre[j]) * per_unit
                square = deviation * deviation
                powers[0, j, first + i] += deviation
                powers[1, j, first + i] += square
                powers[2, j, first + i] += square * square
                extremes[0, j], extremes[1, j] = min(extremes[0, j], value), max(extremes[1, j], value)
                position = (value - window[0, j]) * per_bin
                if 0 <= position < BINS:
                    histograms[j, int(position)] += 1
