"""A Gaussian copula that gives the inputs the Pearson correlations asked for.

This is the Nataf transform, also called NORTA (Cario and Nelson, 1997).
"""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from mcstudio.api import Array, InputError, suggestion
from mcstudio.formula import Distribution
from mcstudio.toolkit.input_fields import Correlation
from mcstudio.toolkit.pearson import CorrelationMap, Marginal

#: The accuracy of a pair's reachable range.
RANGE_SLACK = 1e-5
#: An eigenvalue this far below zero is rounding, as it is where a correlation is exactly 1.
EIGENVALUE_SLACK = 1e-7
FIELD = "correlations"


class Copula:
    """`factor` times independent normals gives a score for each of `names`."""

    def __init__(
        self,
        correlations: Sequence[Correlation],
        distributions: Mapping[str, Distribution],
        paired: Collection[str],
    ) -> None:
        _check(correlations, distributions, paired)
        self.correlations = [correlation for correlation in correlations if correlation[2] != 0]
        involved = {name for correlation in self.correlations for name in correlation[:2]}
        self.names = [name for name in distributions if name in involved]
        marginals = {name: Marginal(distributions[name]) for name in self.names}
        self._pairs = [CorrelationMap(marginals[a], marginals[b]) for a, b, _ in self.correlations]
        self._places = [(self.names.index(a), self.names.index(b)) for a, b, _ in self.correlations]
        rows = [row for row, correlation in enumerate(correlations) if correlation[2] != 0]
        for pair, row in zip(self._pairs, rows, strict=True):
            _check_reach(pair, correlations[row], row)
        scores = self._of_scores([value for _, _, value in self.correlations])
        if not _is_possible(scores):
            raise self._refusal(scores)
        self.factor = cholesky(scores)

    def _of_scores(self, values: Sequence[float]) -> Array:
        return self._matrix([pair.of_scores(value) for pair, value in zip(self._pairs, values, strict=True)])

    def _matrix(self, values: Sequence[float]) -> Array:
        matrix = np.eye(len(self.names))
        for (row, column), value in zip(self._places, values, strict=True):
            matrix[row, column] = matrix[column, row] = value
        return matrix

    def _refusal(self, scores: Array) -> InputError:
        culprits = [self.names[index] for index in _smallest_conflict(scores)]
        as_typed = self._matrix([value for _, _, value in self.correlations])
        cause = " when inputs with these distributions are joined by a Gaussian copula"
        changes = [
            f'["{first}", "{second}", {nearest:g}]'
            for (first, second, value), nearest in zip(self.correlations, self._nearest(scores), strict=True)
            if nearest != value
        ]
        message = (
            f"The correlations among {', '.join(culprits[:-1])} and {culprits[-1]} cannot hold together"
            f"{cause if _is_possible(as_typed) else ''} (a pair that is not listed counts as 0). "
            f"The nearest set that can has {', '.join(changes)}."
        )
        return InputError(message, FIELD)

    def _nearest(self, scores: Array) -> list[float]:
        """Values of few digits, near those typed, that will be accepted."""
        nearest = _nearest_possible(scores)
        typed = [value for _, _, value in self.correlations]
        exact = [pair.of_inputs(nearest[at]) for pair, at in zip(self._pairs, self._places, strict=True)]
        moved = [abs(new - old) > 1e-6 for new, old in zip(exact, typed, strict=True)]
        # Rounding may step just outside what is possible, so retreat towards no correlation.
        for retreat in (0.0, *np.geomspace(5e-4, 1, 12)):
            values = [
                round(new * (1 - retreat), 3) if changed or retreat > 0.01 else old
                for new, old, changed in zip(exact, typed, moved, strict=True)
            ]
            reached = (
                p.lowest <= v <= p.highest or v in typed for p, v in zip(self._pairs, values, strict=True)
            )
            if all(reached) and _is_possible(self._of_scores(values)):
                break
        return values


def _check(
    correlations: Sequence[Correlation], distributions: Mapping[str, Distribution], paired: Collection[str]
) -> None:
    seen: dict[frozenset[str], float] = {}
    for row, (first, second, value) in enumerate(correlations):
        for column, name in enumerate((first, second)):
            problem = ""
            if name not in distributions:
                problem = f"'{name}' is not an input. {suggestion(name, distributions)}"
            elif value != 0 and name in paired:
                problem = f"'{name}' is paired data, so its rows already fix its correlations."
            elif value != 0 and distributions[name].sd == 0:
                problem = f"'{name}' is constant, so it cannot be correlated."
            elif value != 0 and not math.isfinite(distributions[name].sd):
                problem = f"'{name}' has no finite variance, so it has no Pearson correlation."
            if problem:
                raise InputError(problem, FIELD, cell=(row, column))
        if first == second:
            raise InputError(f"'{first}' cannot be correlated with itself.", FIELD, cell=(row, 1))
        if seen.setdefault(frozenset((first, second)), value) != value:
            raise InputError(f"{first} and {second} are given two correlations.", FIELD, cell=(row, 2))


def _check_reach(pair: CorrelationMap, correlation: Correlation, row: int) -> None:
    first, second, value = correlation
    if not pair.lowest - RANGE_SLACK <= value <= pair.highest + RANGE_SLACK:
        # Rounded inwards, so that either end can be typed in.
        lowest = math.ceil((pair.lowest - RANGE_SLACK) * 1e4) / 1e4
        highest = math.floor((pair.highest + RANGE_SLACK) * 1e4) / 1e4
        message = (
            f"A correlation of {value:g} between {first} and {second} is unreachable: "
            f"their distributions allow only {lowest:g} to {highest:g}."
        )
        raise InputError(message, FIELD, cell=(row, 2))


def _is_possible(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix + EIGENVALUE_SLACK * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


def _smallest_conflict(matrix: Array) -> list[int]:
    """Inputs whose correlations conflict, and would not without any one of them."""
    kept = list(range(len(matrix)))
    for index in range(len(matrix)):
        others = [other for other in kept if other != index]
        if not _is_possible(matrix[np.ix_(others, others)]):
            kept = others
    return kept


def _nearest_possible(matrix: Array) -> Array:
    """Higham's (2002) alternating projections, keeping the diagonal and the zeros."""
    fixed = (matrix == 0) | np.eye(len(matrix), dtype=bool)
    nearest, correction = matrix, np.zeros_like(matrix)
    for _ in range(min(max(10**9 // len(matrix) ** 3, 5), 300)):
        values, vectors = np.linalg.eigh(nearest - correction)
        projected = (vectors * np.maximum(values, 0)) @ vectors.T
        correction = projected - (nearest - correction)
        nearest = np.where(fixed, matrix, projected)
        if np.abs(nearest - projected).max() < 1e-7:
            break
    return nearest


def cholesky(matrix: Array, slack: float = EIGENVALUE_SLACK) -> Array:
    """Unlike LAPACK's it takes a singular matrix, and gives inputs with a correlation of 1 equal rows."""
    factor = np.zeros_like(matrix)
    for column in range(len(matrix)):
        rest = matrix[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > slack:
            factor[column:, column] = rest / math.sqrt(rest[0])
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return factor
