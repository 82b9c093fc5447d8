"""Points at which several rare events happen at once, by failure biasing (Shahabuddin, 1994).

It needs no slope, so it serves where any few of many events will do, as in a fault tree.
"""

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array

#: An event is rare below this chance.
RARE = 1 / 16
#: A point has about one of these numbers of events forced on it. None is forced more often than MOST_OFTEN.
AT_ONCE, MOST_OFTEN = np.array([2, 4, 8]), 0.75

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
