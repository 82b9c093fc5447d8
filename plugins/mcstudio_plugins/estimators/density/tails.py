"""Probes the density where no chain would go, to learn whether it, its mean and its variance exist."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record, Stream
from mcstudio.toolkit.growth import along_rays, growth_power
from mcstudio.toolkit.log_density import LogDensity
from mcstudio_plugins.estimators.density.modes import Survey
from mcstudio_plugins.estimators.density.tuning import TUNING

#: In units of the spread: distances outwards, so many to a decade, and distances from a possible pole.
_RADII = 10.0 ** np.arange(-2, 16, 0.05)
_DECADE = 20
_CLOSENESS = np.array([1e-6, 1e-9, 1e-12])


class Tails(Record, stored_as="density.tails"):
    #: For each variable, the power from which its moments are infinite; 0 if there is a `defect`.
    orders: Array
    #: For each variable, the lowest and the highest value that the draws must reach.
    reach: Array
    #: Why the density cannot be sampled, or nothing.
    defect: str

    @classmethod
    def of(cls, plain: LogDensity, survey: Survey, spread: Array, stream: Stream) -> Self:
        box, base = plain.box, survey.pilot[:, -1]
        axes = np.hstack([-np.diag(spread), np.diag(spread)])
        logs = along_rays(plain.at, base, axes, _RADII)
        orders = _decay(logs).reshape(2, -1) - 1
        orders = np.where([box.open_below, box.open_above], orders, np.inf).min(axis=0)
        if (endless := ~box.finite).sum() > 1:
            # A tail may be heavy only when the variables grow together, as in a multivariate t.
            slants = stream.normal.draw(box.dimension * 8).reshape(-1, 8) * (spread * endless)[:, None]
            slants = np.where(box.open_below[:, None], slants, np.abs(slants))
            slants = np.where(box.open_above[:, None], slants, -np.abs(slants))
            together = _decay(along_rays(plain.at, base, slants, _RADII)).min() - endless.sum()
            orders = np.where(endless, np.minimum(orders, together), orders)
        defect = _pole(plain, base, survey.peaks, spread)
        if survey.ran_away or (np.abs(base[endless]) > TUNING.run_away).any() or orders.min() <= TUNING.slack:
            defect = (
                "The density appears improper: it does not fall off fast enough towards an infinite bound "
                "to have a finite integral."
            )
        return cls(np.zeros_like(orders) if defect else orders, _reach(logs, base, spread), defect)

    def lack_moment(self, order: int) -> NDArray[np.bool_]:
        """For each variable, whether its moment of this order is infinite."""
        return self.orders <= order + TUNING.slack


def _decay(logs: Array) -> Array:
    """The power at which each ray falls off. A decade's median stands for it, in case it oscillates."""
    medians = np.sort(logs.reshape(len(logs), -1, _DECADE)[:, [-9, -1]])[:, :, _DECADE // 2]
    return -growth_power(np.array([1, 1e8]), medians)


def _reach(logs: Array, base: Array, spread: Array) -> Array:
    """Integrates the second moment along each axis, and finds where all but a little of it has been met."""
    terms = (logs + 3 * np.log(_RADII)).reshape(2, len(base), -1)
    terms = np.exp(terms - np.maximum(terms.max(axis=(0, 2), keepdims=True), -1e300))
    beyond = terms[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    needed = (beyond > (1 - TUNING.covered_variance) * terms.sum(axis=(0, 2), keepdims=True)).sum(axis=2)
    radii = np.append([0, 0], _RADII)[needed]
    return np.asarray(base + np.array([[-1], [1]]) * radii * spread)


def _pole(plain: LogDensity, base: Array, peaks: Array, spread: Array) -> str:
    """Approaches each bound and each peak, and measures the power at which the density grows."""
    box = plain.box
    for spot in (*peaks.T, np.where(box.open_below, base, box.low), np.where(box.open_above, base, box.high)):
        # Each variable approaches by itself, and in the last column all do together.
        moving = np.hstack([np.eye(box.dimension), np.ones((box.dimension, 1))])
        sizes = np.maximum(spread, np.abs(spot) * 1e-2) * np.where(spot > base, -1, 1)
        origins = np.where(moving, spot[:, None], base[:, None])
        logs = along_rays(plain.at, origins, moving * sizes[:, None], _CLOSENESS)
        powers = growth_power(1 / _CLOSENESS, logs, steadiness=0.5)
        room = moving.sum(axis=0) - powers
        if (room <= TUNING.slack).any():
            return f"The density appears improper: its integral is infinite near {box.describe(spot)}."
        # The probability that lies closer to the pole than floating point can resolve.
        if (np.minimum(np.spacing(np.abs(spot)) / spread, 1) ** room[:-1] > 3e-4)[powers[:-1] > 0.1].any():
            return (
                f"The density is so steep near {box.describe(spot)} that floating point cannot resolve it. "
                "Shift the variable so that this point is zero."
            )
    return ""
