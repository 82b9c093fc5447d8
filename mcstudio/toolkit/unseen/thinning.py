"""Points at which events coincide in one of few ways: all are made to happen, and then taken away.

An event or an input has a depth, which is minus the log of its chance. Every chance is raised to a power,
which rises from 0 to 1. Meanwhile points are copied or dropped so that each size of the output keeps as
many. This is a weighted ensemble (Huber and Kim, 1996), which is unbiased however few the ways are.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.unseen.coincidences import RARE, Coincidences, Mask
from mcstudio.toolkit.unseen.scores import LEAST_CHANCE, Scores

#: Enough events of up to this chance are rare together. It is a fair coin's, with room for error.
UNUSUAL = 0.6
#: From so many events together, forcing them at random may miss the few ways that matter.
MANY = 3
#: An event's chance is counted directly from so many hits.
ENOUGH_HITS = 16
#: Events are taken away in so many steps, from points in at most so many classes on each side.
STEPS, CLASSES = 48, 6
#: Leaning is rougher, so it is done this many times.
ROUGH_TRIES = 4


class Thinning(Coincidences):
    """Branches that share an axis are not independent events. Their axes lean towards them instead."""

    def __init__(
        self, names: list[set[str]], axes: list[tuple[int, ...]], taken: Mask, scores: Array, weights: Array
    ) -> None:
        """A branch has the `names` of its inputs. Its `axes` include those that are correlated with them."""
        chances = taken @ weights
        (signed, squares), rarest = np.zeros((2, len(scores))), np.ones(len(scores))
        # A common branch inside a rare one, such as a sign, must not hide it.
        for row in {
            row
            for below in (RARE, UNUSUAL)
            for row in _sharing(names, axes, (chances > 0) & (chances < below))
        }:
            own, shares = list(axes[row]), taken[row] * weights / chances[row]
            signed[own] += scores[own] * np.abs(scores[own]) @ shares
            squares[own] += scores[own] ** 2 @ shares - 1
            rarest[own] = np.minimum(rarest[own], chances[row])
        self._leaning = np.flatnonzero(rarest < 1)
        self.tries = ROUGH_TRIES if len(self._leaning) else 1
        self._rarest = rarest[self._leaning]
        #: The way that each leans, or 0 for both.
        self._sides = (np.sign(signed) * (np.abs(signed) > squares / 2))[self._leaning]
        free = np.array([(rarest[list(each)] == 1).all() for each in axes], bool)
        super().__init__(axes, taken & free[:, None], scores, weights, UNUSUAL)

    def may_hide(self, root: Node, space: Scores) -> bool:
        """Whether many unlikely events can act together on `root`, as different terms of a sum do not."""
        groups = [*self._rows, *self._leaning[:, None]]
        events = {space.names[axis]: event for event, axes in enumerate(groups) for axis in axes}
        held: dict[Node, set[int]] = {}
        orders: dict[Node, int] = {}
        for node in root.walk():
            own = {events[node.text]} if node.kind == "name" and node.text in events else set()
            held[node] = own.union(*(held[each] for each in node.operands))
            parts = [orders[each] for each in node.operands]
            order = max(parts) if node.text in ("+", "-", "negate") else len(groups)
            orders[node] = min(sum(parts) if node.text == "*" else order, len(held[node]))
        chances = np.sort(np.append(self._chances, self._rarest))
        return orders[root] >= MANY and chances[: orders[root]].prod() < RARE**MANY

    def recount(self, taken: Mask) -> None:
        """Takes the chances from many ordinary points, where those are enough. Their errors multiply."""
        hits = self._events(taken).sum(axis=1)
        self._chances = np.where(hits >= ENOUGH_HITS, hits / taken.shape[1], self._chances)

    def thinned(
        self, excess: Callable[[Array], Array], scores: Array, generator: np.random.Generator
    ) -> tuple[Array, Array]:
        """As many points as the ordinary `scores`, and the probability that each stands for.

        `excess` tells from points' scores how far the output is beyond its usual values.
        """
        count, absent, present = scores.shape[1], scores.copy(), scores.copy()
        events = np.zeros(len(scores), np.intp)
        for event, (axes, taken) in enumerate(zip(self._rows, self._taken, strict=True)):
            events[list(axes)] = event
            for each, among in ((absent, ~taken), (present, taken)):
                each[list(axes)] = self._picked(axes, among, count, generator)
        one_sided = self._sides[:, None] != 0
        signs = np.where(one_sided, self._sides[:, None], np.sign(scores[self._leaning]))

        def points(depths: Array, origins: NDArray[np.intp]) -> Array:
            found = np.where(depths.T[events] > 0, present[:, origins], absent[:, origins])
            beyond = np.exp(-depths.T[len(self) :]) / (2 - one_sided)
            found[self._leaning] = -signs[:, origins] * scipy.special.ndtri(beyond)
            return found

        depths = np.tile(-np.log([*self._chances, *[LEAST_CHANCE] * len(self._leaning)]), (count, 1))
        origins, weights = np.arange(count), np.full(count, 1 / count)
        sizes = excess(points(depths, origins))
        for step in np.diff(np.linspace(0, 1, STEPS + 1) ** 2):
            # Each point both stays as it is, and has one depth or more cut short.
            totals, less = depths.sum(axis=1) * step, depths.copy()
            waits = generator.standard_exponential(depths.shape) / (depths * step)
            first = -np.log1p(generator.random(count) * np.expm1(-totals)) / totals
            cut = waits <= (waits.min(axis=1) + 1 - first)[:, None]
            less[cut] = (
                -np.log1p(generator.random(np.count_nonzero(cut)) * np.expm1(-step * less[cut])) / step
            )
            less[:, : len(self)] *= ~cut[:, : len(self)]
            sizes = np.append(sizes, excess(points(less, origins)))
            weights = np.append(weights * np.exp(-totals), weights * -np.expm1(-totals))
            kept, weights = _resampled(sizes, weights, count, generator)
            depths, origins, sizes = np.vstack([depths, less])[kept], origins[kept % count], sizes[kept]
        return points(depths, origins), weights


def _sharing(names: list[set[str]], axes: list[tuple[int, ...]], among: Mask) -> list[int]:
    """The innermost branches that have an axis in common with one on other inputs."""
    sets = {row: frozenset(names[row]) for row in np.flatnonzero(among).tolist()}
    distinct = {each: axes[row] for row, each in sets.items()}
    least = {each for each in distinct if not any(other < each for other in distinct)}
    uses = Counter(axis for each in least for axis in distinct[each])
    return [row for row, each in sets.items() if each in least and any(uses[axis] > 1 for axis in axes[row])]


def _resampled(
    sizes: Array, weights: Array, count: int, generator: np.random.Generator
) -> tuple[NDArray[np.intp], Array]:
    """Which points to keep, and their new weights. Sizes that differ by a large factor are kept alike."""
    logs = np.log2(np.abs(sizes), where=np.isfinite(sizes) & (sizes != 0), out=np.full(len(sizes), np.nan))
    logs -= np.fmin.reduce(logs)
    classes = np.nan_to_num(np.sign(sizes) * (1 + logs // max(1, np.fmax.reduce(logs) / (CLASSES - 1))))
    classes = (classes + CLASSES).astype(np.intp)
    shares = np.nan_to_num(weights / np.bincount(classes, weights)[classes])
    totals = np.cumsum(shares)
    kept = np.searchsorted(totals, (np.arange(count) + generator.random()) * (totals[-1] / count))
    return kept, weights[kept] / shares[kept] * (totals[-1] / count)
