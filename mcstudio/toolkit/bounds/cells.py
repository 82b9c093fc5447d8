"""A proposal that is level in each box of a survey. In a few dimensions it fits any shape, such as a ring."""

from typing import Any, Self

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.parts import shares_of
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Boxes, Goal, splits_within, survey
from mcstudio.toolkit.log_density import LogDensity

NO_TREE = np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64), np.empty(0)


class Cells(Record, stored_as="bounds.cells"):
    boxes: Boxes
    shares: Array

    @classmethod
    def of(cls, plain: LogDensity, log: Node, work: int, by_mass: bool = True) -> Self:
        """`work` is in operations. Bounds may be loose, so half of the shares follow the boxes' centres."""
        box, ranges = plain.box, FormulaRanges.of_trees(plain.box.names, log)
        splits = splits_within(work, ranges, box.dimension)
        boxes = survey(ranges, box.low, box.high, splits, Goal(by_mass))
        central = plain.at((boxes.low + boxes.high) / 2) + boxes.log_volumes
        return cls(boxes, (shares_of(boxes.log_masses) + shares_of(central)) / 2 + 1e-300)

    def evened(self) -> Self:
        """Boxes crowd where the formula changes, so more equal shares find what has little mass."""
        return self.replace(shares=(self.shares + 1 / max(len(self.shares), 1)) / 2)

    @property
    def tree(self) -> tuple[Any, ...]:
        """For a kernel: the splits, and the log density in each box. The last is for a point in none."""
        boxes = self.boxes
        return (
            boxes.axes,
            boxes.cuts,
            boxes.children,
            np.append(np.log(self.shares) - boxes.log_volumes, -np.inf),
        )

    def draw(self, count: int, stream: Stream) -> tuple[Array, Array]:
        """Points, and the widths of their boxes."""
        points, chosen = self.boxes.draw(self.shares, count, stream)
        return points, self.boxes.high[:, chosen] - self.boxes.low[:, chosen]
