"""Points at which several rare events happen at once, by failure biasing (Shahabuddin, 1994).

It needs no slope, so it serves where any few of many events will do, as in a fault tree. Where only
certain ones will do, they are found by starting with all the events and taking them away.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.unseen.scores import Scores

#: An event is rare below this chance.
RARE = 1 / 16
#: A point has about one of these numbers of events forced on it. None is forced more often than MOST_OFTEN.
AT_ONCE, MOST_OFTEN = np.array([2, 4, 8]), 0.75
#: From so many events together, forcing them at random may miss the few ways that matter.
MANY = 3
#: An event's chance is counted directly from so many hits.
ENOUGH_HITS = 16
#: Events are taken away in so many steps, from points in at most so many classes on each side.
STEPS, CLASSES = 48, 6

Mask = NDArray[np.bool_]


class Coincidences:
    """Of events that share no input, and so are independent. Each is the rare branches on some axes."""

    def __init__(
        self, axes: list[tuple[int, ...]], taken: Mask, scores: Array, weights: Array, below: float = RARE
    ) -> None:
        """For each branch, its `axes` and the points that take it. The points have `scores` and `weights`.

        Branches whose chance is not rare, but `below` this, are events on the axes that are left.
        """
        self._rows: dict[tuple[int, ...], list[int]] = {}
        chances, used = taken @ weights, set[int]()
        rare = np.flatnonzero((chances > 0) & (chances < below)).tolist()
        for row in sorted(rare, key=lambda row: (len(axes[row]), chances[row] >= RARE)):
            if (axes[row] in self._rows and chances[row] < RARE) or used.isdisjoint(axes[row]):
                self._rows.setdefault(axes[row], []).append(row)
                used.update(axes[row])
        self._taken, self._known, self._weights = self._events(taken), scores, weights
        self._chances = self._taken @ weights
        # Either all are forced alike, or the likelier ones more often.
        shares = [each / each.sum() for each in (np.ones(len(self)), self._chances)]
        self._rates = np.minimum(np.vstack([np.outer(AT_ONCE, each) for each in shares]), MOST_OFTEN)

    def __len__(self) -> int:
        return len(self._rows)

    def _events(self, taken: Mask) -> Mask:
        return np.array([taken[rows].any(axis=0) for rows in self._rows.values()]).reshape(-1, taken.shape[1])

    def forced(self, scores: Array, generator: np.random.Generator) -> Array:
        """Ordinary `scores`, with events copied in from the weighted points."""
        scores, kinds = scores.copy(), np.arange(scores.shape[1]) % len(self._rates)
        for axes, taken, rates in zip(self._rows, self._taken, self._rates.T, strict=True):
            points = np.flatnonzero(generator.random(len(kinds)) < rates[kinds])
            scores[np.ix_(np.array(axes), points)] = self._picked(axes, taken, len(points), generator)
        return scores

    def _picked(
        self, axes: tuple[int, ...], among: Mask, count: int, generator: np.random.Generator
    ) -> Array:
        pool = np.flatnonzero(among)
        picked = generator.choice(pool, count, p=self._weights[pool] / self._weights[pool].sum())
        return np.asarray(self._known[np.ix_(np.array(axes), picked)])

    def likelihood(self, taken: Mask) -> Array:
        """How many times likelier `forced` is than chance to give points that take these branches."""
        gains = np.log1p(self._rates / (1 - self._rates) / self._chances)
        logs = gains @ self._events(taken) + np.log1p(-self._rates).sum(axis=1, keepdims=True)
        return np.asarray(np.exp(logs).mean(axis=0))

    def may_hide(self, root: Node, space: Scores) -> bool:
        """Whether many unlikely events can act together on `root`, as different terms of a sum do not."""
        events = {space.names[axis]: event for event, axes in enumerate(self._rows) for axis in axes}
        held: dict[Node, set[int]] = {}
        orders: dict[Node, int] = {}
        for node in root.walk():
            own = {events[node.text]} if node.kind == "name" and node.text in events else set()
            held[node] = own.union(*(held[each] for each in node.operands))
            parts = [orders[each] for each in node.operands]
            order = max(parts) if node.text in ("+", "-", "negate") else len(self)
            orders[node] = min(sum(parts) if node.text == "*" else order, len(held[node]))
        return orders[root] >= MANY and np.sort(self._chances)[: orders[root]].prod() < RARE**MANY

    def recount(self, taken: Mask) -> None:
        """Takes the chances from many ordinary points, where those are enough. Their errors multiply."""
        hits = self._events(taken).sum(axis=1)
        self._chances = np.where(hits >= ENOUGH_HITS, hits / taken.shape[1], self._chances)

    def thinned(
        self, space: Scores, excess: Callable[[Array], Array], scores: Array, generator: np.random.Generator
    ) -> tuple[Array, Array]:
        """As many points as the ordinary `scores`, and the probability that each stands for.

        Each event has its chance to a power, which rises from 0 to 1. Meanwhile points are copied or dropped
        so that each size of `excess`, a function of the inputs, keeps as many. This is a weighted ensemble
        (Huber and Kim, 1996), which is unbiased however few the ways to a size are.
        """
        count, absent, present = scores.shape[1], scores.copy(), scores.copy()
        events = np.zeros(len(scores), np.intp)
        for event, (axes, taken) in enumerate(zip(self._rows, self._taken, strict=True)):
            events[list(axes)] = event
            for each, among in ((absent, ~taken), (present, taken)):
                each[list(axes)] = self._picked(axes, among, count, generator)
        without, within = (np.ascontiguousarray(space.values(each).T) for each in (absent, present))
        held, origins = np.ones((count, len(self)), bool), np.arange(count)
        weights, sizes = np.full(count, 1 / count), excess(within.T)
        for rates in np.outer(np.diff(np.linspace(0, 1, STEPS + 1) ** 2), -np.log(self._chances)):
            # Each point both stays as it is, and loses one event or more. It waits for each at its rate.
            totals, fewer = held @ rates, held.copy()
            waits = np.full(held.shape, np.inf)
            waits[held] = generator.standard_exponential(np.count_nonzero(held))
            waits /= rates
            first = -np.log1p(generator.random(count) * np.expm1(-totals)) / totals
            fewer &= waits > (waits.min(axis=1) + 1 - first)[:, None]
            values = np.where(fewer[:, events], within[origins], without[origins])
            sizes = np.append(sizes, excess(values.T))
            weights = np.append(weights * np.exp(-totals), weights * -np.expm1(-totals))
            kept, weights = _resampled(sizes, weights, count, generator)
            held, origins, sizes = np.vstack([held, fewer])[kept], origins[kept % count], sizes[kept]
        return np.where(held.T[events], present[:, origins], absent[:, origins]), weights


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
