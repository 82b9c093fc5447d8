"""The function to integrate, over its bounds and inside its region."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, InputError, Parameters, Stream, Tally
from mcstudio.formula import Formula, Program
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.samplers.design.sobol import Sobol

MAX_DIMENSION = 100
LARGEST_BOUND, NARROWEST_RANGE = 1e300, 1e-300
#: Anything larger counts as infinite, which leaves room to add weights up.
LARGEST_WEIGHT = 1e301
_STEPS = frozenset(("<", "<=", ">", ">=", "floor", "ceil", "round", "sign", "mod"))


class Undefined(Tally, stored_as="integral.undefined"):
    """Points at which the integrand is NaN or infinite."""

    count: int = 0
    example: Array | None = None

    def merge(self, later: Self) -> Self:
        return type(self)(self.count + later.count, self.example if self.count else later.example)


class Probe(NamedTuple):
    """A sample that guides or checks the run, and is no part of its estimate."""

    #: The points in the unit cube, and where the grid put them.
    cube: Array
    points: Array
    jacobians: Array
    weights: Array
    undefined: Undefined


class Integrand:
    def __init__(
        self, formula: Formula, region: Formula | None, bounds: Mapping[str, tuple[float, float]]
    ) -> None:
        _check(formula, region, bounds)
        self.formula, self.region = formula, region
        self.names = tuple(bounds)
        self.dimension = len(bounds)
        self.bounds = np.array(list(bounds.values()), dtype=float)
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

    def weigh(self, points: Array, jacobians: Array) -> tuple[Array, Undefined]:
        """Values times Jacobians, whose mean is the integral. An undefined value counts as 0."""
        with np.errstate(all="ignore"):
            values = self.values(points)
            weights = values * jacobians
        if weights.min() > -LARGEST_WEIGHT and weights.max() < LARGEST_WEIGHT:
            return weights, Undefined()
        usable = np.abs(weights) < LARGEST_WEIGHT
        weights[~usable] = 0
        undefined = np.flatnonzero(~usable & (values != 0))
        return weights, Undefined(len(undefined), points[:, undefined[0]].copy() if len(undefined) else None)

    def probe(self, grid: Grid, stream: Stream, count: int) -> Probe:
        """`count` points through `grid`: two independent halves of Sobol points."""
        stream.raise_if_cancelled()
        sobol, halves = Sobol(stream, Parameters()), np.empty((2, self.dimension, count // 2))
        for half in halves:
            sobol.fill_columns(half)
        cube = np.concatenate(halves, axis=1)
        points = halves.reshape(cube.shape)
        points[:] = cube
        jacobians = grid.place(points)
        return Probe(cube, points, jacobians, *self.weigh(points, jacobians))

    def describe(self, point: Array) -> str:
        shown = [f"{name} = {value:.6g}" for name, value in zip(self.names[:10], point, strict=False)]
        return ", ".join(shown) + (", …" if len(point) > len(shown) else "")


def _check(formula: Formula, region: Formula | None, bounds: Mapping[str, tuple[float, float]]) -> None:
    for field, each in (("formula", formula), ("region", region)):
        for name in each.variables if each else ():
            if each and name not in bounds:
                raise each.error_at(name, f"'{name}' needs bounds, such as {name} = [0, 1].").within(field)
    if not bounds:
        raise InputError("Give a range for at least one variable, as in {x = [0, 1]}.", "bounds")
    if len(bounds) > MAX_DIMENSION:
        raise InputError(f"At most {MAX_DIMENSION} variables are allowed, not {len(bounds):,}.", "bounds")
    for name, (low, high) in bounds.items():
        if any(LARGEST_BOUND < abs(end) < np.inf for end in (low, high)):
            message = f"A finite bound may be at most {LARGEST_BOUND:g} in size. Write inf for no limit."
            raise InputError(message, f"bounds.{name}")
        if high - low < NARROWEST_RANGE:
            raise InputError(f"The range must be at least {NARROWEST_RANGE:g} wide.", f"bounds.{name}")
