"""The function to integrate, over its bounds and inside its region."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream
from mcstudio.formula import Formula, Program
from mcstudio.stats.quadrature import tanh_sinh
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.domains import Box, UndefinedPoints
from mcstudio.toolkit.factors import independent_factors
from mcstudio.toolkit.logarithm import in_logs, is_cancelled
from mcstudio.toolkit.lost_mass import losses
from mcstudio.toolkit.reference import checked_integrals
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.saturation import with_tails
from mcstudio.toolkit.series import with_series
from mcstudio.toolkit.sound_range import real_errors, unsound_ends
from mcstudio.toolkit.trees import build, log_program, program_of
from mcstudio_plugins.estimators.integral.mixture import Proposal
from mcstudio_plugins.estimators.integral.placing import fill_lattice

MOST_VARIABLES = 100
#: Anything larger counts as infinite, which leaves room to add weights up.
LARGEST_WEIGHT = 1e301
#: A point with a Jacobian below this stands for no volume, so it may be undefined, as sin(x)/x is at 0.
SLIVER = 1e-9
#: A factor of this size can make up for another that has underflowed.
HUGE = 1e100
#: The reference's nodes on each piece of each axis, by dimension; and the most peaks that cut an axis.
QUADRATURE_NODES, MOST_BREAKS = {1: 8193, 2: 257}, 4
#: Rounding below this share of the integral is what anyone expects of floats.
NOTABLE_ROUNDING = 1e-11
_STEPS = frozenset(("<", "<=", ">", ">=", "floor", "ceil", "round", "sign", "mod"))


class Probe(NamedTuple):
    """A sample that guides or checks the run, and is no part of its estimate."""

    #: The points in the unit cube, and where the proposal put them.
    cube: Array
    points: Array
    jacobians: Array
    weights: Array
    undefined: UndefinedPoints


def even_points(stream: Stream, dimension: int, count: int) -> Array:
    """In the unit cube, in two independent halves that are even whatever the design."""
    stream.raise_if_cancelled()
    design, halves = stream.design, np.empty((2, dimension, count // 2))
    for half in halves:
        # A design that is made for powers of two trains a smoother grid than the lattice does.
        if design.doubling and design.group == 1:
            design.fill_columns(half)
        else:
            fill_lattice(stream.uniform.draw(dimension), half)
    return np.concatenate(halves, axis=1)


class Function:
    """Anything that a grid can be trained on: the integrand, or one part of it."""

    def __init__(self, values: Callable[[Array], Array], bounds: Array) -> None:
        self.values, self.bounds, self.dimension = values, bounds, len(bounds)
        self.finite = np.isfinite(bounds[:, 0]) & np.isfinite(bounds[:, 1])

    @np.errstate(all="ignore")
    def weigh(self, points: Array, jacobians: Array) -> tuple[Array, UndefinedPoints]:
        """Values times Jacobians, whose mean is the integral. An undefined value counts as 0."""
        values = self.values(points)
        weights = values * jacobians
        if weights @ weights < np.inf:
            return weights, UndefinedPoints()
        # Points that crowd about a pole can round onto it. They take the next float's value.
        on_pole = np.flatnonzero(~np.isfinite(values))
        weights[on_pole] = (
            self.values(np.nextafter(points[:, on_pole], self.bounds[:, 1:])) * jacobians[on_pole]
        )
        usable = np.abs(weights) < LARGEST_WEIGHT
        weights[~usable] = 0
        failed = np.flatnonzero(~usable & (values != 0) & ~(jacobians < SLIVER))
        return weights, UndefinedPoints(len(failed), points[:, failed[0]].copy() if len(failed) else None)

    def probe(self, proposal: Proposal, stream: Stream, count: int) -> Probe:
        cube = even_points(stream, self.dimension, count)
        points = cube.copy()
        jacobians = proposal.place(points)
        return Probe(cube, points, jacobians, *self.weigh(points, jacobians))


class Integrand(Function):
    def __init__(
        self, formula: Formula, region: Formula | None, bounds: Mapping[str, tuple[float, float]]
    ) -> None:
        self.formula, self.region = formula, region
        fields = {"formula": formula, "region": region}
        self.given = Box(bounds, fields, MOST_VARIABLES, integrated=True)
        self.names, ends = self.given.names, self.given.bounds.copy()
        root = with_series(with_tails(formula.root), self.names, self.given.low, self.given.high)
        #: The formula inside the region and 0 outside, in logarithms.
        self.form = in_logs(root if region is None else build("where", region.root, root, 0), True)
        #: One row for the formula, and another for the region if there is one.
        self.program = Program([replace(formula, root=root), *([region] if region else [])], self.names)
        #: The ends that are pulled in, because the formula is only rounding error beyond.
        self.cuts = unsound_ends(self.form, self.given)
        for each in self.cuts:
            ends[each.axis, each.side] = each.end
        self.box = Box(
            dict(zip(self.names, map(tuple, ends), strict=True)), fields, MOST_VARIABLES, integrated=True
        )
        super().__init__(self._values, self.box.bounds)
        self.is_constant = region is None and not set(self.names) & {*formula.variables, *formula.constants}
        self.has_jumps = region is not None or any(
            node.operands and node.text in _STEPS for node in formula.root.walk()
        )
        #: Logarithms turn an exact cancellation into noise, so a 0 of a sum with a minus sign is believed.
        self._may_cancel = len(terms := self.form.terms) > 1 and len(terms) > len(
            in_logs(self.form.value).terms
        )
        #: The logarithm of the whole integrand's size, without what is only rounding error.
        self.log = self.form.log
        if self._may_cancel:
            self.log = build("where", is_cancelled(self.form), -np.inf, self.log)
        self._may_overflow = self.form.extreme and (
            not self.finite.all() or FormulaRanges([formula], self.names).largest_step(*self.bounds.T) > HUGE
        )

    @functools.cached_property
    def _sign_program(self) -> Program:
        return program_of(self.names, self.form.sign)

    @functools.cached_property
    def _log_program(self) -> Program:
        return log_program(self.names, self.form.log)

    @np.errstate(all="ignore")
    def log_sizes(self, points: Array) -> Array:
        """The logarithm of the integrand's size; -inf where it is undefined."""
        if self._may_cancel:
            return np.asarray(np.fmax(np.log(np.abs(self.values(points))), -np.inf))
        return np.asarray(np.fmax(self._log_program.evaluate(points)[0], -np.inf))

    @np.errstate(all="ignore")
    def _values(self, points: Array) -> Array:
        """The formula inside the region and 0 outside; NaN where either is needed and undefined."""
        values, *inside = self.program.evaluate(points)
        if self._may_overflow and not ((values != 0).all() and values @ values < np.inf):
            lost = np.flatnonzero(((values == 0) & (not self._may_cancel)) | ~np.isfinite(values))
            sizes = np.exp(self._log_program.evaluate(points[:, lost])[0])
            values[lost[sizes == 0]] = 0
            if len(lost := lost[sizes > 0]):
                values[lost] = sizes[sizes > 0] * self._sign_program.evaluate(points[:, lost])[0]
        return np.asarray(np.where(inside[0] == 0, 0, values + (inside[0] - 1)) if inside else values)

    def factors(self) -> list[tuple[NDArray[np.int64], "Integrand"]]:
        """The factors that share no variable, each with its rows; none if it is all one."""
        root = self.formula.root if self.region is None else build("*", self.region.root, self.formula.root)
        found = independent_factors(root, self.box)
        ranges = ({self.names[row]: tuple(self.bounds[row]) for row in each.rows} for each in found)
        return [
            (np.array(each.rows), Integrand(Formula.of("", each.form.value), None, own))
            for each, own in zip(found, ranges, strict=True)
            if len(found) > 1
        ]

    def rounding_error(self, probe: Probe) -> tuple[float, str]:
        """The most that rounding moves the mean weight, and the operation at fault if that is notable."""
        formula, *region = rounding(self.program, probe.points)
        with np.errstate(all="ignore"):
            inside, doubt = (region[0].values, region[0].error.size) if region else (1.0, 0.0)
            errors = np.nan_to_num(
                probe.jacobians * [real_errors(formula) * inside, np.abs(formula.values) * doubt], posinf=0
            ).mean(axis=1)
        notable = errors.sum() > NOTABLE_ROUNDING * np.abs(probe.weights).mean()
        return float(errors.sum()), [formula, *region][errors.argmax()].cause() if notable else ""

    def lost_share(self, probe: Probe) -> float:
        """Of the integral, where rounding leaves the formula no digits."""
        sums = np.abs(probe.weights).cumsum()
        sample = probe.points[:, sums.searchsorted(np.linspace(0, sums[-1], len(sums) + 2)[1:-1])]
        found = losses(self.form, lambda at: np.log(np.abs(self.values(at))), self.box, sample)
        return max((float(each.shares.sum()) for each in found), default=0.0)

    def quadrature(self, peaks: Array) -> float | None:
        """The integral to about twelve digits, where a deterministic rule can reach that.

        The rule's nodes crowd at the ends of its pieces, so the axes are cut at the `peaks`, one to a column.
        """
        if self.dimension not in QUADRATURE_NODES or self.region is not None or peaks.shape[1] > MOST_BREAKS:
            return None
        rule = tanh_sinh(QUADRATURE_NODES[self.dimension], 4.5)
        breaks = [np.union1d(ends, own) for ends, own in zip(self.bounds, peaks, strict=True)]
        found = checked_integrals(lambda points: self.values(points)[None], breaks, rule, agreement=1e-12)
        return None if found is None else float(found[0])
