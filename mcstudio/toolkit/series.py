"""Keeps the digits of a difference that cancels beside a divisor of 0, as in (x - sin(x))/x^3.

A part that depends on the variables only through some u, and loses its digits as u nears a centre, is
replaced there by a power of the distance times a polynomial, which is fitted to precise values.
"""

import functools
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Formulas, Node
from mcstudio.formula.language.operations import CONSTANTS, UNIT_ROUNDOFF, compute
from mcstudio.formula.language.running_error import SELECTIONS, STEPS
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.precise import Precise, SeriesRadius, is_series
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.trees import build, number, program_of
from mcstudio.toolkit.unseen.scores import REACH

#: The polynomial's degree, and the roundings by which a formula may be off without one.
DEGREE, ROUNDINGS = 11, 256
#: A cancellation is sought within so many nested operations.
DEEPEST = 12
#: Distances from a centre. They are not round, since round numbers often cancel exactly.
_DISTANCES = 1.37 * 2.0 ** np.arange(-200, 200)
_NOT_SMOOTH = frozenset((*STEPS, *SELECTIONS, "abs", "mod", "interp"))
_U = Node("name", "#", 0)


@np.errstate(all="ignore")
def with_series(root: Node, names: Sequence[str], low: Array, high: Array) -> Node:
    """The same function, or `root` itself if it needs no series in this box."""
    if not any(_divisors(root)):
        return root
    fixed = {name: number(a) for name, a, b in zip(names, low.tolist(), high.tolist(), strict=True) if a == b}
    shared = _with_exponentials(_shared(root, fixed), names)
    values, cores = _constants_and_cores(shared, names)
    if not (divisors := [each for each in _divisors(shared) if each in cores]):
        return root
    places = _cancellations(cores, values, _centres(divisors, values))
    if not places:
        return root
    used = list(dict.fromkeys(core for each in places.values() for core, _ in each))
    ranges = np.hstack(FormulaRanges.of_trees(names, *used).over(low[:, None], high[:, None]))
    copies, changed = dict[Node, Node](), False
    for node in shared.walk():
        copies[node] = replace(node, operands=tuple(copies[each] for each in node.operands))
        for core, centre in places.get(node, ()):
            function = _with(copies[node], {copies[core]: _U})
            if any(_is_in(each, names) for each in function.walk()):
                # A series within the part has gone round this core, to one further in.
                function = _with(node, {core: _U})
            if mended := _mended(copies[node], function, copies[core], centre, ranges[used.index(core)]):
                copies[node], changed = mended, True
    return copies[shared] if changed else root


def lines_with_series(formulas: Formulas, inputs: Inputs) -> Formulas:
    """A cancellation may be spread over several lines, so it is sought with each line written out."""
    if not any(any(_divisors(root)) for root in formulas.roots.values()):
        return formulas
    lines: dict[str, Node] = {}
    for name, root in formulas.roots.items():
        lines[name] = _with(root, {each: lines[each.text] for each in root.walk() if _is_in(each, lines)})
    whole = build("max", *lines.values(), 0)  # Any tree that has them all as operands would do.
    low, high = np.transpose(
        [each.at_scores(np.array([-REACH, REACH], float)) for each in inputs.distributions]
    )
    if (mended := with_series(whole, inputs.names, low, high)) is whole:
        return formulas
    roots, earlier = dict(formulas.roots), dict[Node, Node]()
    for name, root in zip(lines, mended.operands, strict=False):
        if any(map(is_series, (short := _with(root, earlier)).walk())):
            roots[name] = short
        if root.operands:
            earlier.setdefault(root, Node("name", name, 0))
    return replace(formulas, roots=roots)


def _is_in(node: Node, names: Container[str]) -> bool:
    return node.kind == "name" and node.text in names


def _divisors(root: Node) -> Iterator[Node]:
    for node in root.walk():
        match node.text, node.operands:
            case "/", [_, divisor] if divisor.kind != "number":
                yield divisor
            case "^" | "pow", [base, exponent] if exponent.kind != "number":
                yield base


def _shared(root: Node, fixed: Mapping[str, Node]) -> Node:
    """With one node for all the parts that are written alike, and numbers for the `fixed` names."""
    nodes, alike = dict[Node, Node](), dict[tuple[str, tuple[Node, ...]], Node]()
    for node in root.walk():
        operands = tuple(nodes[each] for each in node.operands)
        if node.text in ("log", "ln", "sqrt") and operands:
            operands = (_number_first(operands[0]),)
        copy = fixed[node.text] if _is_in(node, fixed) else replace(node, operands=operands)
        nodes[node] = alike.setdefault((copy.text, operands), copy)
    return nodes[root]


def _with_exponentials(root: Node, names: Sequence[str]) -> Node:
    """1 - b^n as 1 - exp(n*log(b)) where b is positive, which makes it a function of one part."""
    copies, varying = dict[Node, Node](), set[Node]()
    for node in root.walk():
        if _is_in(node, names) or varying.intersection(node.operands):
            varying.add(node)
        copies[node] = copy = replace(node, operands=tuple(copies[each] for each in node.operands))
        if node.text not in ("+", "-") or len(powers := varying.intersection(node.operands)) != 1:
            continue
        (power,) = powers
        if power.text in ("^", "pow") and len(power.operands) == 2 and varying.issuperset(power.operands):
            base, exponent = copies[power].operands
            same = build("exp", build("*", exponent, build("log", _number_first(base))))
            is_positive = build("<", SeriesRadius("number", "0.0", 0), base)
            copies[node] = build("where", is_positive, _with(copy, {copies[power]: same}), copy)
    return copies[root]


def _number_first(root: Node) -> Node:
    """1 + a + b as 1 + (a + b), which makes it a function of one part."""
    terms, node = [], root
    while node.text in ("+", "-") and node.operands:
        terms.append(node.operands[1] if node.text == "+" else build("negate", node.operands[1]))
        node = node.operands[0]
    first, *rest = sorted([node, *terms[::-1]], key=lambda each: each.kind != "number")
    if first.kind != "number" or len(rest) < 2:
        return root
    return replace(root, text="+", operands=(first, functools.reduce(functools.partial(build, "+"), rest)))


def _constants_and_cores(root: Node, names: Sequence[str]) -> tuple[dict[Node, Any], dict[Node, list[Node]]]:
    """A varying node is a smooth function of each of its cores alone. They go from itself inwards."""
    values, cores = dict[Node, Any](), dict[Node, list[Node]]()
    for node in root.walk():
        if varying := [cores[each] for each in node.operands if each in cores]:
            common = [core for core in varying[0] if all(core in each for each in varying)]
            cores[node] = [node, *([] if node.text in _NOT_SMOOTH else common[:DEEPEST])]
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
    for node in Node("list", "", 0, tuple(divisors)).walk():
        if node.text in ("+", "-") and node not in values and node.operands:
            core, shift = sorted(node.operands, key=values.__contains__)
            if shift in values:
                centres.setdefault(core, []).append(shift if node.text == "-" else build("negate", shift))
                values[centres[core][-1]] = values[shift] * (1 if node.text == "-" else -1)
    return centres


def _cancellations(
    cores: dict[Node, list[Node]], constants: dict[Node, Any], centres: dict[Node, list[Node]]
) -> dict[Node, list[tuple[Node, Node]]]:
    """For each part, the cores and centres at which it may cancel, outermost first. This is only a screen."""
    found: dict[Node, list[tuple[Node, Node]]] = {}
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
            for at in np.flatnonzero(cancels):
                found.setdefault(node, []).append((core, places[at]))
    return found


def _with(root: Node, replacements: Mapping[Node, Node]) -> Node:
    copies = dict(replacements)
    for node in root.walk():
        if node not in copies:
            copies[node] = replace(node, operands=tuple(copies[each] for each in node.operands))
    return copies[root]


def _mended(part: Node, function: Node, core: Node, centre: Node, reach: Array) -> Node | None:
    """The part is the `function` of the core. `reach` is the least and greatest value of the core."""
    start = float(program_of([_U.text], centre).evaluate(np.zeros((1, 1)))[0, 0])
    radius = _spoilt_within(function, start)
    if not abs(np.clip(start, *reach) - start) < radius:
        return None
    for _ in range(8):
        if found := _fit(
            _with(function, {_U: build("+", centre, build("*", radius, _U))}), 1e-12 / max(radius, 1)
        ):
            power, coefficients = found
            distance = core if centre.text == "0.0" else build("-", core, centre)
            share, series = build("/", distance, radius), coefficients[-1]
            # Far beyond its radius, the polynomial would loosen the formula's bounds.
            within = build("clip", share, -1.0, one := SeriesRadius("number", "1.0", 0))
            for each in coefficients[-2::-1]:
                series = build("+", build("*", series, within), each)
            if power:
                series = build("*", series, share if power == 1 else build("^", share, power))
            near = build("<", build("^", share, 2), one)
            return build("where", near, series, part)
        radius /= 2
    return None


def _spoilt_within(function: Node, start: float) -> float:
    """The distance up to which the function loses far more digits than its argument has lost; or 0."""
    distances = _DISTANCES[abs(start) * 2.0**-36 < _DISTANCES]
    found = rounding(program_of([_U.text], function), start + distances[None])[0]
    allowed = ROUNDINGS * UNIT_ROUNDOFF * (1 + abs(start) / distances) * np.abs(found.values)
    # An error that was found exactly can be small by chance, so several in a row must be.
    sound = np.convolve((found.error.size <= allowed) & np.isfinite(allowed), np.ones(3), "valid") == 3
    if sound[:1].all() or not found.error.size.any():
        return 0.0
    shares = np.nan_to_num(found.error.size / np.abs(found.values), nan=np.inf)
    best = sound.argmax() if sound.any() else np.where(shares > 0, shares, np.inf).argmin()
    return float(distances[best] / 1.37)


def _fit(function: Node, nearest: float) -> tuple[int, list[Node]] | None:
    """A power and the coefficients of a polynomial, if their product is the function from -1 to 1."""
    precise = Precise()

    def at(share: float) -> Any:
        return precise.settled(function, {_U.text: share})

    ratio = float(abs(at(1e-5) / at(1e-6)))
    if not 0 < ratio < np.inf:
        return None
    # With twice as many points as coefficients, a fit shows its own error.
    power, shares = round(np.log10(ratio)), np.polynomial.chebyshev.chebpts1(2 * DEGREE + 2)
    rest = [at(each) / precise.context.mpf(repr(each)) ** power for each in shares.tolist()]
    # The constant is kept apart, so that the fit's own rounding is far below one of the whole.
    constant = (rest[DEGREE] + rest[DEGREE + 1]) / 2
    if not (constant and np.isfinite(changes := np.array([each - constant for each in rest], float)).all()):
        return None
    # Over a wide radius, the way that it falls towards infinity would pass for its series.
    if not abs(at(nearest) / precise.context.mpf(nearest) ** power / constant - 1) < 0.5:
        return None
    coefficients = np.polynomial.polynomial.polyfit(shares, changes, DEGREE)
    if not np.abs(
        np.polynomial.polynomial.polyval(shares, coefficients) - changes
    ).max() < UNIT_ROUNDOFF * abs(constant):
        return None
    first = Node("number", precise.context.nstr(constant + coefficients[0], 25), 0)
    return power, [first, *map(number, coefficients[1:].tolist())]
