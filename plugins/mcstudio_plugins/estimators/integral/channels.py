"""The parts of the integral that its bounds reveal, and a mixture with a channel for each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.parts import Part, Parts, PartSearch, log_sum, shares_of
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Boxes
from mcstudio.toolkit.trees import program_of
from mcstudio_plugins.estimators.integral.coverage import PartSample
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Function, Integrand, Probe
from mcstudio_plugins.estimators.integral.mixture import BoxDensity, Channel, Mixture, log_densities
from mcstudio_plugins.estimators.integral.tuning import TUNING
from mcstudio_plugins.estimators.integral.vegas import Trainer


class Candidate(NamedTuple):
    """A part that may need a channel."""

    part: Part
    #: Its term of the integrand, within its box; a first grid for that; and a sample from the grid.
    function: Function
    grid: VegasGrid
    sample: PartSample


class Channels:
    def __init__(self, integrand: Integrand, opening: Probe, stream: Stream) -> None:
        """Search each term that the `opening` points, which are spread over the bounds, cannot stand for."""
        self._integrand, self._stream, self.points = integrand, stream, 0
        narrow = list(self._narrow_terms(opening.points))
        self._has_broad_terms = len(narrow) < len(integrand.form.terms)
        searches = [PartSearch(integrand.box, term, stream, len(narrow) ** -0.5) for term in narrow]
        self._terms = [(search, search.run()) for search in searches]
        found = [self._candidate(search, part) for search, parts in self._terms for part in parts.found]
        self.candidates = sorted(found, key=lambda each: -each.sample.mass)
        rests = [self._rest_sample(search, parts) for search, parts in self._terms if _has_rest(parts)]
        self.samples = [each.sample for each in self.candidates] + rests
        self.is_broad = not narrow
        if self._has_broad_terms:
            even = opening.points[:, : TUNING.part_points]
            masses = integrand.log_sizes(even) - log_densities(VegasGrid.spanning(integrand.bounds), even)
            self.samples.append(PartSample.of(even, integrand.log_sizes(even), masses))
        #: The logarithm of the most that parts which were not found could hold.
        self.unresolved = log_sum(np.array([parts.unresolved for _, parts in self._terms]))
        self.is_zero = not self._has_broad_terms and not any(
            p.found or len(p.rest.most) for _, p in self._terms
        )

    def _narrow_terms(self, points: Array) -> Iterator[Node]:
        box, terms = self._integrand.box, self._integrand.form.terms
        logs = np.fmax(program_of(box.names, *terms).evaluate(points), -np.inf)
        highest = FormulaRanges.of_trees(box.names, *terms).over(box.low[:, None], box.high[:, None])[1][:, 0]
        with np.errstate(all="ignore"):
            levels = np.exp(logs - highest[:, None]).mean(axis=1)
        for term, level in zip(terms, levels, strict=True):
            if not (box.finite.all() and level > TUNING.broad):
                yield term

    def _log_values(self, search: PartSearch, points: Array) -> Array:
        """A term counts for no more than the whole integrand, since another may cancel it."""
        logs = search.density.at(points)
        return (
            logs
            if len(self._integrand.form.terms) == 1
            else np.minimum(logs, self._integrand.log_sizes(points))
        )

    def _candidate(self, search: PartSearch, part: Part) -> Candidate:
        box, peak = self._integrand.box, part.peak
        ends = np.column_stack([part.low, part.high])
        bounds = np.where(ends == np.column_stack([box.low, box.high]), box.bounds, ends)
        function = Function(lambda points: np.exp(self._log_values(search, points) - peak.log), bounds)
        even = VegasGrid.spanning(bounds)
        # Widths are measured one axis at a time, so in many dimensions most points may fall outside at first.
        for widths in peak.widths * 0.25 ** np.arange(4)[:, None]:
            grid = even.gathered(peak.z, widths)
            sample = self._sample(search, grid, TUNING.part_points)
            if len(sample.masses) > TUNING.broad * TUNING.part_points:
                break
        peak = peak._replace(widths=widths)
        return Candidate(part._replace(peak=peak), function, grid, sample._replace(mass=max(sample.mass, peak.log_mass)))

    def _rest_sample(self, search: PartSearch, parts: Parts) -> PartSample:
        """What lies outside the fences counts as more of the term's whole mass, not as a part of its own."""
        density = BoxDensity.of(parts.rest, _by_bound(parts.rest, parts.mass))
        sample = self._sample(search, density, 4 * TUNING.part_points)
        return sample._replace(mass=max(sample.mass, parts.mass))

    def _sample(self, search: PartSearch, channel: Channel, count: int) -> PartSample:
        self.points += count
        probe = Function(lambda points: np.zeros(count), self._integrand.bounds).probe(
            channel, self._stream, count
        )
        values = self._log_values(search, probe.points)
        with np.errstate(all="ignore"):
            masses = values + np.log(probe.jacobians) + channel.exponent * math.log(2)
        return PartSample.of(probe.points, values, masses)

    @property
    def need_mixture(self) -> bool:
        """Whether one grid over the whole would do badly: parts lie apart, or a hard edge is far from the bounds."""
        fenced = [each.part for each in self.candidates if each.part.fenced]
        box = self._integrand.box
        apart = any(((part.low > fenced[0].high) | (part.high < fenced[0].low)).any() for part in fenced)
        small = any((part.high - part.low < (box.high - box.low) / 2).any() for part in fenced)
        return apart or (small and self._integrand.has_jumps)

    def mixture(self) -> Mixture:
        channels: list[Channel] = (
            [VegasGrid.spanning(self._integrand.bounds)] if self._has_broad_terms else []
        )
        for candidate in self.candidates:
            if not any(_serves(each, candidate.sample) for each in channels[: TUNING.compared_channels]):
                channels.append(self._trained(candidate))
        channels += [self._over_rest(search, parts) for search, parts in self._terms if _has_rest(parts)]
        return self._mixed(channels or [VegasGrid.spanning(self._integrand.bounds)])

    def _trained(self, candidate: Candidate) -> Channel:
        function = candidate.function
        if self.points * function.dimension > TUNING.budget:
            return candidate.grid
        trainer = Trainer(function, np.ones(function.dimension, bool), self._stream)
        even = VegasGrid.spanning(function.bounds)
        probe = trainer.probe(even, trainer.round_size)
        # Bending the axes gains little on a shape that fills its box, and makes huge scores at its edge.
        fills = function.finite.all() and np.abs(probe.weights).mean() > TUNING.broad * probe.weights.max()
        grid = even if fills and self._integrand.has_jumps else trainer.train(even, candidate.grid, first=probe)
        self.points += trainer.points
        return grid

    def _over_rest(self, search: PartSearch, parts: Parts) -> BoxDensity:
        """Boxes get points for their bounds, and as many for what a sample found in them, lest those be loose."""
        boxes = search.finer_rest()
        boxes = boxes if len(boxes.most) else parts.rest
        shares = _by_bound(boxes, parts.mass)
        sample = self._sample(search, BoxDensity.of(boxes, shares), TUNING.trial_points * 2)
        if len(sample.masses):
            found = np.bincount(
                boxes.holding(sample.points), np.exp(sample.masses - sample.mass), len(shares)
            )
            shares = (shares + found) / 2
        return BoxDensity.of(boxes, shares)

    @np.errstate(all="ignore")
    def _mixed(self, channels: list[Channel]) -> Mixture:
        """With the shares that give the least variance (Kleiss and Pittau, 1994), and a floor under each."""
        shares = np.full(len(channels), 1 / len(channels))
        count = min(64 * len(channels) + TUNING.trial_points, 2 * TUNING.trial_points)
        points = self._integrand.probe(
            Mixture(tuple(channels), shares, 0), self._stream, 1 << count.bit_length() - 1
        ).points
        self.points += points.shape[1]
        logs = np.array([log_densities(channel, points) for channel in channels])
        top = logs.max(axis=0)
        sizes = self._integrand.log_sizes(points) - top
        if (kept := np.isfinite(sizes)).any():
            densities, sizes = np.exp(logs - top)[:, kept], np.exp(sizes[kept] - sizes[kept].max())
            squares, floor = sizes**2 / densities.mean(axis=0), TUNING.defensive_share / len(channels)
            for _ in range(TUNING.share_rounds):
                shares = shares * np.sqrt(densities @ (squares / (shares @ densities) ** 2))
                shares = np.maximum(shares / shares.sum(), floor)
        return Mixture(tuple(channels), shares / shares.sum(), channels[shares.argmax()].exponent)


def _has_rest(parts: Parts) -> bool:
    return log_sum(parts.rest.log_masses) > parts.mass + math.log(TUNING.negligible)


def _by_bound(boxes: Boxes, log_mass: float) -> Array:
    """A bound above the whole mass is loose, so it counts as no more than that. Every box gets some."""
    bounds = boxes.log_masses if log_mass == -math.inf else np.minimum(boxes.log_masses, log_mass)
    return np.asarray((1 - TUNING.defensive_share) * shares_of(bounds) + TUNING.defensive_share / len(bounds))


def _serves(channel: Channel, sample: PartSample) -> bool:
    """Whether the part's scores would have a small variance from this channel, as from one of its own."""
    with np.errstate(invalid="ignore"):
        squares = log_sum(sample.masses + sample.values - log_densities(channel, sample.points))
    return bool(squares - 2 * log_sum(sample.masses) < math.log(TUNING.served))
