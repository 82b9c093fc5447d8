"""The tables and sentences of a principal component analysis."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcstudio.api import Findings, Table
from mcstudio_plugins.estimators.pca.bootstrap import Resamples
from mcstudio_plugins.estimators.pca.orthogonal_regression import Equations
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.state import (
    FEWEST_RESAMPLES,
    MOST_RESAMPLED_COLUMNS,
    MOST_SCORES,
    PcaState,
)
from mcstudio_plugins.estimators.pca.svd import Quantities

MOST_WRITTEN_TERMS = 60
DATA_INTERVALS = (
    "Columns ending in data_low and data_high are 95% bootstrap intervals: "
    "the data's uncertainty, not the simulation's."
)


def component_names(count: int) -> tuple[str, ...]:
    return tuple(f"PC{number + 1}" for number in range(count))


def findings(selection: Selection, state: PcaState, resamples: Resamples | None) -> Findings:
    found = state.with_intervals(resamples)
    matrix = "correlation" if selection.standardise else "covariance"
    notes = [
        _describe_fit(state.data.equations, found, selection.names),
        f"The estimates are eigenvalues of the {matrix} matrix of {selection.row_count:,} rows. "
        "Their bounds are only rounding error; the data's uncertainty is in the tables.",
        *selection.notes,
    ]
    if state.bootstrap and not (resamples and resamples.count >= FEWEST_RESAMPLES):
        notes.append(f"Bootstrap intervals need at least {FEWEST_RESAMPLES} resamples.")
    tables, warnings = _tables(selection, state, found), _warnings(state, found, selection.row_count)
    return Findings(state.data.estimates, tuple(tables), tuple(warnings), tuple(notes))


def _tables(selection: Selection, state: PcaState, found: Quantities) -> Iterator[Table]:
    data, names, components = state.data, selection.names, component_names(len(selection.names))
    yield Table("components", names, data.components, components, "One unit vector to a row.")
    kinds = ("variance", "share", "cumulative")
    columns = tuple(f"{kind}{end}" for kind in kinds for end in ("", "_data_low", "_data_high"))
    explained = np.vstack([found.variances, found.shares, found.cumulative]).T
    yield Table("explained_variance", columns, explained, components, DATA_INTERVALS)
    terms = ("intercept", *(f"slope on {names[column]}" for column in data.equations.free))
    labels = tuple(f"{names[column]}: {term}" for column in data.equations.solved for term in terms)
    yield Table("fit", ("coefficient", "data_low", "data_high"), found.coefficients.T, labels, DATA_INTERVALS)
    caption = "What is taken from each column, and what it is then divided by."
    yield Table("centre", names, np.array([data.centres, data.scales]), ("mean", "divisor"), caption)
    if selection.row_count * len(names) <= MOST_SCORES:
        rows = tuple(selection.row_name(row) for row in range(selection.row_count))
        scores = state.points @ data.components.T
        yield Table("scores", components, scores, rows, "Each row's position along each component.")


def _describe_fit(fit: Equations, found: Quantities, names: Sequence[str]) -> str:
    if not fit.solved:
        return "With as many dimensions as columns the fit is the whole space, and has no equation."
    share = found.cumulative[0, len(fit.free) - 1]
    opening = f"The best-fitting {fit.noun} explains {share:.2%} of the variance"
    coefficients = found.coefficients[0].reshape(len(fit.solved), -1)
    if coefficients.size > MOST_WRITTEN_TERMS:
        return f"{opening}. The table 'fit' has its coefficients."
    equations = []
    for column, (intercept, *slopes) in zip(fit.solved, coefficients.tolist(), strict=True):
        terms = "".join(
            f" {'-' if slope < 0 else '+'} {abs(slope):.6g} * {names[free]}"
            for slope, free in zip(slopes, fit.free, strict=True)
        )
        equations.append(f"{names[column]} = {intercept:.6g}{terms}")
    return f"{opening}: {'; '.join(equations)}"


def _warnings(state: PcaState, found: Quantities, rows: int) -> Iterator[str]:
    fit, size = state.data.equations, len(state.data.sds)
    if state.bootstrap is None:
        yield f"There are no bootstrap intervals for more than {MOST_RESAMPLED_COLUMNS} columns."
    elif rows < state.rows_needed:
        yield (
            f"With {rows:,} rows, the bootstrap intervals may be too narrow. For {size} columns with this "
            f"much skew and such tails, they need about {state.rows_needed:,}."
        )
    if (dimension := len(fit.free)) < size:
        kept, dropped = state.data.estimates[dimension - 1 : dimension + 1]
        _, lows, highs = found.variances
        if (kept.low or 0) <= (dropped.high or 0) or lows[dimension - 1] < highs[dimension]:
            yield (
                f"The variances of PC{dimension} and PC{dimension + 1} cannot be told apart, "
                f"so the best-fitting {fit.noun} is poorly determined."
            )
