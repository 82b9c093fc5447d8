"""Finds the peaks of a density by climbing from many scattered points."""

from typing import Any, NamedTuple

import numpy as np

from mcstudio.api import Array, Stream, kernel
from mcstudio_plugins.estimators.density.target import Target, log_density

MOST_PEAKS = 24
CLIMBERS = 128
SWEEPS = 110
#: Where a line between two points is searched for a valley; uneven, so that no lattice of peaks hides it.
_STOPS = np.array([0.011, 0.137, 0.309, 0.521, 0.743, 0.919, 0.993])
_DISTANCES = 10.0 ** np.arange(-30, 30, 0.4)


class Peak(NamedTuple):
    z: Array
    log: float
    #: How far each coordinate can move alone before the density has fallen as it does in one sd.
    widths: Array

    @property
    def log_mass(self) -> float:
        return self.log + float(np.log(self.widths).sum())


def find_peaks(target: Target, machine: Any, most_tries: int, stream: Stream) -> tuple[list[Peak], Array]:
    """The highest peaks, and the ends of the climbs that reached other high ones."""
    z = _starts(target, machine, most_tries, stream)
    if not z.size:
        return [], z
    box = target.box
    sizes = np.where(
        (box.finite & np.logical_not(target.stretched))[:, None],
        (box.high - box.low)[:, None],
        np.abs(z) + 1e-3,
    )
    logs = _climb(machine, z, 1e-4 * sizes)
    order = np.argsort(-logs, kind="stable")
    z, logs = z[:, order], logs[order]
    peaks: list[Peak] = []
    while len(logs) and len(peaks) < MOST_PEAKS:
        peaks.append(Peak(z[:, 0], float(logs[0]), _widths(target, z[:, 0], logs[0])))
        apart = is_apart(target, z[:, 0], z, logs)
        apart[0] = False
        z, logs = z[:, apart], logs[apart]
    heaviest = max(peak.log_mass for peak in peaks)
    return [peak for peak in peaks if peak.log_mass >= heaviest - 50], z[:, logs > peaks[0].log - 15]


def is_apart(target: Target, top: Array, others: Array, lower_logs: Array) -> Any:
    """For each of `others`, whether the way to `top` dips below the lower of its two ends."""
    between = others[:, None, :] + (top[:, None] - others)[:, None, :] * _STOPS[:, None]
    lowest = target.at(between.reshape(len(top), -1))[1].reshape(len(_STOPS), -1).min(axis=0)
    return lowest < lower_logs - 0.5 - 1e-12 * np.abs(lower_logs)


def _starts(target: Target, machine: Any, most_tries: int, stream: Stream) -> Array:
    """Half are the best of a scatter, and half any that have a density, since low basins count too."""
    box, tried, hits, found, found_logs = target.box, 0, 0, [], []
    while tried < most_tries and hits < 8:
        stream.raise_if_cancelled()
        count, decades = (1 << 14, (-9, 9)) if tried else (2048, (-1, 3))
        z = target.coordinates(box.scatter(stream, count, decades))
        if tried // count % 2:
            # A small support in wide bounds is most often near zero.
            origin = np.clip(0, box.low, box.high)[:, None]
            shrunk = (box.scatter(stream, count) - origin) * 10 ** (-12 * stream.uniform.draw(count))
            z = target.coordinates(origin + shrunk)
        logs = target.at(z, machine)[1]
        found.append(z[:, logs > -np.inf])
        found_logs.append(logs[logs > -np.inf])
        tried, hits = tried + count, hits + len(found_logs[-1])
    z, logs = np.hstack(found), np.concatenate(found_logs)
    if len(logs) > CLIMBERS:
        best = np.argpartition(-logs, CLIMBERS // 2)[: CLIMBERS // 2]
        z = np.hstack([z[:, : CLIMBERS // 2], z[:, np.sort(best)]])
    return np.ascontiguousarray(z)


@kernel
def _climb(machine: Any, z: Array, steps: Array) -> Array:
    """Each coordinate in turn takes its own step: longer after a gain, else reversed and shorter."""
    dimension, count = z.shape
    x, work, trial, logs = np.empty(z.shape), np.empty((3, count)), z.copy(), np.empty(count)
    log_density(machine, z, x, work)
    for i in range(count):
        logs[i] = work[2, i]
    for turn in range(SWEEPS * dimension):
        j = turn % dimension
        for i in range(count):
            trial[j, i] = z[j, i] + steps[j, i]
        log_density(machine, trial, x, work)
        for i in range(count):
            gained = work[2, i] > logs[i]
            logs[i] = work[2, i] if gained else logs[i]
            z[j, i] = trial[j, i] = trial[j, i] if gained else z[j, i]
            steps[j, i] *= 2.5 if gained else -0.4
    return logs


def _widths(target: Target, top: Array, log: float) -> Array:
    axes = np.hstack([np.eye(len(top)), -np.eye(len(top))])
    probes = top[:, None, None] + axes[:, :, None] * _DISTANCES
    fallen = target.at(probes.reshape(len(top), -1))[1].reshape(2, len(top), -1) < log - 0.5
    first = np.where(fallen.any(axis=2), fallen.argmax(axis=2), len(_DISTANCES) // 2)
    widths: Array = _DISTANCES[first].max(axis=0) * 0.63
    return widths
