"""Probes the density where no chain would go, to learn whether it, its mean and its variance exist."""

from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.density.exploration import RUN_AWAY, Survey
from mcstudio_plugins.estimators.density.target import Target

#: Allowed in comparing a measured power with a whole number.
SLACK = 0.02
#: The draws must reach far enough out to cover this share of the variance along each axis.
COVERED_VARIANCE = 0.98
_RADII = 10.0 ** np.arange(-2, 16, 0.05)
_DECADE = 20
_CLOSENESS = np.array([1e-6, 1e-9, 1e-12])


class Tails(Record, stored_as="density.tails"):
    #: For each variable, the power from which its moments are infinite.
    orders: Array
    #: For each variable, the lowest and the highest value that the draws must reach.
    reach: Array
    #: Why the density cannot be sampled, or nothing.
    defect: str

    @classmethod
    def of(cls, plain: Target, found: Survey, spread: Array, stream: Stream) -> Self:
        box, base = plain.box, found.pilot[:, -1]
        axes = np.hstack([-np.diag(spread), np.diag(spread)])
        logs = _along(plain, base, axes, _RADII)
        orders = _decay(logs).reshape(2, -1) - 1
        orders = np.where([box.open_below, box.open_above], orders, np.inf).min(axis=0)
        if (endless := ~box.finite).sum() > 1:
            # A tail may be heavy only when the variables grow together, as in a multivariate t.
            slants = stream.normal.draw(box.dimension * 8).reshape(-1, 8) * (spread * endless)[:, None]
            slants = np.where(box.open_below[:, None], slants, np.abs(slants))
            slants = np.where(box.open_above[:, None], slants, -np.abs(slants))
            together = _decay(_along(plain, base, slants, _RADII)).min() - endless.sum()
            orders = np.where(endless, np.minimum(orders, together), orders)
        defect = _pole(plain, base, found.peaks, spread)
        if found.ran_away or (np.abs(base[endless]) > RUN_AWAY).any() or orders.min() <= SLACK:
            defect = (
                "The density appears improper: it does not fall off fast enough towards an infinite bound "
                "to have a finite integral."
            )
        return cls(orders, _reach(logs, base, spread), defect)


def _along(plain: Target, base: Array, directions: Array, radii: Array) -> Array:
    points = base[:, None, None] + directions[:, :, None] * radii
    return plain.at(points.reshape(len(base), -1))[1].reshape(-1, len(radii))


def _decay(logs: Array) -> Array:
    """The power at which each ray falls off. A decade's median stands for it, in case it oscillates."""
    near = np.sort(logs[:, -9 * _DECADE : -8 * _DECADE])[:, _DECADE // 2]
    far = np.sort(logs[:, -_DECADE:])[:, _DECADE // 2]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(far > -np.inf, (near - far) / np.log(1e8), np.inf))


def _reach(logs: Array, base: Array, spread: Array) -> Array:
    """Integrates the second moment along each axis, and finds where all but a little of it has been met."""
    terms = (logs + 3 * np.log(_RADII)).reshape(2, len(base), -1)
    terms = np.exp(terms - np.maximum(terms.max(axis=(0, 2), keepdims=True), -1e300))
    beyond = terms[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    needed = (beyond > (1 - COVERED_VARIANCE) * terms.sum(axis=(0, 2), keepdims=True)).sum(axis=2)
    radii = np.append([0, 0], _RADII)[needed]
    reach: Array = base + np.array([[-1], [1]]) * radii * spread
    return reach


def _pole(plain: Target, base: Array, peaks: Array, spread: Array) -> str:
    """Approaches each bound and each peak, and measures the power at which the density grows."""
    box = plain.box
    for spot in (*peaks.T, np.where(box.open_below, base, box.low), np.where(box.open_above, base, box.high)):
        # Each variable approaches by itself, and in the last column all do together.
        moving = np.hstack([np.eye(box.dimension), np.ones((box.dimension, 1))])
        sizes = np.maximum(spread, np.abs(spot) * 1e-2) * np.where(spot > base, -1, 1)
        near = spot[:, None, None] + sizes[:, None, None] * _CLOSENESS
        points = np.where(moving[:, :, None] > 0, near, base[:, None, None])
        logs = plain.at(points.reshape(box.dimension, -1))[1].reshape(-1, len(_CLOSENESS))
        with np.errstate(invalid="ignore"):
            outer, inner = np.nan_to_num(np.diff(logs), posinf=0, neginf=0).T / np.log(1e3)
        # A narrow peak is steep too, but unlike a pole it flattens on the way in.
        powers = np.where(inner > outer / 2, np.minimum(outer, inner), 0)
        room = moving.sum(axis=0) - powers
        if (room <= SLACK).any():
            return f"The density appears improper: its integral is infinite near {box.describe(spot)}."
        # The probability that lies closer to the pole than floating point can resolve.
        if (np.minimum(np.spacing(np.abs(spot)) / spread, 1) ** room[:-1] > 3e-4)[powers[:-1] > 0.1].any():
            return (
                f"The density is so steep near {box.describe(spot)} that floating point cannot resolve it. "
                "Shift the variable so that this point is zero."
            )
    return ""
