"""Follows units through a tree, and gives the same tree in plain numbers with the conversions put in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mcstudio.formula.dimensions import temperatures
from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.language.formulas import read_lookups
from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.operations import COMPARISONS, CONSTANTS, DERIVED, PRIMITIVES, compute
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.tokens import error_at
from mcstudio.formula.units.reading import SYNTAX_ADVICE, parse_unit
from mcstudio.formula.units.unit import Unit

_ROOTS = {"sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}
_KEEP_UNIT = ("min", "max", "hypot", "clip", "mod", "abs")
_LOSE_UNIT = (*COMPARISONS, "atan2", "arctan2", "sign")
_WHOLE = ("floor", "ceil", "round")


def checked(text: str, root: Node, known: Mapping[str, Quantity]) -> Quantity:
    """`root` was parsed from `text`. Its unit may still need tidying."""
    found: dict[Node, Quantity] = {}
    for node in root.walk():
        words = " ".join(text[slice(*node.span)].split()) or node.text
        words = words if len(words) <= 60 else f"{words[:30]}…{words[-25:]}"
        try:
            if node.kind == "list":
                continue
            if node.kind == "name":
                found[node] = _name(node, known)
            elif node.kind == "number":
                found[node] = _number(node, words)
            elif node.text == "interp":
                found[node] = _lookup(text, node, words, found)
            else:
                found[node] = _operation(node, words, [found[each] for each in node.operands])
            if node is root:
                _settled(found[node])
        except UnitError as error:
            raise error_at(text, node.position, str(error)) from None
    return found[root]


def converted(each: Quantity, unit: Unit) -> Quantity:
    """In a unit that is asked for."""
    is_level = unit.only and unit.has("logarithmic") and not each.unit
    if each.fits_any or (is_level and any(node.text == "log10" for node in each.node.walk())):
        return replace(each, unit=unit)
    if each.unit.dimension != unit.dimension or (each.unit.is_ratio and unit.angle and not each.is_product):
        wanted = f"cannot be given in {unit}" if unit else "a plain number is needed"
        raise UnitError(f"{each.described}, {'and' if unit else 'but'} {wanted}.{_advice(each.unit, unit)}")
    return temperatures.on_scale(each.tidied(), unit) if temperatures.is_degrees(unit) else each.to(unit)


def _advice(a: Unit, b: Unit) -> str:
    if a.has("logarithmic") or b.has("logarithmic"):
        return (
            " Logarithmic units are never converted. Write that out, as in 10^(L/(10 dB)) or 10 dB*log10(r)."
        )
    if a.has("money") and b.has("money") and a.only and b.only:
        return f" Currencies are never converted. Multiply by a rate in {a}/{b} or {b}/{a}."
    return ""


def _name(node: Node, known: Mapping[str, Quantity]) -> Quantity:
    if node.text in known:
        return replace(known[node.text], node=node, words=node.text)
    if node.text not in CONSTANTS:
        raise UnitError(f"A number is needed here, so '{node.text}' cannot be used. {SYNTAX_ADVICE}")
    value = CONSTANTS[node.text]
    return Quantity(node, node.text, Unit(), value, True, coefficient=value, has_pi=value == math.pi)


def _number(node: Node, words: str) -> Quantity:
    unit, value = parse_unit(node.unit), float(node.text)
    weights = temperatures.TEMPERATURE if unit.zero else frozenset()
    coefficient = 1.0 if unit else value
    return Quantity(
        replace(node, unit=""), words, unit, value, True, coefficient=coefficient, weights=weights
    )


def _settled(each: Quantity) -> Quantity:
    if each.doubt:
        raise temperatures.ambiguous(each.doubt[0])
    return each


def _applied(node: Node, words: str, operands: Sequence[Quantity], unit: Unit) -> Quantity:
    values, typical = [each.typical for each in operands], math.nan
    if node.text in PRIMITIVES or node.text in (*DERIVED, "interp"):
        with np.errstate(all="ignore"):
            typical = float(
                compute(node.text, *values[: 2 if node.text in ("min", "max", "hypot") else None])
            )
    node = replace(node, operands=tuple(each.node for each in operands))
    return Quantity(node, words, unit, typical, all(each.is_fixed for each in operands))


def _operation(node: Node, words: str, operands: list[Quantity]) -> Quantity:
    name, first = node.text, operands[0]
    if name in ("*", "/"):
        return _product(node, words, *operands)
    if name in ("^", "pow", *_ROOTS):
        return _power(node, words, *operands)
    if name == "negate":
        weights = first.weights if first.is_number else frozenset(-each for each in first.weights)
        result = _applied(node, words, operands, first.unit)
        return replace(first, node=result.node, words=words, typical=result.typical, weights=weights)
    operands = [_settled(each) for each in operands]
    if name in ("+", "-"):
        return _sum(node, words, *operands)
    if name in (*_KEEP_UNIT, *_LOSE_UNIT, "where"):
        skipped = int(name == "where")
        alike = _alike(operands[skipped:], name in COMPARISONS)
        result = _applied(node, words, [*operands[:skipped], *alike], Unit())
        if name in COMPARISONS and not alike[0].is_product:
            return replace(result, node=replace(result.node, unit=str(alike[0].unit)))
        return result if name in _LOSE_UNIT else _one_of(result, alike)
    if name == "kelvin":
        if not temperatures.is_degrees(first.unit):
            raise UnitError(f"kelvin needs a temperature, but {first.described}.")
        if first.weights & temperatures.EITHER == temperatures.DIFFERENCE:
            raise UnitError(f"'{first.words}' is a difference. Put kelvin round the temperature alone.")
        if first.open_term and temperatures.is_open(first):
            raise temperatures.ambiguous(first)
        return replace(temperatures.as_temperature(first.tidied(), Unit.of("K")), words=words)
    if name in ("and", "or", "not"):
        return _applied(node, words, operands, Unit())
    if name in _WHOLE and (unit := first.tidied().unit):
        if unit.only and unit.only.kind == "counted":
            return _applied(node, words, [first.tidied()], unit)
        raise UnitError(f"{first.described}, so {name} needs a step, as in {name}(x/(1 {unit})) * 1 {unit}.")
    if name == "radians" and first.unit.angle:
        return _applied(node, words, [converted(first, Unit.of("deg"))], Unit.of("rad"))
    result = _applied(node, words, [_plain(each, name) for each in operands], Unit())
    return replace(result, unit=Unit.of("deg"), lends_unit=True) if name == "degrees" else result


def _plain(each: Quantity, user: str) -> Quantity:
    if _settled(each).unit.dimension:
        advice = _advice(each.unit, Unit()) or " Divide it by a value in that unit."
        raise UnitError(f"{each.described}, but {user} needs a plain number.{advice}")
    return each.to(Unit())


def _one_of(result: Quantity, choices: Sequence[Quantity]) -> Quantity:
    weights = frozenset().union(*(each.weights for each in choices))
    first, result = choices[0], replace(result, open_term=max(each.open_term for each in choices))
    return replace(
        result, unit=first.unit, is_product=first.is_product, lends_unit=first.lends_unit, weights=weights
    )


def _leader(operands: Sequence[Quantity], is_compared: bool = False) -> Quantity:
    """The one whose unit they all take, if they can."""
    fitting = [each for each in operands if not each.fits_any] or operands[:1]
    first = fitting[0]
    for other in fitting[1:]:
        bare, rest = (first, other) if first.is_number and not first.unit else (other, first)
        unit = rest.tidied().unit if bare.is_number and not bare.unit else Unit()
        # Beside degrees, 30 is unlikely to mean radians; nor need 0.5 mean 50%, or 100 mean 10,000%.
        size = unit.size_in(Unit())
        is_unclear = (
            size != 1
            if unit.angle
            else unit.is_ratio and (is_compared or math.isclose(bare.typical * size, 1))
        )
        if first.unit.dimension != other.unit.dimension or is_unclear:
            advice = f" Give the number a unit, as in {bare.words} {unit}." if unit else ""
            raise UnitError(
                f"The units do not match: {first.described}, but {other.described}."
                f"{advice or _advice(first.unit, other.unit)}"
            )
    if first.unit.is_ratio:  # 5 % + 1 is 1.05.
        first = next((each for each in fitting if not each.unit), first)
    elif not first.unit:
        first = next((each for each in fitting if each.unit.angle), first)
    return first


def _alike(operands: Sequence[Quantity], is_compared: bool = False) -> list[Quantity]:
    if lender := next((each for each in operands if each.lends_unit), None):
        operands = [
            each if each.unit else replace(each, unit=lender.unit, lends_unit=True) for each in operands
        ]
    leader = _leader(operands, is_compared)
    is_same = all(each.unit == leader.unit for each in operands) and not temperatures.is_degrees(leader.unit)
    first = leader if is_same else leader.tidied()

    def like_first(each: Quantity) -> Quantity:
        if each is leader:
            return first
        if each.fits_any:
            return replace(each, unit=first.unit)
        return (
            temperatures.alike(first, each.tidied())
            if temperatures.is_degrees(first.unit)
            else each.to(first.unit)
        )

    return [like_first(each) for each in operands]


def _sum(node: Node, words: str, a: Quantity, b: Quantity) -> Quantity:
    if temperatures.is_degrees(a.unit) and temperatures.is_degrees(b.unit):
        a, b = (replace(each.tidied(), is_product=each.is_product) for each in (a, b))
        a, b, sign = temperatures.as_term(a, b), temperatures.as_term(b, a), 1 if node.text == "+" else -1
        term = temperatures.open_term(a, b, sign)
        a, b, weights = temperatures.for_sum(a, b, sign)
        term *= weights >= temperatures.EITHER
        return replace(_applied(node, words, (a, b), a.unit), weights=weights, open_term=term)
    # A gain moves a level such as dBm, and two levels differ by a gain.
    left, right = (str(each.unit) if each.unit.only else "" for each in (a, b))
    if left.startswith("dB") and right.startswith("dB") and (left, right) != ("dB", "dB"):
        if right == "dB" or (left, node.text) == ("dB", "+"):
            return _applied(node, words, (a, b), a.unit if right == "dB" else b.unit)
        if (left, node.text) == (right, "-"):
            return _applied(node, words, (a, b), Unit.of("dB"))
        raise UnitError(f"{a.described} and {b.described}, but only a gain in dB can be added to a level.")
    terms = _alike((a, b))
    return _one_of(_applied(node, words, terms, Unit()), terms)


def _product(node: Node, words: str, a: Quantity, b: Quantity) -> Quantity:
    power = 1 if node.text == "*" else -1
    scaled, by = (b, a) if power == 1 and not a.unit.dimension and b.unit else (a, b)
    is_multiple = not by.unit or (bool(scaled.unit.dimension) and not by.unit.dimension and not by.unit.angle)
    if not is_multiple:
        a, b = temperatures.as_factor(a), temperatures.as_factor(b)
    with np.errstate(all="ignore"):
        coefficient = float(a.coefficient * np.float64(b.coefficient) ** power)
        times = float(np.float64(by.typical * by.unit.size_in(Unit())) ** power)
    result = replace(
        _applied(node, words, (a, b), a.unit * b.unit**power),
        coefficient=coefficient,
        has_pi=a.has_pi or b.has_pi,
        has_force=any((x.is_product and x.has_force) or x.unit.is_force_or_acceleration for x in (a, b)),
        open_term=scaled.open_term * is_multiple,
    )
    if not is_multiple:
        return replace(result, is_product=True, doubt=temperatures.doubt_of(result.unit, (a, 1), (b, power)))
    weights = frozenset(round(each * times, 9) if each else 0.0 for each in scaled.weights)
    result = replace(
        result, weights=weights, doubt=scaled.doubt, is_product=scaled.is_product or bool(by.unit)
    )
    return result.to(scaled.unit) if by.unit and scaled.unit.zero else result


def _power(node: Node, words: str, base: Quantity, *given: Quantity) -> Quantity:
    exponents = [_plain(each, "an exponent") for each in given]
    if not base.unit.dimension:
        is_kept = base.unit and all(each.is_fixed and each.typical in (0.5, 2) for each in exponents)
        if not is_kept:
            return _applied(node, words, [_settled(base).to(Unit()), *exponents], Unit())
    if exponents:
        value = exponents[0].typical
        power = Fraction(value).limit_denominator(1000) if abs(value) < 100 else Fraction(0)
        if not (exponents[0].is_fixed and math.isclose(power, value, rel_tol=1e-12)):
            raise UnitError(
                f"{base.described}, so its power must be a fixed, simple number, such as 2 or 1/3. "
                "For any other, first divide it by a value in that unit."
            )
    else:
        power = _ROOTS[node.text]
    base = temperatures.as_factor(base)
    result = _applied(node, words, [base, *exponents], base.unit**power)
    return replace(result, is_product=True, doubt=temperatures.doubt_of(result.unit, (base, float(power))))


def _lookup(text: str, node: Node, words: str, found: Mapping[Node, Quantity]) -> Quantity:
    at, *lists = node.operands
    if not lists:
        if found[at].unit.dimension:
            example = f"interp(x, [1, 2] {found[at].tidied().unit}, [5, 7])"
            raise UnitError(f"{found[at].described}, so the table needs a unit too, as in {example}.")
        return _applied(node, words, [_plain(found[at], "interp")], Unit())
    xs, ys = ([_settled(found[each]) for each in listed.operands] for listed in lists)
    x, *xs = _alike([_settled(found[at]), *xs], is_compared=True)
    ys = _alike(ys)
    tables = (
        replace(listed, operands=tuple(each.node for each in column))
        for listed, column in zip(lists, (xs, ys), strict=True)
    )
    typical = float(np.interp(x.typical, [each.typical for each in xs], [each.typical for each in ys]))
    call = read_lookups(text, replace(node, operands=(x.node, *tables)))
    for each in call.walk():
        if isinstance(each.text, Lookup) and each.position == node.position:
            each.text.unit = str(x.unit)
    return _one_of(Quantity(call, words, Unit(), typical), ys)
