"""The box that a formula's variables live in, and the points of it where the formula has no value."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Findings, InputError, Stream, Tally
from mcstudio.formula import Formula

#: Stands in for an infinite bound in a search. Its square is still far from overflow.
FAR = 1e100
#: Within these, a range's width and its reciprocal are floats.
LARGEST_BOUND, NARROWEST_RANGE = 1e300, 1e-300
MOST_DESCRIBED = 20
#: The powers of ten between which points are scattered in an infinite range.
SCATTERED = -1, 4


class Box:
    """Bounds that were checked against the formulas that use them."""

    def __init__(
        self,
        bounds: Mapping[str, tuple[float, float]],
        formulas: Mapping[str, Formula | None],
        most_variables: int,
        integrated: bool = False,
    ) -> None:
        """`formulas` are by field name. A box that is `integrated` over must have widths that floats hold."""
        used = [name for each in formulas.values() if each for name in (*each.variables, *each.constants)]
        unused = [name for name in bounds if name not in used]
        for field, formula in formulas.items():
            if formula and (name := next((each for each in formula.variables if each not in bounds), "")):
                message = f"'{name}' needs bounds, such as {name} = [0, 1]."
                if unused:
                    message += f" No formula uses {', '.join(unused[:5])}: is a name misspelled?"
                raise formula.error_at(name, message).within(field)
        if not bounds:
            raise InputError("Give a range for at least one variable, as in {x = [0, 1]}.", "bounds")
        if len(bounds) > most_variables:
            raise InputError(
                f"At most {most_variables} variables are allowed, not {len(bounds):,}.", "bounds"
            )
        for name, (low, high) in bounds.items():
            if fault := _range_fault(low, high, integrated):
                raise InputError(fault, f"bounds.{name}")
        self.names, self.dimension, self.integrated = tuple(bounds), len(bounds), integrated
        self._warnings, self._notes = _unused_remarks(unused, used, integrated)
        #: A row for each variable, as given. `low` and `high` are the same, cut off at `FAR`.
        self.bounds = np.array(list(bounds.values()), dtype=float)
        ends = self.bounds.clip(-FAR, FAR)
        if integrated:  # Only an infinite end is cut off, and never before the other.
            beyond = np.sign(self.bounds) * np.maximum(
                FAR, 1e6 * np.nan_to_num(np.abs(self.bounds[:, ::-1]), posinf=0)
            )
            ends = np.where(np.isinf(self.bounds), beyond, self.bounds)
        self.low, self.high = ends.T.copy()
        self.open_below, self.open_above = (np.isinf(self.bounds) if integrated else np.abs(ends) == FAR).T
        self.finite = ~(self.open_below | self.open_above)
        #: The middle of a finite range, the end of a half-line, or zero.
        self.anchor: Array = np.where(
            self.open_below,
            np.where(self.open_above, 0.0, self.high),
            np.where(self.open_above, self.low, (self.low + self.high) / 2),
        )

    @property
    def units(self) -> Array:
        """A length that suits each range."""
        return np.where(self.finite, (self.high - self.low) / 4, np.maximum(np.abs(self.anchor), 1))

    @property
    def ordinary(self) -> Array:
        """A point whose coordinates are neither round nor alike, since a formula may be special at those."""
        shares = 0.61 * np.linspace(1, 2, self.dimension) ** 0.5
        return self.anchor + self.units * np.where(self.open_above | self.finite, shares, -shares)

    def with_remarks(self, findings: Findings) -> Findings:
        """The findings, with a word on the variables that no formula uses."""
        warnings, notes = (*findings.warnings, *self._warnings), (*findings.notes, *self._notes)
        return findings.replace(warnings=warnings, notes=notes)

    def scatter(self, stream: Stream, count: int, decades: tuple[float, float] = SCATTERED) -> Array:
        """Points, one to a column: uniform in a finite range, and of many sizes in an infinite one."""
        shares = stream.uniform.draw(self.dimension * count).reshape(self.dimension, count)
        points: Array = self.low[:, None] + (self.high - self.low)[:, None] * shares
        if not self.finite.all():
            sizes = 10 ** (decades[0] + (decades[1] - decades[0]) * stream.uniform.draw(count))
            offsets = (shares * self.open_above[:, None] - (1 - shares) * self.open_below[:, None]) * sizes
            points = np.where(self.finite[:, None], points, self.anchor[:, None] + offsets)
        return points

    def holds(self, points: Array) -> NDArray[np.bool_]:
        return np.asarray(((self.low[:, None] <= points) & (points <= self.high[:, None])).all(axis=0))

    def describe(self, point: Array) -> str:
        return described(self.names, point)


def described(names: Sequence[str], point: Array) -> str:
    shown = [f"{name} = {value:.6g}" for name, value in zip(names[:MOST_DESCRIBED], point, strict=False)]
    return ", ".join(shown) + (", …" if len(names) > MOST_DESCRIBED else "")


def _unused_remarks(unused: list[str], used: list[str], integrated: bool) -> tuple[list[str], list[str]]:
    """Warnings for names that look like slips, and a note for them all."""
    by_spelling = {name.casefold().replace("_", ""): name for name in used}
    warnings = [
        f"'{name}' has bounds, but the formula uses '{alike}', which is another name. "
        f"If they are meant to be one, remove the bounds of '{name}'."
        for name in unused[:MOST_DESCRIBED]
        if (alike := by_spelling.get(name.casefold().replace("_", "")))
    ]
    listed = ", ".join(unused[:MOST_DESCRIBED]) + (", …" if len(unused) > MOST_DESCRIBED else "")
    effect = (
        "multiplies the integral by the width of its range" if integrated else "may be anywhere in its range"
    )
    return warnings, [f"No formula uses {listed}. Such a variable {effect}."] if unused else []


def _range_fault(low: float, high: float, integrated: bool) -> str:
    if not integrated:
        return "" if low < FAR and high > -FAR else f"Part of the range must lie within ±{FAR:g}."
    if any(LARGEST_BOUND < abs(end) < math.inf for end in (low, high)):
        return f"A finite bound may be at most {LARGEST_BOUND:g} in size. Write inf for no limit."
    return f"The range must be at least {NARROWEST_RANGE:g} wide." if high - low < NARROWEST_RANGE else ""


class UndefinedPoints(Tally, stored_as="undefined_points"):
    """How many points gave the formula no value, and one of them."""

    count: int = 0
    example: Array | None = None

    def merge(self, later: Self) -> Self:
        return type(self)(self.count + later.count, self.example if self.count else later.example)
