"""How each operation passes on its operands' rounding errors, and adds its own, to first order."""

import functools
from collections.abc import Sequence
from typing import Any

from mcstudio.formula.language.operations import LOGICAL, Apply
from mcstudio.formula.language.special import ALIASES, COUNT_QUANTILES, SPECIAL

WHOLE_PARTS = ("floor", "ceil", "round")
#: The operations whose result is a whole number that moves in steps, and so is exact.
STEPS = (*LOGICAL, *WHOLE_PARTS, "sign", *COUNT_QUANTILES)
#: The operations whose result is one of their operands.
SELECTIONS = ("where", "min", "max", "clip")
#: A slope is taken over this many errors, so that the step is several floats long.
STRIDE = 16.0
_ROUNDINGS = {"sqrt": 1.0, "degrees": 2.0, "radians": 2.0, "gamma": 16.0, "factorial": 16.0}
_ROUNDINGS |= dict.fromkeys((*SPECIAL, *ALIASES, "comb", "zeta"), 32.0)


def roundings(function: str) -> float:
    """How many roundings its own error is worth."""
    return _ROUNDINGS.get(function, 4.0)


def running_error(
    do: Apply, operation: str, value: Any, operands: Sequence[Any], errors: Sequence[Any]
) -> Any:
    """A bound on the error of `value`, from the `errors` of the operands that gave it."""
    if operation in STEPS:
        return 0.0
    if operation in ("negate", "abs") or (all(map(_is_zero, errors)) and operation in SELECTIONS):
        return errors[0]
    if operation == "where":
        return do("where", operands[0], *errors[1:])
    if operation in SELECTIONS:
        chosen = errors[0]
        for operand, error in zip(operands[1:], errors[1:], strict=True):
            chosen = do("where", do("==", value, operand), error, chosen)
        return chosen
    passed = [
        _passed_on(do, operation, value, operands, at, error)
        for at, error in enumerate(errors)
        if not _is_zero(error)
    ]
    own = do("rounding", value)
    if operation in ("^", "pow") and not isinstance(value, float):
        # It is multiplied out, or else the exponential of a product.
        logarithm = do("min", do("abs", do("log", do("abs", value))), 24.0)
        own = do(
            "*", own, do("+", do("min", do("abs", operands[1]), 32.0), do("+", do("*", logarithm, 2.0), 2.0))
        )
    elif operation not in ("+", "-", "*", "/", "mod"):
        own = do("*", own, roundings(operation))
    return functools.reduce(functools.partial(do, "+"), passed, own)


def _passed_on(do: Apply, operation: str, value: Any, operands: Sequence[Any], at: int, error: Any) -> Any:
    """How far the result moves when the operand `at` moves by `error`."""
    match operation, at:
        case ("+" | "-", _) | ("mod", 0):
            return error
        case "*", _:
            return do("*", error, do("abs", operands[1 - at]))
        case "/", _:
            return do("abs", do("/", do("*", error, value) if at else error, operands[1]))
        case "mod", _:
            return do("*", error, do("abs", do("floor", do("/", *operands))))
    moved = [*operands[:at], do("+", operands[at], do("*", error, STRIDE)), *operands[at + 1 :]]
    return do("*", do("abs", do("-", do(operation, *moved), value)), 1 / STRIDE)


def _is_zero(error: Any) -> bool:
    return isinstance(error, float) and error == 0
