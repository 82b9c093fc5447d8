"""Finds the peaks of a density by a coordinate search from many points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.toolkit.growth import along_rays
from mcstudio.toolkit.log_density import DENSITY, Evaluator, LogDensity, evaluate

MOST_PEAKS = 24
#: The steps that each climb takes along every axis.
STEPS = 110
#: In logarithms: a peak this much lighter than the heaviest is dropped.
NEGLIGIBLE_MASS = 50
#: The logarithm of a normal density falls by this in one sd. A valley must be as deep.
FALL = 0.5
#: A peak further than this share of a chord from its middle is moved towards that, at most so many times.
OFF_CENTRE, CENTRING = 0.45, 4
#: Within this many widths, a lower peak is a ripple on the same one.
NEAR = 3
#: Where a line between two points is searched for a valley; uneven, so that no lattice of peaks hides it.
_STOPS = np.array([0.011, 0.137, 0.309, 0.521, 0.743, 0.919, 0.993])
#: A width is sought among these distances, and then among these shares of the first that was too far.
_DISTANCES: Array = np.logspace(-150, 99, 84)
_SHARES: tuple[Array, ...] = np.logspace(-2.8, 0, 15), np.logspace(-0.19, 0, 20)
_FINE_SHARES: tuple[Array, ...] = np.logspace(-0.01, 0, 33), np.logspace(-0.01 / 32, 0, 33)


class Peak(NamedTuple):
    z: Array
    log: float
    #: How far each coordinate can move alone before the density has fallen as it does in one sd.
    widths: Array

    @property
    def log_mass(self) -> float:
        return self.log + float(np.log(self.widths).sum())


def peaks_from(density: LogDensity, starts: Array, steps: Array, known: Sequence[Peak] = ()) -> list[Peak]:
    """The highest peaks that are not `known`.

    The first `steps` should be short, so that a climb stays on the slope where it began.
    """
    kept = density.at(starts) > -np.inf
    z = np.ascontiguousarray(starts[:, kept])
    if not z.size:
        return []
    logs = climb(density, z, steps[:, kept])
    order = np.argsort(-logs, kind="stable")
    order = order[_apart(density, known, z, logs)[order]]
    z, logs = z[:, order], logs[order]
    peaks: list[Peak] = []
    while len(logs) and len(peaks) < MOST_PEAKS:
        peaks.append(_centred(density, z[:, 0], float(logs[0])))
        apart = has_valley(density, peaks[-1].z, z, logs)
        apart &= (np.abs(z - peaks[-1].z[:, None]) > NEAR * peaks[-1].widths[:, None]).any(axis=0)
        apart[0] = False
        z, logs = z[:, apart], logs[apart]
    least = max((peak.log_mass for peak in peaks), default=0) - NEGLIGIBLE_MASS
    return [peak for peak in peaks if peak.log_mass >= least]


def _apart(density: LogDensity, peaks: Sequence[Peak], z: Array, logs: Array) -> NDArray[np.bool_]:
    """For each point, whether it is higher than every peak that no valley parts it from."""
    apart = np.ones(len(logs), bool)
    for peak in peaks:
        if apart.any():
            apart[apart] = (logs[apart] > peak.log + FALL) | has_valley(
                density, peak.z, z[:, apart], logs[apart]
            )
    return apart


def climb(density: LogDensity, z: Array, steps: Array) -> Array:
    """Move the points `z` uphill. Returns their log densities."""
    return _climb(density.evaluator, z, np.array(steps, order="C"))


def has_valley(density: LogDensity, top: Array, others: Array, lower_logs: Array) -> NDArray[np.bool_]:
    """For each of `others`, whether the way to `top` dips below the lower of its two ends."""
    lowest = along_rays(density.at, others, top[:, None] - others, _STOPS).min(axis=1)
    return np.asarray(lowest < lower_logs - FALL - 1e-12 * np.abs(lower_logs))


@kernel
def _climb(evaluator: Evaluator, z: Array, steps: Array) -> Array:
    """Each coordinate in turn takes its own step: longer unless it loses, else reversed and shorter."""
    dimension, count = z.shape
    x, rows, trial = np.empty(z.shape), np.empty((3, count)), z.copy()
    evaluate(evaluator, z, x, rows)
    logs = rows[DENSITY].copy()
    for turn in range(STEPS * dimension):
        j = turn % dimension
        for i in range(count):
            trial[j, i] = z[j, i] + steps[j, i]
        evaluate(evaluator, trial, x, rows)
        for i in range(count):
            gained = rows[DENSITY, i] > logs[i]
            # A step that changes nothing is too short for floats, or on a plateau.
            steps[j, i] *= 2.5 if rows[DENSITY, i] >= logs[i] > -np.inf else -0.4
            logs[i] = rows[DENSITY, i] if gained else logs[i]
            z[j, i] = trial[j, i] = trial[j, i] if gained else z[j, i]
    return np.asarray(logs)


def _centred(density: LogDensity, top: Array, log: float) -> Peak:
    """A climb can end at a curved cliff, where every axis has only a short way to go. It is moved inside."""
    for _ in range(CENTRING):
        above, below = _distances_to_fall(density, top, log)
        shift = np.where(density.stretched | _at_bound(density, top, above, below), 0, above - below) / 2
        if (np.abs(shift) < (above + below) * OFF_CENTRE).all():
            break
        tried = top[:, None] + np.outer(shift, 0.5 ** np.arange(8))
        if not (held := density.at(tried) >= log - FALL).any():
            break
        top = (top + tried[:, held.argmax()]) / 2
    return Peak(top, log, np.maximum(above, below))


def _at_bound(density: LogDensity, top: Array, above: Array, below: Array) -> NDArray[np.bool_]:
    """A peak that presses on a bound belongs there."""
    return np.asarray(
        np.minimum(density.box.high - top, top - density.box.low) < (above + below) * (0.5 - OFF_CENTRE)
    )


def widths_at(density: LogDensity, top: Array, log: float) -> Array:
    """As a `Peak` has them, but to five digits."""
    return np.asarray(_distances_to_fall(density, top, log, *_FINE_SHARES).max(axis=0))


def _distances_to_fall(density: LogDensity, top: Array, log: float, *finer: Array) -> Array:
    """Up and then down each axis."""
    axes = np.hstack([np.eye(len(top)), -np.eye(len(top))])
    for distances in (_DISTANCES, *_SHARES, *finer):
        fallen = along_rays(density.at, top, axes, distances) < log - FALL
        axes *= distances[np.where(fallen.any(axis=1), fallen.argmax(axis=1), -1)]
    return np.asarray(np.abs(axes).max(axis=0).reshape(2, -1))
