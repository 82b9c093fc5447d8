"""How far rounding has moved a formula's values, and which operation is at fault.

The error of each sum, product, quotient and root is found exactly, with its sign, so errors that cancel
or average out are seen to. That of any other function is bounded. Both are carried through to first order.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Program
from mcstudio.formula.language.graph import Slot
from mcstudio.formula.language.operations import COMPARISONS, UNIT_ROUNDOFF, compute
from mcstudio.formula.language.running_error import SELECTIONS, STEPS, WHOLE_PARTS, roundings
from mcstudio.formula.language.terms import Kind, Term

#: Enough points to judge by.
POINTS = 512
#: An operation that multiplies the relative error by less than this is not to blame for it.
MAGNIFYING = 100
#: A relative error below this is lost among the others in any run.
NEGLIGIBLE = 1e-12
LONGEST_QUOTE = 70
#: The chance of being on the wrong side of a step is judged from so many points, the nearest to it,
#: unless they are further from it than so many errors.
NEAREST, OUT_OF_REACH = 16, 1e5


class Error(NamedTuple):
    """At each point, the exact value is within `radius` of the computed one plus `shift`.

    Where a step may have been taken wrongly, `radius` is the chance of that times the step.
    """

    shift: Array
    radius: Array

    @property
    def size(self) -> Array:
        return np.abs(self.shift) + self.radius


@dataclass(frozen=True)
class Rounding:
    """One output of a program at some points. Its error is 0 where it is undefined or infinite."""

    values: Array
    error: Error
    _term: Term
    _trace: Mapping[Term, Array]
    _errors: Mapping[Term, Error]
    _sources: Mapping[str, "Source"]
    #: Which terms have lost digits, as far as is known. All of a program's outputs share it.
    _lossy: dict[Term, bool]

    @property
    def loses_digits(self) -> bool:
        """Whether any operation on the way does, at any point, even where its result is not used."""
        for term, values in () if self._lossy else self._trace.items():
            sizes = np.abs(_finite(values))
            usual = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
            self._lossy[term] = any(self._lossy[each] for each in term.operands) or bool(
                np.any(self._errors[term].size > NEGLIGIBLE * (sizes + usual))
            )
        return self._lossy[self._term] or any(each.inner.loses_digits for each in self._sources.values())

    def at(self, points: NDArray[np.intp]) -> "Rounding":
        errors = {
            term: Error(shift[points], radius[points]) for term, (shift, radius) in self._errors.items()
        }
        trace = {term: values[points] for term, values in self._trace.items()}
        error = Error(*(each[points] for each in self.error))
        return Rounding(self.values[points], error, self._term, trace, errors, self._sources, {})

    @np.errstate(all="ignore")
    def cause(self) -> str:
        """The operation at fault, as a clause: "'1 - cos(x)' subtracts nearly equal numbers"."""
        path = [self._term]
        while source := self._main_source(path[-1]):
            path.append(source)
        losses = [self._loss(term) for term in path]
        gains = [
            loss / max(before, UNIT_ROUNDOFF) if term.operation not in (*STEPS, "where") else 0.0
            for term, loss, before in zip(path, losses, losses[1:], strict=False)
        ]
        brought = losses[-1] / UNIT_ROUNDOFF if path[-1].text in self._sources and not path[-1].node else 0.0
        if brought > max([MAGNIFYING, *gains]):
            return self._sources[path[-1].text].inner.cause()
        if max(gains, default=0.0) > MAGNIFYING:
            term = path[int(np.argmax(gains))]
            if term.operation in ("+", "-"):
                return f"{_quoted(term)} subtracts nearly equal numbers"
            return f"{_quoted(term)} magnifies the rounding of its argument"
        size = float(np.median(np.abs(np.nan_to_num(self._trace[path[-1]]))))
        return f"{_quoted(path[-1])} is near {size:.3g}, where floats are {math.ulp(size):.2g} apart"

    def _loss(self, term: Term) -> float:
        """The relative error."""
        error = float(self._errors[term].size.mean())
        return error / max(float(np.abs(_finite(self._trace[term])).mean()), error) if error else 0.0

    def _main_source(self, term: Term) -> Term | None:
        """The operand that brings most of the term's error; None if most is the term's own."""
        zero = Error(*np.zeros((2, len(self.values))))
        values = [self._trace[each] for each in term.operands]

        def with_only(source: Term | None) -> float:
            errors = [self._errors[each] if each is source else zero for each in term.operands]
            return float(
                _error_of(replace(term, tolerant=False), self._trace[term], values, errors).size.mean()
            )

        if not term.operands:
            return None
        if not np.isfinite(self._trace[term]).any():  # It has no error, so follow what made it infinite.
            return max(
                term.operands, key=lambda each: (not np.isfinite(self._trace[each]).any(), self._loss(each))
            )
        source = max(term.operands, key=with_only)
        return source if with_only(source) > 1.5 * with_only(None) else None


class Source(NamedTuple):
    """An input that is worked out from another formula's values, and brings their error."""

    error: Error
    inner: Rounding


def wide_scores(*shape: int) -> Array:
    """Fixed normal scores that reach far into the tails, to see whether an operation ever loses digits."""
    return 3 * np.random.default_rng(0).standard_normal(shape)


@np.errstate(all="ignore")
def rounding(program: Program, points: Array, sources: Mapping[str, Source] | None = None) -> list[Rounding]:
    """For each output. `points` has a row for each input, and `POINTS` columns are enough."""
    trace, errors, lossy = program.trace(points), dict[Term, Error](), dict[Term, bool]()
    sources = sources or {}
    for term, value in trace.items():
        operands = term.operands
        errors[term] = (
            _error_of(term, value, [trace[each] for each in operands], [errors[each] for each in operands])
            if operands
            else _error_as_given(term, value)
        )
        if term.text in sources and not term.node:
            errors[term] = Error(*np.add(errors[term], sources[term.text].error))
    found = []
    for term, values in zip(program.results, program.evaluate(points), strict=True):
        shift, radius = errors[term]
        # A discrete result may have been moved to a short decimal, which is then most often exact.
        left = _finite(trace[term] - values + shift)
        left[np.abs(left) < 1e-9 * np.abs(shift)] = 0.0
        error = Error(*np.where(np.isfinite(values), [left, radius], 0.0))
        found.append(Rounding(values, error, term, trace, errors, sources, lossy))
    return found


def short_decimal(values: Array, errors: Array) -> Array:
    """Each value that is not whole as a short decimal, if there is one within its error."""
    return np.where(values == np.floor(values), values, compute("short decimal", values, errors))


def _error_as_given(term: Term, values: Array) -> Error:
    """A number or a discrete input stands for its decimal, and the rest for anything that rounds to them."""
    zeros = np.zeros(len(values))
    if term.kind == Kind.MIXED:
        return Error(zeros, _finite(compute("rounding", values)))
    if term.kind == Kind.CONTINUOUS or not (term.node or isinstance(term.value, Slot)):
        return Error(zeros, _finite(np.spacing(np.abs(values)) / 2))
    if not isinstance(term.value, Slot):
        assert term.node
        return Error(zeros + _typed_less_stored(term.node.text), zeros)
    distinct, places = np.unique(values, return_inverse=True)
    return Error(np.array([_typed_less_stored(repr(each)) for each in distinct.tolist()])[places], zeros)


def _typed_less_stored(text: str) -> float:
    stored = float(text)
    return float(Decimal(text) - Decimal(stored)) if 0 < abs(stored) < math.inf else 0.0


def _error_of(term: Term, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Error:
    operation = term.operation
    if operation in STEPS:
        return Error(np.zeros(len(value)), _of_step(term, value, operands, errors))
    if operation in SELECTIONS:
        shift, radius = _of_selection(term, value, operands, errors)
    elif operation in ("+", "-", "*", "/"):
        shift, radius = _of_arithmetic(operation, value, operands, errors)
    elif operation == "^" and term.operands[1].value == 2:
        shift, radius = _of_arithmetic("*", value, [operands[0]] * 2, [errors[0]] * 2)
    elif operation == "mod":
        shift, radius = _of_remainder(term, value, operands, errors)
    else:
        shift, radius = _of_function(operation, value, operands, errors)
    return Error(_finite(shift), _finite(radius))


def _of_arithmetic(operation: str, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Error:
    (a, b), ((shift_a, radius_a), (shift_b, radius_b)) = operands, errors
    if operation == "*":
        shift = _product_less(a, b, value) + a * shift_b + (b + shift_b) * shift_a
        return Error(shift, np.abs(a + shift_a) * radius_b + (np.abs(b + shift_b) + radius_b) * radius_a)
    if operation == "/":
        shift = (shift_a - _product_less(value, b, a) - value * shift_b) / (b + shift_b)
        # A divisor that may be 0 leaves no digit; first order says so, and stays finite.
        return Error(shift, (radius_a + np.abs(value + shift) * radius_b) / np.abs(b + shift_b))
    if operation == "-":
        b, shift_b = -b, -shift_b
    part = value - a  # Knuth's two-sum.
    return Error((a - (value - part)) + (b - part) + shift_a + shift_b, radius_a + radius_b)


def _product_less(a: Array, b: Array, near: Array) -> Array:
    """a * b - near, without rounding, by Dekker's product of halves."""
    (a, power_a), (b, power_b) = np.frexp(a), np.frexp(b)
    high_a, high_b = (np.rint(each * 2.0**26) * 2.0**-26 for each in (a, b))
    low_a, low_b, power = a - high_a, b - high_b, power_a + power_b
    rest = high_a * high_b - np.ldexp(near, -power) + high_a * low_b + low_a * high_b + low_a * low_b
    return np.asarray(np.ldexp(rest, power))


def _of_function(operation: str, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Error:
    again = compute(operation, *operands)
    shift, radius = again - value, np.abs(again) * (UNIT_ROUNDOFF * roundings(operation))
    if operation in ("negate", "abs"):
        radius = np.zeros(len(value))
    elif operation == "sqrt":
        shift, radius = _finite(-_product_less(value, value, operands[0]) / (2 * value)), np.zeros(len(value))
    elif operation in ("^", "pow", "gamma", "factorial"):  # Whole numbers from whole numbers are exact.
        radius[(compute("rounding", [again, *operands]) == 0).all(axis=0)] = 0.0
    for at, error in enumerate(errors):
        if not (size := error.size).any():
            continue
        # Slopes over a step that floats resolve, on each side, since one may leave the domain.
        # Its length varies, so that it cannot match a period.
        step = np.maximum(size, (32 + np.arange(len(size)) % 32) * np.spacing(np.abs(operands[at])))
        up, down = (
            (compute(operation, *operands[:at], moved, *operands[at + 1 :]) - again) / (moved - operands[at])
            for moved in (operands[at] + step, operands[at] - step)
        )
        shift = shift + _finite(np.where(error.shift > 0, up, down) * error.shift)
        radius = radius + _finite(np.fmax(np.abs(up), np.abs(down)) * error.radius)
        # A slope is as coarse as the floats that it is taken from, and no use where the function bends.
        spacing, bend = np.spacing(np.abs(again)), np.abs(up - down) * step
        useless = (size > 0) & (bend > np.maximum(16 * spacing, np.abs(up + down) * step / 4))
        radius = radius + _finite(size / step * spacing) + _finite(np.where(useless, 1.0, size / step) * bend)
    return Error(shift, radius)


def _of_selection(term: Term, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Error:
    if term.operation == "where":
        condition, a, b = operands
        shift, radius = np.where(condition != 0, errors[1], errors[2])
        wrong = _truth_in_doubt(term, term.operands[0], condition, errors[0])
        return Error(shift, radius + _finite(wrong * np.abs(a - b)))
    # Each operand as a distance from the result, which keeps the errors' digits.
    low, high = (
        compute(
            term.operation,
            *(x - value + each.shift + side * each.radius for x, each in zip(operands, errors, strict=True)),
        )
        for side in (-1, 1)
    )
    return Error((low + high) / 2, (high - low) / 2)


def _of_remainder(term: Term, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Error:
    (a, b), times = operands, np.rint((operands[0] - value) / operands[1])
    product = _product_less(times, b, a)
    shift = errors[0].shift - times * errors[1].shift - _finite(product + value) * (np.abs(times) < 2.0**52)
    error = Error(shift, errors[0].radius + np.abs(times) * errors[1].radius)
    gap = np.where(np.abs(value) < np.abs(b) / 2, value, value - b)
    return Error(shift, error.radius + np.abs(b) * _in_doubt(term, gap, error, np.abs(b)))


def _of_step(term: Term, value: Array, operands: Sequence[Array], errors: Sequence[Error]) -> Array:
    x, error = operands[0], errors[0]
    if term.operation in COMPARISONS:
        other = errors[1]
        error = Error(error.shift - other.shift, error.radius + other.radius)
        size = np.where(
            (x == 0) & (errors[0].size == 0) | (operands[1] == 0) & (other.size == 0),
            0.0,
            np.abs(x) + np.abs(operands[1]),
        )
        doubt = _in_doubt(term, x - operands[1], error, size)
        # The bound that settles ties is the worst case, so it can join values that are known to differ.
        apart = np.abs(x - operands[1] + error.shift) > error.radius + 1e-9 * np.abs(error.shift)
        joined = (
            term.tolerant & apart & (compute(term.operation, x - operands[1] + error.shift, 0.0) != value)
        )
        return np.where(joined & (np.abs(x - operands[1]) > 1e-9 * size) & (size > 0), 1.0, doubt)
    if term.operation in WHOLE_PARTS:
        edge = np.floor(x) + 0.5 if term.operation == "round" else np.rint(x)
        return _in_doubt(term, x - edge, error, np.abs(edge)) * np.maximum(_finite(error.size), 1.0)
    doubts = (_truth_in_doubt(term, *each) for each in zip(term.operands, operands, errors, strict=True))
    if term.operation in ("and", "or"):  # One side matters only while the other leaves the result open.
        first, second = doubts
        open_a, open_b = ((each != 0) == (term.operation == "and") for each in operands)
        return np.asarray(np.minimum(first * np.maximum(open_b, second) + second * open_a, 1.0))
    return next(doubts)


def _truth_in_doubt(term: Term, operand: Term, x: Array, error: Error) -> Array:
    return error.radius if operand.operation in STEPS else _in_doubt(term, x, error, np.zeros(len(x)))


def _in_doubt(term: Term, gap: Array, error: Error, size: Array) -> Array:
    """The chance that each point is on the wrong side of a step, which it is `gap` from.

    Values that differ only by rounding are equal, so a tie is in no doubt, unless the error is not small
    beside their `size`. Few points are ever within an error of the step, so further ones count in part.
    """
    reach = error.size
    distances = np.where(reach > 0, np.abs(gap) / reach, np.inf)
    if term.tolerant:
        distances[(distances <= 2) & ((reach <= 1e-9 * size) | (size == 0))] = np.inf
    distances[np.isnan(distances)] = np.inf
    width = float(np.clip(np.sort(distances)[:NEAREST][-1], 1.0, OUT_OF_REACH))
    return np.where(distances <= width, 1 / width, 0.0)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)


def _quoted(term: Term) -> str:
    text, half = term.written or term.operation, LONGEST_QUOTE // 2
    return f"'{text if len(text) <= LONGEST_QUOTE else f'{text[:half]} … {text[-half:]}'}'"
