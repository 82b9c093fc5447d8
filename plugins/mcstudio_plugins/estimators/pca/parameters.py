"""What a user tells the pca estimator."""

import numpy as np

from mcstudio.api import Columns, Data, Parameters, parameter


def two_gauges() -> dict[str, list[float]]:
    """Made-up readings of 60 lengths by two gauges. Sines of squares stand in for their noise."""
    steps = np.arange(60.0)
    lengths = 50 + 12 * np.sin(steps**2) + 8 * np.sin(2 * steps**2 + 1)
    first, second = lengths + 4 * np.sin(3 * steps**2), 3 + 1.1 * lengths + 4 * np.sin(5 * steps**2 + 2)
    return {"gauge_a": first.round(1).tolist(), "gauge_b": second.round(1).tolist()}


class PcaParameters(Parameters):
    data: Data = parameter(label="Data", help="A table with one observation to a row.")
    columns: Columns = parameter(
        [], label="Columns", help="The columns to use. With none, all that hold numbers."
    )
    standardise: bool = parameter(
        False,
        label="Standardise",
        help="Divide each column by its standard deviation. Use it when the columns have different units.",
    )
    dimension: int | None = parameter(
        None,
        label="Fit dimension",
        help="1 fits a line and 2 a plane. Left empty, it is one fewer than the columns: a single equation.",
        ge=1,
    )
