"""The tables and sentences of a principal component analysis."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcstudio.api import Answer, Array, Findings, Table, stated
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
    "The low and high ends are 95% bootstrap intervals: the data's uncertainty, not the simulation's."
)
#: An equation with more terms than this is left to the notes.
MOST_STATED_TERMS = 4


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
    estimates = tuple(
        estimate.replace(label=f"Variance of PC{number + 1}")
        for number, estimate in enumerate(state.data.estimates)
    )
    return Findings(estimates, tuple(tables), tuple(warnings), tuple(notes))


def answer_of(selection: Selection, state: PcaState, findings: Findings) -> Answer:
    """How much the first components explain, and the fit if it is one short equation."""
    tables = {table.name: table.rows for table in findings.tables}
    variances, (shares, lows, highs), _ = np.split(np.asarray(tables["explained_variance"], float).T, 3)
    others = "".join(f", PC{at + 2} {_percent(share)}" for at, share in enumerate(shares[1:3]))
    fit, sentences = state.data.equations, []
    if len(fit.solved) == 1 and len(fit.free) < MOST_STATED_TERMS:
        intercept, *slopes = np.asarray(tables["fit"], float)[:, 0].tolist()
        terms = "".join(
            f" {'−' if slope < 0 else '+'} {stated(abs(slope))} × {selection.names[free]}"
            for slope, free in zip(slopes, fit.free, strict=True)
        )
        equation = f"{selection.names[fit.solved[0]]} = {stated(intercept)}{terms}"
        doubt = ", though poorly determined," * _is_tied(state, variances)
        sentences.append(f"The best-fitting {fit.noun}{doubt} is {equation}.")
    if math.isfinite(lows[0]):
        doubt = ", perhaps too narrow" * (selection.row_count < state.rows_needed)
        sentences.append(
            f"The data's own uncertainty puts PC1 at {_percent(lows[0])} to {_percent(highs[0])} "
            f"(95% bootstrap interval{doubt})."
        )
    text = f"PC1 explains {_percent(shares[0])} of the variance{others}"
    return Answer(text, " ".join(sentences) or "These are the shares in the data as given.")


def _percent(share: float) -> str:
    """With digits enough that only all is 100%, and only nothing 0%."""
    gap = min(share, 1 - share)
    if not gap > 1e-9:
        return f"{share:.0%}"
    return f"{share:.{max(1, -1 - math.floor(math.log10(gap)))}%}"


def _tables(selection: Selection, state: PcaState, found: Quantities) -> Iterator[Table]:
    data, names, components = state.data, selection.names, component_names(len(selection.names))
    yield Table(
        "components", names, data.components, components, "One unit vector to a row.", label="Components"
    )
    kinds = ("variance", "share", "cumulative")
    columns = tuple(f"{kind}{end}" for kind in kinds for end in ("", "_data_low", "_data_high"))
    headings = tuple(kind.capitalize() + end for kind in kinds for end in ("", ", low", ", high"))
    explained = np.vstack([found.variances, found.shares, found.cumulative]).T
    yield Table(
        "explained_variance",
        columns,
        explained,
        components,
        DATA_INTERVALS,
        (),
        "Explained variance",
        headings,
    )
    terms = ("intercept", *(f"slope on {names[column]}" for column in data.equations.free))
    labels = tuple(f"{names[column]}: {term}" for column in data.equations.solved for term in terms)
    yield Table(
        "fit",
        ("coefficient", "data_low", "data_high"),
        found.coefficients.T,
        labels,
        DATA_INTERVALS,
        label="Best fit",
        column_labels=("Coefficient", "Low", "High"),
    )
    caption = "What is taken from each column, and what it is then divided by."
    yield Table(
        "centre",
        names,
        np.array([data.centres, data.scales]),
        ("mean", "divisor"),
        caption,
        label="Centre and scale",
    )
    if selection.row_count * len(names) <= MOST_SCORES:
        rows = tuple(selection.row_name(row) for row in range(selection.row_count))
        scores = state.points @ data.components.T
        yield Table(
            "scores", components, scores, rows, "Each row's position along each component.", label="Scores"
        )


def _describe_fit(fit: Equations, found: Quantities, names: Sequence[str]) -> str:
    if not fit.solved:
        return "With as many dimensions as columns the fit is the whole space, and has no equation."
    share = found.cumulative[0, len(fit.free) - 1]
    opening = f"The best-fitting {fit.noun} explains {share:.2%} of the variance"
    coefficients = found.coefficients[0].reshape(len(fit.solved), -1)
    if coefficients.size > MOST_WRITTEN_TERMS:
        return f"{opening}. The table of the fit has its coefficients."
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
    if fit.solved and _is_tied(state, found.variances):
        yield (
            f"The variances of PC{len(fit.free)} and PC{len(fit.free) + 1} cannot be told apart, "
            f"so the best-fitting {fit.noun} is poorly determined."
        )


def _is_tied(state: PcaState, variances: Array) -> bool:
    """Whether the fit's last component may be no larger than the first that it leaves out."""
    dimension, (_, lows, highs) = len(state.data.equations.free), variances
    kept, dropped = state.data.estimates[dimension - 1 : dimension + 1]
    return bool((kept.low or 0) <= (dropped.high or 0) or lows[dimension - 1] < highs[dimension])
