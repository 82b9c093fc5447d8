"""The five pictures of an eigenvalue run."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np

from mcstudio.api import (
    Array,
    Band,
    Curve,
    Estimate,
    History,
    Layer,
    Plot,
    Scatter,
    convergence_plot,
)
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON, Eigenpairs
from mcstudio_plugins.estimators.eigen.paper_pass import DirectionSearch, PaperPass, plot_coordinates

NOUN = "normal vectors"
MOST_CURVES = 6
#: By its place in the whole spectrum, the label and the colour of each wanted eigenvalue.
Named: TypeAlias = Mapping[int, tuple[str, int]]


def eigenvalue_plot(history: History, estimates: Sequence[Estimate]) -> Plot:
    """A few eigenvalues as they converge, or many as a spectrum. They go from the wanted end inwards."""
    if len(estimates) <= MOST_CURVES:
        return convergence_plot(history, estimates, NOUN, "Eigenvalues").replace(y_label="eigenvalue")
    ranks = np.arange(1.0, len(estimates) + 1)
    references = np.sort(np.array([estimate.reference for estimate in estimates]))
    layers = (
        Band(ranks, history.low[-1], history.high[-1], "guaranteed bound", 0),
        Curve(ranks, references, "LAPACK", "ink", dashed=True),
        Scatter(ranks, history.value[-1], "estimate", 0, size=7 if len(estimates) <= 50 else 3),
    )
    return Plot("Eigenvalues", "rank", "eigenvalue", layers)


def error_plot(history: History, reference: Array, wanted: slice, log_x: bool) -> Plot:
    norm = float(np.abs(reference).max()) or 1.0
    with np.errstate(over="ignore"):
        worst = np.abs(history.value - reference[wanted]).max(axis=1) / norm
        bound = (history.high[:, 0] - history.low[:, 0]) / 2 / norm
    # A zero would vanish from the log axis.
    floor = EPSILON / 4
    layers = (
        Curve(history.samples, np.maximum(bound, floor), "guaranteed bound", 0),
        Curve(history.samples, np.maximum(worst, floor), "worst error against LAPACK", 1),
    )
    return Plot("Error", NOUN, "error / norm", layers, log_x=log_x, log_y=True)


def _key(axis: int, named: Named) -> tuple[str, int | Literal["ink"]]:
    """An eigenvector's words in a legend, and the colour of its eigenvalue."""
    if axis not in named:
        return "another axis", "ink"
    label, colour = named[axis]
    return f"axis of {label}", colour


def cloud_plot(
    paper: PaperPass, pairs: Eigenpairs, search: DirectionSearch | None, labels: Sequence[str], named: Named
) -> Plot:
    """The vectors X in two coordinates, under the axes that reach furthest in them, to 3 deviations."""
    first, second = paper.plane
    root_unit = math.sqrt(paper.matrix.unit)
    cloud = search.cloud * root_unit if search else np.empty((0, 2))
    lengths = 3 * root_unit * np.sqrt(np.maximum(pairs.values + paper.shift, 0))
    tips = pairs.vectors[:, [first, second]] * lengths[:, None]
    layers: list[Layer] = [Scatter(cloud[:, 0], cloud[:, 1], "", "muted", size=3)]
    ends = np.array([-1.0, 1.0])
    for axis in sorted(np.hypot(*tips.T).argsort()[-3:].tolist()):
        layers.append(Curve(ends * tips[axis, 0], ends * tips[axis, 1], *_key(axis, named)))
    return Plot("Sample cloud", labels[first], labels[second], tuple(layers), equal_aspect=True)


def directions_plot(
    paper: PaperPass, pairs: Eigenpairs, search: DirectionSearch | None, labels: Sequence[str], named: Named
) -> Plot:
    title = "Directions tried"
    layers: list[Layer] = []
    if search:
        x, y = search.directions.T
        layers.append(Scatter(x, y, "mean square", size=5, values=search.sums * paper.matrix.unit))
    if len(labels) != 3:
        return Plot(title, "along the first axis", "along the last axis", tuple(layers))
    x, y = plot_coordinates(np.array([pairs.vectors[0], -pairs.vectors[0]]), pairs.vectors).T
    layers.append(Scatter(x, y, *_key(0, named), size=11))
    return Plot(title, "longitude (°)", labels[2], tuple(layers), x_range=(-180, 180), y_range=(-1, 1))
