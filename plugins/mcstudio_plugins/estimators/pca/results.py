"""The tables, sentences and plots of a principal component analysis."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Bars, Curve, Layer, Plot, Rule, Scatter, Steps, Table
from mcstudio.toolkit.linear_algebra import MOST_TICKS, vectors_plot
from mcstudio_plugins.estimators.pca.bootstrap import Resamples
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.solution import (
    MOST_RESAMPLED_COLUMNS,
    MOST_SCORES,
    PLOTTED_ROWS,
    Solution,
)

FEWEST_RESAMPLES = 100
MOST_WRITTEN_TERMS = 60
MOST_BARS = 30
DATA_INTERVALS = (
    "Columns ending in data_low and data_high are 95% bootstrap intervals: "
    "the data's uncertainty, not the simulation's."
)


def component_names(count: int) -> tuple[str, ...]:
    return tuple(f"PC{number + 1}" for number in range(count))


def with_intervals(solution: Solution, resamples: Resamples) -> Array:
    """Rows of each quantity's value, low and high, with NaN where it has no interval."""
    size = len(solution.components)
    table = np.full((3, len(solution.quantities)), np.nan)
    table[0] = solution.quantities
    if solution.bootstrap and resamples.count >= FEWEST_RESAMPLES:
        ends = solution.bootstrap.intervals(resamples)
        table[1:, : ends.shape[1]] = ends
        for lost in range(len(solution.bootstrap.variances.values), size):  # In rounding error.
            table[1:, lost] = 0, solution.estimates[lost].high
        table[1:, :size] = np.clip(table[1:, :size], 0, size if solution.model.standardise else np.inf)
        table[1:, size : 3 * size] = np.clip(table[1:, size : 3 * size], 0, 1)
    return table


def fixed_tables(solution: Solution, selection: Selection) -> tuple[Table, ...]:
    """Those that resampling does not change."""
    names = component_names(len(selection.names))
    tables = (
        Table("components", selection.names, solution.components, names, "One unit vector to a row."),
        Table(
            "centre",
            selection.names,
            np.array([solution.centres, solution.scales]),
            ("mean", "divisor"),
            "What is taken from each column, and what it is then divided by.",
        ),
    )
    if selection.row_count * len(names) > MOST_SCORES:
        return tables
    rows = tuple(selection.row_name(row) for row in range(selection.row_count))
    scores = solution.points @ solution.components.T
    return (*tables, Table("scores", names, scores, rows, "Each row's position along each component."))


def interval_tables(solution: Solution, table: Array, names: Sequence[str]) -> tuple[Table, Table]:
    size, flat = len(names), solution.flat
    kinds = ("variance", "share", "cumulative")
    columns = tuple(f"{kind}{end}" for kind in kinds for end in ("", "_data_low", "_data_high"))
    explained = np.hstack([table[:, kind * size : (kind + 1) * size].T for kind in range(3)])
    terms = ("intercept", *(f"slope on {names[column]}" for column in flat.free))
    labels = tuple(f"{names[column]}: {term}" for column in flat.solved for term in terms)
    return (
        Table("explained_variance", columns, explained, component_names(size), DATA_INTERVALS),
        Table(
            "fit", ("coefficient", "data_low", "data_high"), table[:, 3 * size :].T, labels, DATA_INTERVALS
        ),
    )


def describe_fit(solution: Solution, names: Sequence[str]) -> str:
    size, flat = len(names), solution.flat
    dimension = len(flat.free)
    if not flat.solved:
        return "With as many dimensions as columns the fit is the whole space, and has no equation."
    share = solution.quantities[2 * size + dimension - 1]
    opening = f"The best-fitting {_flat_noun(dimension)} explains {share:.2%} of the variance"
    coefficients = solution.quantities[3 * size :].reshape(len(flat.solved), -1)
    if coefficients.size > MOST_WRITTEN_TERMS:
        return f"{opening}. The table 'fit' has its coefficients."
    equations = []
    for column, (intercept, *slopes) in zip(flat.solved, coefficients.tolist(), strict=True):
        terms = "".join(
            f" {'-' if slope < 0 else '+'} {abs(slope):.6g} * {names[free]}"
            for slope, free in zip(slopes, flat.free, strict=True)
        )
        equations.append(f"{names[column]} = {intercept:.6g}{terms}")
    return f"{opening}: {'; '.join(equations)}"


def doubts(solution: Solution, table: Array, rows: int) -> list[str]:
    warnings = list(solution.warnings)
    dimension, size = len(solution.flat.free), len(solution.components)
    if solution.bootstrap is None:
        warnings.append(f"There are no bootstrap intervals for more than {MOST_RESAMPLED_COLUMNS} columns.")
    elif rows < solution.rows_needed:
        warnings.append(
            f"With {rows:,} rows, the bootstrap intervals may be too narrow. For {size} columns with this "
            f"much skew and such tails, they need about {solution.rows_needed:,}."
        )
    if dimension < size:
        kept, dropped = solution.estimates[dimension - 1 : dimension + 1]
        if (
            kept.value - dropped.value <= 2 * (kept.half_width or 0)
            or table[1, dimension - 1] < table[2, dimension]
        ):
            warnings.append(
                f"The variances of PC{dimension} and PC{dimension + 1} cannot be told apart, "
                f"so the best-fitting {_flat_noun(dimension)} is poorly determined."
            )
    return warnings


def plots(solution: Solution, resamples: Resamples, table: Array, names: Sequence[str]) -> list[Plot]:
    size = len(names)
    points = solution.points[:: -(-len(solution.points) // PLOTTED_ROWS)]
    scores = points @ solution.components[:2].T
    axes = [f"PC{number + 1} ({table[0, size + number]:.1%})" for number in (0, 1)]
    drawn = [
        _scree(table[:, : min(size, MOST_BARS)]),
        Plot("Scores", axes[0], axes[1], (Scatter(scores[:, 0], scores[:, 1], size=5),)),
        _fit(solution, points, names),
        vectors_plot(solution.components, component_names(size), names, "Components"),
    ]
    if solution.bootstrap:
        layers: list[Layer] = [
            Steps(*solution.bootstrap.density(resamples, 0)),
            Rule(table[0, 0], "data", vertical=True),
        ]
        if np.isfinite(table[1, 0]):
            layers += [Rule(table[1, 0], "95%", 1, vertical=True), Rule(table[2, 0], "", 1, vertical=True)]
        drawn.insert(3, Plot("Bootstrap of PC1", "variance", "resamples", tuple(layers)))
    return drawn


def _flat_noun(dimension: int) -> str:
    return {1: "line", 2: "plane"}.get(dimension, f"{dimension}-dimensional plane")


def _scree(table: Array) -> Plot:
    values, lows, highs = table
    named = len(values) <= MOST_TICKS
    bars = Bars(np.arange(len(values), dtype=float) + (not named), values)
    if np.isfinite(lows).all():
        bars = bars.replace(low=lows, high=highs, label="with the data's 95% interval")
    return Plot(
        "Scree", "component", "variance", (bars,), x_ticks=component_names(len(values)) if named else ()
    )


def _fit(solution: Solution, points: Array, names: Sequence[str]) -> Plot:
    """A line is drawn through the data. A plane is seen edge on: a solved column against its equation."""
    flat, size = solution.flat, len(names)
    data = points * solution.scales + solution.centres
    if not flat.solved:
        return Plot("Data", names[0], names[1], (Scatter(data[:, 0], data[:, 1], size=5),))
    intercept, *slopes = solution.quantities[3 * size : 3 * size + len(flat.free) + 1]
    fitted = intercept + data[:, flat.free] @ slopes
    solved, is_line = flat.solved[0], len(flat.free) == 1
    x = data[:, flat.free[0]] if is_line else fitted
    ends = [x.argmin(), x.argmax()]
    layers = (Scatter(x, data[:, solved], "rows", size=5), Curve(x[ends], fitted[ends], "best fit", 1))
    x_label = names[flat.free[0]] if is_line else f"{names[solved]} on the plane"
    return Plot("Orthogonal regression", x_label, names[solved], layers)
