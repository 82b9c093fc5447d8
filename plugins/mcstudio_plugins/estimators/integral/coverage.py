"""Checks that a proposal reaches each part of the integral, with points that were drawn from that part."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Record
from mcstudio.stats.intervals import UNSEEN_EVENTS
from mcstudio.toolkit.bounds.parts import log_sum
from mcstudio.toolkit.domains import described
from mcstudio_plugins.estimators.integral.mixture import Channel, Mixture, log_densities


class PartSample(NamedTuple):
    """Points of one part. All else is in logarithms."""

    points: Array
    #: The part's value at each point, and the mass that the point stands for.
    values: Array
    masses: Array
    #: The mass of the whole part.
    mass: float

    @classmethod
    def of(cls, points: Array, values: Array, scores: Array) -> "PartSample":
        kept = np.isfinite(scores)
        masses = scores[kept] - math.log(len(scores))
        return cls(points[:, kept], values[kept], masses, log_sum(masses))


class Coverage(Record, stored_as="integral.coverage"):
    """The mass that a proposal reaches only rarely, in units of 2^exponent, by rising rate."""

    #: The share of a run's points that must score as one there does, to make up its part's mass.
    rates: Array
    #: The mass at that rate or below.
    masses: Array
    #: For each, the place where most of that lies, one to a column.
    places: Array
    names: tuple[str, ...]

    @classmethod
    def of(cls, proposal: Channel | Mixture, samples: Sequence[PartSample], names: tuple[str, ...]) -> Self:
        if not samples:
            return cls(np.empty(0), np.empty(0), np.empty((0, 0)), names)
        points = np.hstack([each.points for each in samples])
        logs = np.concatenate([each.mass - each.values for each in samples]) + log_densities(proposal, points)
        order = np.argsort(logs, kind="stable")
        masses = np.concatenate([each.masses for each in samples])[order] - proposal.exponent * math.log(2)
        # One entry for each halving of the rate is enough.
        rates = 0.5 ** np.arange(64, -1, -1)
        counts = np.searchsorted(logs[order], np.log(rates))
        rates, counts = rates[counts > 0], counts[counts > 0]
        heaviest = np.maximum.accumulate(
            np.where(masses == np.maximum.accumulate(masses), np.arange(len(masses)), 0)
        )
        with np.errstate(over="ignore"):
            return cls(
                rates, np.cumsum(np.exp(masses))[counts - 1], points[:, order[heaviest[counts - 1]]], names
            )

    def unseen(self, count: int) -> tuple[float, str]:
        """The mass that a run of so many points may well have missed, and a place in it."""
        last = int(np.searchsorted(self.rates * count, UNSEEN_EVENTS)) - 1
        return (
            (float(self.masses[last]), described(self.names, self.places[:, last]))
            if last >= 0
            else (0.0, "")
        )
