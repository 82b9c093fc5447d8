"""Inputs that were estimated from the same observations, drawn from a multivariate t."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.toolkit.copula import Copula, cholesky
from mcstudio.toolkit.evaluations import MOST_DF, Evaluation, student
from mcstudio.toolkit.input_fields import Correlation


class JointT:
    """Each input, and any weighted sum of them, is then the t that it would be if evaluated alone.

    JCGM 102 (5.3.2) takes one more degree of freedom off for each further input. That makes a result depend
    on columns that it does not use, and has no answer unless readings outnumber inputs.

    It is built from independent `steps`, one to an input, so that designs and searches need no more axes.
    """

    def __init__(self, members: Mapping[str, Evaluation], factor: Array) -> None:
        self.names, self.factor = list(members), factor
        self._df = min(MOST_DF, *(each.df for each in members.values()))
        self._centre = np.array([[each.value] for each in members.values()])
        self._weights = np.array([[each.uncertainty] for each in members.values()]) * factor
        self.steps = [student(min(self._df + earlier, MOST_DF)) for earlier in range(len(members))]

    def values(self, steps: Array) -> Array:
        """From a row of draws for each step to one for each input."""
        return np.asarray(self._centre + self._weights @ (steps * self._scales(steps)))

    def ranges(self, low: Array, high: Array) -> tuple[Array, Array]:
        """From boxes of the steps to boxes that hold the inputs there."""
        least, most = self._scales(np.clip(0.0, low, high)), self._scales(np.maximum(-low, high))
        low, high = np.minimum(low * least, low * most), np.maximum(high * least, high * most)
        rising, falling = np.maximum(self._weights, 0), np.minimum(self._weights, 0)
        return self._centre + (rising @ low + falling @ high), self._centre + (rising @ high + falling @ low)

    def _scales(self, steps: Array) -> Array:
        """Given the earlier coordinates of a spherical t, the next is its step times this."""
        scales = np.ones(steps.shape)
        for row in range(1, len(steps)):
            df = self._df + row
            scales[row] = scales[row - 1] * np.sqrt((df - 1 + steps[row - 1] ** 2) / df)
        return scales


def of_paired(evaluations: Mapping[str, Evaluation], readings: Mapping[str, Array]) -> Iterator[JointT]:
    members = {name: evaluations[name] for name in readings if evaluations[name].is_studentised}
    if len(members) > 1:
        scaled = [(readings[name] - each.value) / each.uncertainty for name, each in members.items()]
        yield JointT(members, cholesky(np.corrcoef(scaled), slack=1e-14))


def of_correlated(
    evaluations: Mapping[str, Evaluation], correlations: Sequence[Correlation]
) -> Iterator[JointT]:
    """Correlated inputs with the same degrees of freedom are taken to share their observations."""
    pairs = [(a, b) for a, b, value in correlations if value and {a, b} <= evaluations.keys()]
    normal = Distribution.parse("normal(0, 1)")
    for names in linked(evaluations, pairs):
        members = {name: evaluations[name] for name in names}
        kinds = {each.is_studentised and each.df for each in members.values()}
        if len(names) > 1 and len(kinds) == 1 and all(kinds):
            own = [(a, b, value if a in members else 0.0) for a, b, value in correlations]
            yield JointT(members, Copula(own, dict.fromkeys(evaluations, normal), ()).factor)


def linked(names: Iterable[str], links: Iterable[Sequence[str]]) -> list[list[str]]:
    """`names`, in the groups that the links join. A link's other names are passed over."""
    labels = {name: name for name in names}
    for link in links:
        joined = {labels[name] for name in link if name in labels}
        if len(joined) > 1:
            labels = {name: min(joined) if label in joined else label for name, label in labels.items()}
    groups: dict[str, list[str]] = {}
    for name, label in labels.items():
        groups.setdefault(label, []).append(name)
    return list(groups.values())
