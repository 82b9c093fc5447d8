"""Ways to spread points other than one grid: over boxes, about a centre, tilted, and several at once."""

import math
from typing import Self, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array, Record
from mcstudio.toolkit.bounds.survey import Boxes
from mcstudio.toolkit.frames import Frame
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.placing import EDGE


class BoxDensity(Record, stored_as="integral.box_density"):
    """Uniform within each box. It follows any shape, though loosely in more than a few dimensions."""

    boxes: Boxes
    shares: Array
    #: For each box, in units of 2^exponent.
    jacobians: Array
    exponent: int

    @classmethod
    def of(cls, boxes: Boxes, shares: Array, log_volume: float) -> Self:
        """`log_volume` is about that of the boxes that matter. Others may be beyond the range of floats."""
        exponent = round(log_volume / math.log(2))
        with np.errstate(divide="ignore", over="ignore"):
            jacobians = np.exp2((boxes.log_volumes - np.log(shares)) / math.log(2) - exponent)
        return cls(boxes, shares, jacobians, exponent)

    def place(self, points: Array) -> Array:
        chosen = _choose(self.shares, points[0])
        low, high = self.boxes.low[:, chosen], self.boxes.high[:, chosen]
        points[:] = np.minimum(low + (high - low) * points, np.nextafter(high, low))
        return np.asarray(self.jacobians[chosen])

    def add_densities(self, points: Array, scale: float, densities: Array) -> None:
        densities += np.append(scale / self.jacobians, 0)[self.boxes.holding(points)]


class RadialDensity(Record, stored_as="integral.radial_density"):
    """Alike in all directions, in units of `widths`. A grid cannot follow a long tail of that kind."""

    centre: Array
    widths: Array
    #: Spreads the distance from the centre.
    radii: VegasGrid

    @property
    def exponent(self) -> int:
        return self.radii.exponent + round(self._log_area / math.log(2))

    @property
    def _log_area(self) -> float:
        half = len(self.centre) / 2
        return math.log(2) + half * math.log(math.pi) - math.lgamma(half) + float(np.log(self.widths).sum())

    def _areas(self, radii: Array) -> Array:
        scale = math.exp(self._log_area - (self.exponent - self.radii.exponent) * math.log(2))
        return np.asarray(scale * radii ** (len(self.centre) - 1))

    def place(self, points: Array) -> Array:
        normals = scipy.special.ndtri(points.clip(EDGE, 1 - EDGE))
        squares = (normals * normals).sum(axis=0) + 1e-300
        radii = scipy.special.gammainc(len(points) / 2, squares[None] / 2).clip(0, 1 - EDGE)
        jacobians = self.radii.place(radii)
        points[:] = self.centre[:, None] + self.widths[:, None] * normals * (radii / np.sqrt(squares))
        return np.asarray(jacobians * self._areas(radii[0]))

    def add_densities(self, points: Array, scale: float, densities: Array) -> None:
        radii = np.linalg.norm((points - self.centre[:, None]) / self.widths[:, None], axis=0)
        self.radii.add_densities(radii[None], scale, own := np.zeros(len(radii)))
        densities += np.nan_to_num(own / self._areas(radii))


class Confined(Record, stored_as="integral.confined"):
    """A channel, perhaps in other coordinates, whose points can leave the bounds. Those then score 0."""

    channel: VegasGrid | BoxDensity | RadialDensity
    frame: Frame | None
    bounds: Array

    @property
    def exponent(self) -> int:
        return self.channel.exponent + (round(self.frame.log_volume / math.log(2)) if self.frame else 0)

    @property
    def _volume(self) -> float:
        return 2 ** math.remainder(self.frame.log_volume / math.log(2), 1) if self.frame else 1.0

    def place(self, points: Array) -> Array:
        jacobians = self.channel.place(points) * self._volume
        x = self.frame.variables(points) if self.frame else points.copy()
        points[:] = np.nan_to_num(x).clip(*np.nextafter(self.bounds, self.bounds[:, ::-1]).T[..., None])
        return np.where((points == x).all(axis=0), jacobians, 0.0)

    def add_densities(self, points: Array, scale: float, densities: Array) -> None:
        u = self.frame.coordinates(points) if self.frame else points
        self.channel.add_densities(u, scale / self._volume, densities)


Channel: TypeAlias = VegasGrid | BoxDensity | RadialDensity | Confined


class Mixture(Record, stored_as="integral.mixture"):
    """Each point comes from one channel, and is weighted by the density of all (Veach and Guibas, 1995)."""

    channels: tuple[Channel, ...]
    shares: Array
    exponent: int

    @np.errstate(all="ignore")
    def place(self, points: Array) -> Array:
        """Move `points`, one to a column, from the unit cube to the bounds. Returns the Jacobians."""
        chosen = _choose(self.shares, points[0])
        order = np.argsort(chosen.astype(np.uint16), kind="stable")
        ends = np.searchsorted(chosen[order], np.arange(len(self.channels) + 1))
        spans = list(zip(self.channels, self._scales(1), ends, ends[1:], strict=False))
        densities, placed = np.empty(len(order)), []
        for channel, scale, start, end in spans:
            placed.append(own := points.take(order[start:end], axis=1))
            densities[start:end] = scale / channel.place(own)
        grouped = np.concatenate(placed, axis=1)
        for channel, scale, start, end in spans:
            channel.add_densities(grouped[:, :start], scale, densities[:start])
            channel.add_densities(grouped[:, end:], scale, densities[end:])
        points[:, order] = grouped
        # So far out that its density is no float, a point could only be in a tail that is allowed for.
        densities[order] = np.where(densities > 1e-300, 1 / densities, 0)
        return densities

    def add_densities(self, points: Array, scale: float, densities: Array) -> None:
        for channel, own in zip(self.channels, self._scales(scale), strict=True):
            channel.add_densities(points, own, densities)

    def _scales(self, scale: float) -> Array:
        powers = np.clip([self.exponent - each.exponent for each in self.channels], -1000, 1000)
        return np.asarray(np.ldexp(scale * self.shares, powers))


class Product(Record, stored_as="integral.product"):
    """Each group of axes is spread by itself, so its parts add to the others' rather than multiply them."""

    rows: tuple[NDArray[np.int64], ...]
    factors: tuple["VegasGrid | Mixture | Product", ...]

    @property
    def exponent(self) -> int:
        return sum(factor.exponent for factor in self.factors)

    def place(self, points: Array) -> Array:
        jacobians = np.ones(points.shape[1])
        for rows, factor in zip(self.rows, self.factors, strict=True):
            with np.errstate(all="ignore"):
                jacobians *= factor.place(own := points[rows])
            points[rows] = own
        return jacobians


Proposal: TypeAlias = Channel | Mixture | Product


def log_densities(proposal: Channel | Mixture, points: Array) -> Array:
    densities = np.zeros(points.shape[1])
    with np.errstate(all="ignore"):
        proposal.add_densities(points, 1.0, densities)
        return np.asarray(np.log(densities) - proposal.exponent * math.log(2))


def _choose(shares: Array, uniforms: Array) -> NDArray[np.intp]:
    """Each number picks by the `shares`, and is stretched to be uniform again, so a design stays even."""
    starts = np.cumsum(shares) - shares
    chosen = np.searchsorted(starts[1:], uniforms, side="right")
    uniforms[:] = ((uniforms - starts[chosen]) / shares[chosen]).clip(0, 1 - EDGE)
    return chosen
