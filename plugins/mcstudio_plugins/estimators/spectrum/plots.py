"""The picture of the density."""

import numpy as np

from mcstudio.api import Array, Band, Curve, Layer, Plot, Table
from mcstudio_plugins.estimators.spectrum import density
from mcstudio_plugins.estimators.spectrum.plan import Axis


def density_plot(table: Table, axis: Axis, eigenvalues: Array | None) -> Plot:
    """`eigenvalues` are the reference, where it is known."""
    x, values, low, high = np.array(table.rows, float).T
    layers: list[Layer] = [Band(x, low, high, "95% interval"), Curve(x, values, "estimate")]
    if eigenvalues is not None:
        column = (eigenvalues[eigenvalues > 0] if axis.logarithmic else eigenvalues)[:, None]
        exact = density.smoothed(axis, column, np.full(column.shape, 1 / len(eigenvalues)))
        layers.append(Curve(x, exact[:, 0], "reference", "ink", dashed=True))
    return _plot(axis, layers)


def pilot_plot(axis: Axis, heights: Array) -> Plot:
    return _plot(axis, [Curve(density.grid(axis), np.maximum(heights, 0), "the pilot's first look", "muted")])


def _plot(axis: Axis, layers: list[Layer]) -> Plot:
    y_label = "share in each decade" if axis.logarithmic else "density"
    return Plot("Density of eigenvalues", "eigenvalue", y_label, tuple(layers), log_x=axis.logarithmic)
