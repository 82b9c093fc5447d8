"""Keeps the digits of a difference that cancels beside a divisor of 0, as in (x - sin(x))/x^3.

A part that depends on the variables only through some u, and loses its digits as u nears a centre, is
replaced there by a power of the distance times a polynomial, which is fitted to precise values.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.formula.language.operations import CONSTANTS, UNIT_ROUNDOFF, compute
from mcstudio.formula.language.running_error import SELECTIONS, STEPS
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.precise import Precise, SeriesRadius
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.trees import build, number, program_of

#: The polynomial's degree, and the roundings by which it or the formula may be off.
DEGREE, ROUNDINGS = 11, 256
#: Distances from a centre. They are not round, since round numbers often cancel exactly.
_DISTANCES = 1.37 * 2.0 ** np.arange(-200, 200)
_NOT_SMOOTH = frozenset((*STEPS, *SELECTIONS, "abs", "mod"))
_U = Node("name", "#", 0)


@np.errstate(all="ignore")
def with_series(root: Node, names: Sequence[str], low: Array, high: Array) -> Node:
    """The same function, or `root` itself if it needs no series in this box."""
    if not any(_divisors(root)):
        return root
    shared = _shared(root)
    values, cores = _constants_and_cores(shared, names)
    divisors = [each for each in _divisors(shared) if each in cores]
    places = list(_cancellations(cores, values, _centres(divisors, values)))
    if not (places and divisors):
        return root
    least, most = FormulaRanges.of_trees(names, *divisors).over(low[:, None], high[:, None])
    if ((least > 0) | (most < 0)).all():
        return root
    copies, changed = dict[Node, Node](), False
    for node in shared.walk():
        copies[node] = replace(node, operands=tuple(copies[each] for each in node.operands))
        for core, centre in (place for part, *place in places if part is node):
            if mended := _mended(copies[node], copies[core], centre):
                copies[node], changed = mended, True
    return copies[shared] if changed else root


def _divisors(root: Node) -> Iterator[Node]:
    for node in root.walk():
        match node.text, node.operands:
            case "/", [_, divisor] if divisor.kind != "number":
                yield divisor
            case "^" | "pow", [base, exponent] if exponent.kind != "number":
                yield base


def _shared(root: Node) -> Node:
    """With one node for all the parts that are written alike."""
    nodes, alike = dict[Node, Node](), dict[tuple[str, tuple[Node, ...]], Node]()
    for node in root.walk():
        operands = tuple(nodes[each] for each in node.operands)
        nodes[node] = alike.setdefault((node.text, operands), replace(node, operands=operands))
    return nodes[root]


def _constants_and_cores(root: Node, names: Sequence[str]) -> tuple[dict[Node, Any], dict[Node, list[Node]]]:
    """A varying node is a smooth function of each of its cores alone. They go from itself inwards."""
    values, cores = dict[Node, Any](), dict[Node, list[Node]]()
    for node in root.walk():
        if varying := [cores[each] for each in node.operands if each in cores]:
            common = [core for core in varying[0] if all(core in each for each in varying)]
            cores[node] = [node, *([] if node.text in _NOT_SMOOTH else common)]
        elif node.operands:
            values[node] = _apply(node, values)
        elif node.text in names:
            cores[node] = [node]
        else:
            values[node] = CONSTANTS[node.text] if node.kind == "name" else float(node.text)
    return values, cores


def _apply(node: Node, values: dict[Node, Any]) -> Any:
    operands = [values[each] for each in node.operands]
    if node.text in ("min", "max", "hypot"):
        return functools.reduce(functools.partial(compute, node.text), operands)
    return compute(node.text, *operands)


def _centres(divisors: list[Node], values: dict[Node, Any]) -> dict[Node, list[Node]]:
    """Those that the divisors name, as 1/(x - 3)^2 names 3 for x."""
    centres: dict[Node, list[Node]] = {}
    for node in build("+", *divisors).walk():
        if node.text in ("+", "-") and node not in values and len(node.operands) == 2:
            core, shift = sorted(node.operands, key=values.__contains__)
            if shift in values:
                centres.setdefault(core, []).append(shift if node.text == "-" else build("negate", shift))
                values[centres[core][-1]] = values[shift] * (1 if node.text == "-" else -1)
    return centres


def _cancellations(
    cores: dict[Node, list[Node]], constants: dict[Node, Any], centres: dict[Node, list[Node]]
) -> Iterator[tuple[Node, Node, Node]]:
    """Each part that may cancel where a core is at a centre; outer cores first. This is quick and generous."""
    zero, known = number(0.0), dict[Node, dict[Node, Any]]()
    for node, (_, *inner) in cores.items():
        for core in inner:
            places = [zero, *centres.get(core, ())]
            values = known.setdefault(core, {core: np.array([constants.get(each, 0.0) for each in places])})
            values |= {each: constants[each] for each in node.operands if each in constants}
            values[node] = _apply(node, values)
            # One operation on exact numbers loses nothing.
            if node.text in ("*", "/", "^", "negate") or all(
                each is core or each in constants for each in node.operands
            ):
                continue
            first = np.abs(values[node.operands[0]])
            cancels = ~(np.abs(values[node]) > ROUNDINGS * UNIT_ROUNDOFF * first)
            cancels &= (first > 0) | (node.text in ("+", "-"))
            yield from ((node, core, places[at]) for at in np.flatnonzero(cancels))


def _with(root: Node, old: Node, new: Node) -> Node:
    copies = {old: new}
    for node in root.walk():
        if node not in copies:
            copies[node] = replace(node, operands=tuple(copies[each] for each in node.operands))
    return copies[root]


def _mended(part: Node, core: Node, centre: Node) -> Node | None:
    if not (radius := _spoilt_within(_with(part, core, _U), centre)):
        return None
    for _ in range(8):
        if found := _fit(_with(part, core, build("+", centre, build("*", radius, _U)))):
            power, coefficients = found
            distance = core if centre.text == "0.0" else build("-", core, centre)
            share, series = build("/", distance, radius), number(coefficients[-1])
            for each in coefficients[-2::-1]:
                series = build("+", build("*", series, share), each)
            if power:
                series = build("*", series, share if power == 1 else build("^", share, power))
            near = build("<", build("abs", distance), SeriesRadius("number", repr(radius), 0))
            return build("where", near, series, part)
        radius /= 2
    return None


def _spoilt_within(function: Node, centre: Node) -> float:
    """The distance up to which the function loses far more digits than its argument has lost; or 0."""
    start = float(program_of([_U.text], centre).evaluate(np.zeros((1, 1)))[0, 0])
    distances = _DISTANCES[_DISTANCES > abs(start) * 2.0**-36]
    found = rounding(program_of([_U.text], function), start + distances[None])[0]
    allowed = ROUNDINGS * UNIT_ROUNDOFF * (1 + abs(start) / distances) * np.abs(found.values)
    # An error that was found exactly can be small by chance, so several in a row must be.
    sound = np.convolve((found.error.size <= allowed) & np.isfinite(allowed), np.ones(3), "valid") == 3
    if sound[:1].all() or not found.error.size.any():
        return 0.0
    shares = np.nan_to_num(found.error.size / np.abs(found.values), nan=np.inf)
    best = sound.argmax() if sound.any() else np.where(shares > 0, shares, np.inf).argmin()
    return float(distances[best] / 1.37)


def _fit(function: Node) -> tuple[int, list[float]] | None:
    """A power and the coefficients of a polynomial, if their product is the function from -1 to 1."""
    precise = Precise()

    def at(share: float) -> Any:
        return precise.settled(function, {_U.text: share})

    ratio = float(abs(at(1e-5) / at(1e-6)))
    if not 0 < ratio < np.inf:
        return None
    # With twice as many points as coefficients, a fit shows its own error.
    power, shares = round(np.log10(ratio)), np.polynomial.chebyshev.chebpts1(2 * DEGREE + 2)
    rest = np.array([at(each) for each in shares.tolist()], float) / shares**power
    if not np.isfinite(rest).all():
        return None
    coefficients = np.polynomial.polynomial.polyfit(shares, rest, DEGREE)
    errors = np.polynomial.polynomial.polyval(shares, coefficients) / rest - 1
    return (power, coefficients.tolist()) if np.abs(errors).max() < ROUNDINGS * UNIT_ROUNDOFF else None
