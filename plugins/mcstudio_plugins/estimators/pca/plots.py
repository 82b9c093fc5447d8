"""The pictures of a principal component analysis."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcstudio.api import Array, Bars, Curve, Plot, Rule, Scatter
from mcstudio.toolkit.histograms import Histogram
from mcstudio.toolkit.linear_algebra import MOST_TICKS, vectors_plot
from mcstudio_plugins.estimators.pca.bootstrap import Resamples
from mcstudio_plugins.estimators.pca.findings import component_names
from mcstudio_plugins.estimators.pca.orthogonal_regression import Equations
from mcstudio_plugins.estimators.pca.state import PLOTTED_ROWS, PcaState

MOST_BARS = 30


def plots(state: PcaState, resamples: Resamples | None, names: Sequence[str]) -> Iterator[Plot]:
    data, found = state.data, state.with_intervals(resamples)
    points = state.points[:: -(-len(state.points) // PLOTTED_ROWS)]
    scree = _scree(*found.variances[:, :MOST_BARS])
    x_label, y_label = (f"PC{number + 1} ({found.shares[0, number]:.1%})" for number in (0, 1))
    x, y = data.components[:2] @ points.T
    scores = Plot("Scores", x_label, y_label, (Scatter(x, y, size=5),))
    fit = _fit(data.equations, found.coefficients[0], points * data.scales + data.centres, names)
    # With two columns the fit's picture holds all the data.
    yield from (fit, scree, scores) if len(names) == 2 else (scree, scores, fit)
    if resamples and resamples.count:
        histogram = Histogram("variance", resamples.first_variance, "resamples")
        value, low, high = found.variances[:, 0].tolist()
        ends = histogram.interval_rules(low, high, "95%") if np.isfinite(low) else []
        yield histogram.plot(
            "Bootstrap of PC1", Rule(value - histogram.offset, "data", 1, vertical=True), *ends
        )
    yield vectors_plot(data.components, component_names(len(names)), names, "Components")


def _scree(values: Array, lows: Array, highs: Array) -> Plot:
    ticks = component_names(len(values)) if len(values) <= MOST_TICKS else ()
    bars = Bars(np.arange(len(values), dtype=float) + (not ticks), values, horizontal=bool(ticks))
    if np.isfinite(lows).all():
        bars = bars.replace(low=lows, high=highs, label="with the data's 95% interval")
    axes = ("variance", "") if ticks else ("component", "variance")
    return Plot("Scree", *axes, (bars,), y_ticks=ticks)


def _fit(fit: Equations, coefficients: Array, rows: Array, names: Sequence[str]) -> Plot:
    """A line is drawn through the data. A plane is seen edge on: a solved column against its equation."""
    if not fit.solved:
        return Plot("Data", names[0], names[1], (Scatter(rows[:, 0], rows[:, 1], size=5),))
    intercept, *slopes = coefficients[: len(fit.free) + 1]
    fitted = intercept + rows[:, fit.free] @ slopes
    solved, is_line = fit.solved[0], len(fit.free) == 1
    x = rows[:, fit.free[0]] if is_line else fitted
    ends = [x.argmin(), x.argmax()]
    layers = (Scatter(x, rows[:, solved], "rows", size=5), Curve(x[ends], fitted[ends], "best fit", 1))
    x_label = names[fit.free[0]] if is_line else f"{names[solved]} on the plane"
    return Plot("Orthogonal regression", x_label, names[solved], layers)
