"""The function to integrate, over its bounds and inside its region."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Formula, Program
from mcstudio.stats.quadrature import tanh_sinh
from mcstudio.toolkit.domains import Box, UndefinedPoints
from mcstudio.toolkit.reference import checked_integrals
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.placing import fill_lattice

MOST_VARIABLES = 100
#: Anything larger counts as infinite, which leaves room to add weights up.
LARGEST_WEIGHT = 1e301
#: The reference's nodes on each axis, by dimension.
QUADRATURE_NODES = {1: 8193, 2: 257}
_STEPS = frozenset(("<", "<=", ">", ">=", "floor", "ceil", "round", "sign", "mod"))


class Probe(NamedTuple):
    """A sample that guides or checks the run, and is no part of its estimate."""

    grid: VegasGrid
    #: The points in the unit cube, and where the grid put them.
    cube: Array
    points: Array
    jacobians: Array
    weights: Array
    undefined: UndefinedPoints


class Integrand:
    def __init__(
        self, formula: Formula, region: Formula | None, bounds: Mapping[str, tuple[float, float]]
    ) -> None:
        self.formula, self.region = formula, region
        self.box = Box(bounds, {"formula": formula, "region": region}, MOST_VARIABLES, integrated=True)
        self.names, self.dimension, self.bounds = self.box.names, self.box.dimension, self.box.bounds
        self.finite = np.isfinite(self.bounds).all(axis=1)
        self.is_constant = region is None and not set(self.names) & {*formula.variables, *formula.constants}
        self.has_jumps = region is not None or any(
            node.operands and node.text in _STEPS for node in formula.root.walk()
        )
        #: One row for the formula, and another for the region if there is one.
        self.program = Program([formula] if region is None else [formula, region], self.names)

    def values(self, points: Array) -> Array:
        """The formula inside the region and 0 outside; NaN where either is needed and undefined."""
        rows = self.program.evaluate(points)
        return rows[0, :] if self.region is None else np.where(rows[1] == 0, 0, rows[0] + (rows[1] - 1))

    def weigh(self, points: Array, jacobians: Array) -> tuple[Array, UndefinedPoints]:
        """Values times Jacobians, whose mean is the integral. An undefined value counts as 0."""
        with np.errstate(all="ignore"):
            values = self.values(points)
            weights = values * jacobians
        if weights.min() > -LARGEST_WEIGHT and weights.max() < LARGEST_WEIGHT:
            return weights, UndefinedPoints()
        usable = np.abs(weights) < LARGEST_WEIGHT
        weights[~usable] = 0
        failed = np.flatnonzero(~usable & (values != 0))
        return weights, UndefinedPoints(len(failed), points[:, failed[0]].copy() if len(failed) else None)

    def probe(self, grid: VegasGrid, stream: Stream, count: int) -> Probe:
        """`count` points through `grid`, in two independent halves that are even whatever the design."""
        stream.raise_if_cancelled()
        design, halves = stream.design, np.empty((2, self.dimension, count // 2))
        for half in halves:
            # A design that is made for powers of two trains a smoother grid than the lattice does.
            if design.doubling and design.group == 1:
                design.fill_columns(half)
            else:
                fill_lattice(stream.uniform.draw(self.dimension), half)
        cube = np.concatenate(halves, axis=1)
        points = halves.reshape(cube.shape)  # Its memory is at hand, and free again.
        points[:] = cube
        jacobians = grid.place(points)
        return Probe(grid, cube, points, jacobians, *self.weigh(points, jacobians))

    @functools.cached_property
    def quadrature(self) -> float | None:
        """The integral to about twelve digits, where a deterministic rule can reach that."""
        if self.dimension not in QUADRATURE_NODES or self.region is not None:
            return None
        rule = tanh_sinh(QUADRATURE_NODES[self.dimension], 4.5)
        found = checked_integrals(self.program.evaluate, list(self.bounds), rule, agreement=1e-12)
        return None if found is None else float(found[0])
