"""What the designs that work a coordinate at a time share."""

import numpy as np

from mcstudio.api import Array, DesignSampler

BELOW_ONE = 1 - 2.0**-53


class ColumnDesign(DesignSampler):
    """A design that defines `fill_columns`."""

    def fill(self, out: Array) -> None:
        columns = np.empty(out.shape[::-1])
        self.fill_columns(columns)
        out[:] = columns.T


class SequenceDesign(ColumnDesign):
    """A design that defines `sequence`."""

    is_sequence = True

    def fill_columns(self, out: Array) -> None:
        self.sequence(len(out))(0, out)
