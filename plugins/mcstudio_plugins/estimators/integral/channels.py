"""The parts of the whole integral, and a mixture with a channel for each."""

import math

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.parts import log_sum
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.frames import Reframed
from mcstudio.toolkit.trees import program_of
from mcstudio_plugins.estimators.integral.coverage import PartSample
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.mixture import Channel, Mixture, log_densities
from mcstudio_plugins.estimators.integral.terms import Candidate, Term
from mcstudio_plugins.estimators.integral.tuning import TUNING


def narrow_terms(integrand: Integrand, even_points: Array) -> list[Node]:
    """The logarithms of the terms that could hide something from points spread evenly over the bounds.

    Where terms cancel, as two steps do to make a pulse, what is left may hide. The whole is then one more.
    """
    box, terms = integrand.box, integrand.form.terms
    if not box.finite.all():
        return list(terms)
    whole = integrand.log_sizes(even_points)
    logs = (
        np.fmax(program_of(box.names, *terms).evaluate(even_points), -np.inf)
        if len(terms) > 1
        else whole[None]
    )
    highest = FormulaRanges.of_trees(box.names, *terms).over(box.low[:, None], box.high[:, None])[1]
    with np.errstate(all="ignore"):
        levels = np.exp(logs - highest).mean(axis=1)
    broad, mean = levels > TUNING.broad, log_sum(whole) - math.log(len(whole))
    cancel = len(terms) > 1 and (highest[broad] + math.log(TUNING.broad) > mean).any()
    return [term for term, each in zip(terms, broad, strict=True) if not each] + [integrand.log] * int(cancel)


class Channels:
    def __init__(self, integrand: Integrand, narrow: list[Node], even_points: Array, stream: Stream) -> None:
        """Search the `narrow` terms. The `even_points` stand for the others."""
        self._integrand, self._stream, self._points = integrand, stream, 0
        self._has_broad_terms = not set(narrow).issuperset(integrand.form.terms)
        self._terms = [self._searched(log, len(narrow) ** -0.5) for log in narrow]
        if not all(term.keeps(TUNING.broad) for term in self._terms):
            self._terms = [
                *(term for term in self._terms if term.keeps(TUNING.broad)),
                *([] if integrand.log in narrow else [self._searched(integrand.log, 1)]),
            ]
        found = (each for term in self._terms for each in term.candidates)
        self.candidates = sorted(found, key=lambda each: -each.sample.mass)
        self.samples = [each for term in self._terms for each in term.samples]
        if self._has_broad_terms:
            logs = integrand.log_sizes(even := even_points[:, : TUNING.part_points])
            self.samples.append(PartSample.of(even, logs, logs + np.log(np.diff(integrand.bounds)).sum()))
        #: The logarithm of the most that parts which were not found could hold; and terms of which none was.
        self.unresolved = log_sum(np.array([term.unresolved for term in self._terms]))
        self.lost = log_sum(np.array([term.unresolved for term in self._terms if term.mass == -math.inf]))
        self.mass = log_sum(np.array([term.mass for term in self._terms]))
        self.is_zero = not self.samples

    @property
    def points(self) -> int:
        return self._points + sum(term.points for term in self._terms)

    @property
    def peaks(self) -> Array:
        """One to a column."""
        peaks = [each.term.variables(each.part.peak.z[:, None]) for each in self.candidates]
        return np.hstack([np.empty((self._integrand.dimension, 0)), *peaks]).clip(
            *self._integrand.bounds.T[..., None]
        )

    def _searched(self, log: Node, effort: float) -> Term:
        tilted = Reframed.of(log, self._integrand.box)
        term = Term(self._integrand, log, self._stream, effort, tilted)
        return (
            Term(self._integrand, log, self._stream, effort, None)
            if tilted and not term.keeps(1 / TUNING.filled)
            else term
        )

    @property
    def is_simple(self) -> bool:
        return len(self.candidates) == 1 and self.unresolved == -math.inf

    @property
    def has_long_tails(self) -> bool:
        """In several dimensions a grid follows these badly, and a short trial may not show it."""
        return int((~self._integrand.finite).sum()) > 1 and not all(
            each.part.fenced for each in self.candidates
        )

    @property
    def need_mixture(self) -> bool:
        """Whether one grid would do badly: parts are tilted or lie apart, or a hard edge is far inside."""
        fenced, box = [each.part for each in self.candidates if each.part.fenced], self._integrand.box
        apart = any(((part.low > fenced[0].high) | (part.high < fenced[0].low)).any() for part in fenced)
        small = any((part.high - part.low < (box.high - box.low) / 2).any() for part in fenced)
        return (
            apart
            or (small and self._integrand.has_jumps)
            or any(term.frame and term.keeps(1 - TUNING.broad) for term in self._terms)
        )

    def mixture(self, best_grid: VegasGrid | None) -> Mixture:
        """`best_grid` was trained on the whole. It may be better than any other channel where it reaches."""
        even = VegasGrid.spanning(self._integrand.bounds)
        channels: list[Channel] = [even] if self._has_broad_terms else []
        own: dict[Term, list[Channel]] = {term: [] for term in self._terms}
        rests = {term: [term.over_rest()] if term.has_rest else [] for term in self._terms}
        # On a thin ring or shell, the peaks are crumbs of one part, and no grid does better than the boxes.
        futile, boxed = dict.fromkeys(self._terms, TUNING.filled), set[Term]()
        for each in sorted(self.candidates, key=lambda each: not each.part.fenced):
            few = TUNING.compared_channels
            # A term's first part always gets a channel, since that is smoother than boxes are.
            others = own[each.term] and own[each.term][:few] + rests[each.term]
            score, enough = _score(others, each), TUNING.filled if each.part.fenced else futile[each.term]
            if score > enough and _score(channels[:few], each) > TUNING.served:
                new, square = each.term.channels(
                    each, self.points * self._integrand.dimension < TUNING.budget
                )
                if score < square < math.inf and not each.part.fenced:
                    futile[each.term] = square
                else:
                    own[each.term] += new
                    channels += new
                # A ring within a fence defeats a grid too, so the boxes are tried there.
                if each.part.fenced and square > TUNING.filled and each.term not in boxed:
                    boxed.add(each.term)
                    if (score := _score([boxes := each.term.over_whole()], each)) < square:
                        rests[each.term].append(boxes)
                        futile[each.term] = max(TUNING.filled, TUNING.served * score)
        channels += [channel for rest in rests.values() for channel in rest]
        channels += [best_grid] if best_grid else []
        return self._mixed(channels or [even])

    @np.errstate(all="ignore")
    def _mixed(self, channels: list[Channel]) -> Mixture:
        """With the shares that give the least variance (Kleiss and Pittau, 1994), and a floor under each."""
        shares = np.full(len(channels), 1 / len(channels))
        mixture = Mixture(tuple(channels), shares, channels[0].exponent)
        probe = self._integrand.probe(mixture, self._stream, TUNING.trial_points * (1 + (len(channels) > 64)))
        self._points += len(probe.weights)
        hits = probe.weights != 0
        logs = np.array([log_densities(channel, probe.points[:, hits]) for channel in channels])
        densities = np.exp(logs - logs.max(axis=0))
        kept = np.isfinite(densities).all(axis=0)
        if not kept.any():
            return mixture
        densities, sizes = (densities / densities.mean(axis=0))[:, kept], np.abs(probe.weights[hits][kept])
        squares = (sizes / sizes.max()) ** 2
        for _ in range(TUNING.share_rounds):
            shares = shares * np.sqrt(densities @ (squares / (shares @ densities) ** 2))
            shares = np.maximum(shares / shares.sum(), TUNING.defensive_share / len(channels))
        return mixture.replace(shares=shares / shares.sum())


@np.errstate(all="ignore")
def _score(channels: list[Channel], part: Candidate) -> float:
    """The usual score in the part from the best of the channels, over its term's mass. About 1 is ideal."""
    points, values, masses, mass = part.sample
    squares = min(
        (log_sum(masses + values - log_densities(each, points)) for each in channels), default=np.inf
    )
    return float(np.exp(squares - log_sum(masses) - max(mass, part.term.mass))) if len(masses) else math.inf
