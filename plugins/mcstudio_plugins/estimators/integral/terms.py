"""One term of the integrand: the parts that its bounds reveal, a sample of each, and channels for them."""

import math
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.parts import Part, PartSearch, log_sum, shares_of
from mcstudio.toolkit.bounds.survey import Boxes
from mcstudio.toolkit.frames import Reframed
from mcstudio_plugins.estimators.integral.coverage import PartSample
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Function, Integrand, even_points
from mcstudio_plugins.estimators.integral.mixture import BoxDensity, Channel, Confined, RadialDensity
from mcstudio_plugins.estimators.integral.tuning import TUNING
from mcstudio_plugins.estimators.integral.vegas import Trainer, relative_square


class Candidate(NamedTuple):
    """A part that may need a channel, with a first grid for it and a sample from that."""

    term: "Term"
    part: Part
    grid: VegasGrid
    sample: PartSample


class Term:
    """Parts and grids are in the coordinates of `frame`, if there is one. Samples are in the variables."""

    def __init__(
        self, integrand: Integrand, log: Node, stream: Stream, effort: float, tilted: Reframed | None
    ) -> None:
        self._integrand, self._stream, self.points = integrand, stream, 0
        self.frame = tilted.frame if tilted else None
        log, self._box = (tilted.root, tilted.box) if tilted else (log, integrand.box)
        self._is_whole = log is integrand.log
        self._search = PartSearch(self._box, log, stream, effort)
        self.parts = parts = self._search.run()
        self._log_volume = self.frame.log_volume if self.frame else 0.0
        #: In logarithms: the mass that was found, and the most that a part which was not could hold.
        self.mass, self.unresolved = parts.mass + self._log_volume, parts.unresolved + self._log_volume
        #: In logarithms: the term's mass in all its samples, and what of that counts.
        self._met = self._kept = -math.inf
        self.candidates = [self._candidate(part) for part in parts.found]
        self.samples = [each.sample for each in self.candidates]
        self.has_rest = log_sum(parts.rest.log_masses) > parts.mass + math.log(TUNING.negligible)
        if self.has_rest:  # It counts as more of the term's whole mass, not as a part of its own.
            rest = self._sample(self._over(parts.rest, self._by_bound(parts.rest)), 4 * TUNING.part_points)
            self.samples.append(rest._replace(mass=max(rest.mass, self.mass)))

    def keeps(self, share: float) -> bool:
        """Whether so much of what the search found is inside the bounds, and not cancelled by other terms."""
        return self._is_whole or self._kept >= self._met + math.log(share)

    def variables(self, u: Array) -> Array:
        return self.frame.variables(u) if self.frame else u

    def _log_values(self, u: Array) -> tuple[Array, Array]:
        """The term alone, and what of it counts: no more than the whole, since another may cancel it."""
        alone, x = self._search.density.at(u), self.variables(u)
        if len(self._integrand.form.terms) == 1 and not self.frame:
            return alone, alone
        # In a frame, a point can leave the bounds, or be nearer to a pole than the variables resolve.
        whole = self._integrand.log_sizes(x)
        return alone, np.where(
            (whole < np.inf) & self._integrand.box.holds(x), np.minimum(alone, whole), -np.inf
        )

    def _candidate(self, part: Part) -> Candidate:
        ends = np.column_stack([part.low, part.high])
        even = VegasGrid.spanning(
            np.where(ends == np.column_stack([self._box.low, self._box.high]), self._box.bounds, ends)
        )
        # Widths are measured one axis at a time, so in many dimensions most points may fall outside at first.
        tries = []
        for shrink in 0.25 ** np.arange(4):
            peak = part.peak._replace(widths=part.peak.widths * shrink)
            sample = self._sample(grid := even.gathered(peak.z, peak.widths), TUNING.part_points)
            tries.append((peak, grid, sample))
            if len(sample.masses) > TUNING.broad * TUNING.part_points:
                break
        peak, grid, sample = max(tries, key=lambda each: len(each[2].masses))
        mass = max(sample.mass, peak.log_mass + self._log_volume)
        return Candidate(self, part._replace(peak=peak), grid, sample._replace(mass=mass))

    @np.errstate(all="ignore")
    def _sample(self, channel: Channel, count: int) -> PartSample:
        self.points += count
        jacobians = channel.place(u := even_points(self._stream, self._box.dimension, count))
        volumes = np.log(jacobians) + channel.exponent * math.log(2) + self._log_volume
        alone, values = self._log_values(u)
        sample = PartSample.of(self.variables(u), values, values + volumes)
        self._met = max(self._met, PartSample.of(u, alone, alone + volumes).mass)
        self._kept = max(self._kept, sample.mass)
        return sample

    def channels(self, candidate: Candidate, train: bool) -> tuple[list[Channel], float]:
        """Even points for a shape that fills its box; else a grid, and a radial density if it does poorly.

        Also returns the relative mean square of the trained grid's scores, or 1 if none was trained.
        """
        part, bounds = candidate.part, candidate.grid.knots[:, [0, -1]]
        if not train:
            return [self._confined(candidate.grid)], 1.0
        function = Function(lambda u: np.exp(self._log_values(u)[1] - part.peak.log), bounds)
        trainer, even = Trainer(function, self._stream), VegasGrid.spanning(bounds)
        probe = trainer.probe(even, trainer.round_size)
        # Bending the axes gains little on such a shape, and makes huge scores at its edge.
        fills = part.fenced and self._integrand.has_jumps and relative_square(probe) < TUNING.filled
        grid = even if fills else trainer.train(even, candidate.grid, first=probe)
        square = 1.0 if fills else relative_square(trainer.probe(grid, trainer.round_size))
        poor = not fills and (not part.fenced or square > TUNING.served)
        self.points += trainer.points
        radial = [self._radial(part, function)] if poor and len(bounds) > 1 else []
        return [self._confined(grid), *radial], square

    def _radial(self, part: Part, function: Function) -> Channel:
        centre, widths = part.peak.z, part.peak.widths
        if part.fenced and self._integrand.has_jumps:  # The peak of a plateau is anywhere on it.
            centre, widths = (part.low + part.high) / 2, (part.high - part.low) / 2

        def shells(radii: Array) -> Array:
            directions = self._stream.generator.normal(size=(len(centre), radii.size))
            u = centre[:, None] + widths[:, None] * directions * (radii / np.linalg.norm(directions, axis=0))
            inside = ((function.bounds[:, :1] < u) & (u < function.bounds[:, 1:])).all(axis=0)
            return np.where(inside, function.values(u) * radii[0] ** (len(centre) - 1), 0)

        trainer = Trainer(Function(shells, np.array([[0, np.inf]])), self._stream)
        radii = trainer.train(VegasGrid.spanning(trainer.integrand.bounds))
        self.points += trainer.points
        return Confined(RadialDensity(centre, widths, radii), self.frame, self._integrand.bounds)

    def over_rest(self) -> Channel:
        boxes = self._search.finer_rest()
        return self._fitted(boxes if len(boxes.most) else self.parts.rest)

    def over_whole(self) -> Channel:
        return self._fitted(self._search.finer_whole())

    def _fitted(self, boxes: Boxes) -> Channel:
        """Boxes get points for their bounds, and as many for what a sample finds, in case those are loose."""
        shares = self._by_bound(boxes)
        sample = self._sample(self._over(boxes, shares), 2 * TUNING.trial_points)
        held = boxes.holding(self.frame.coordinates(sample.points) if self.frame else sample.points)
        shares += np.bincount(held + 1, np.exp(sample.masses - sample.mass), len(shares) + 1)[1:]
        return self._confined(self._over(boxes, shares / shares.sum()))

    def _over(self, boxes: Boxes, shares: Array) -> BoxDensity:
        found = self.parts.found
        return BoxDensity.of(
            boxes, shares, self.parts.mass - found[0].peak.log if found else float(boxes.log_volumes.min())
        )

    def _by_bound(self, boxes: Boxes) -> Array:
        """A bound above the whole mass is loose, so it counts as no more than that. Every box gets some."""
        bounds = np.minimum(boxes.log_masses, self.parts.mass if self.parts.mass > -math.inf else math.inf)
        return np.asarray(
            (1 - TUNING.defensive_share) * shares_of(bounds) + TUNING.defensive_share / len(bounds)
        )

    def _confined(self, channel: VegasGrid | BoxDensity) -> Channel:
        return Confined(channel, self.frame, self._integrand.bounds) if self.frame else channel
