"""Spells out `sum(inputs)` and `sum(first : last)` as sums of the inputs that they stand for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mcstudio.core.errors import InputError, suggestion
from mcstudio.formula import DependentDistribution, Formulas, Node, error_at, written_name
from mcstudio.formula.units.reading import parse_unit
from mcstudio.toolkit.input_fields import InputSource
from mcstudio.toolkit.input_table import InputTable, listed
from mcstudio.toolkit.inputs import unit_of


def with_sums(formulas: Formulas, sources: Mapping[str, InputSource]) -> tuple[Formulas, list[str]]:
    """The formulas without such sums; and notes on how the inputs were read, summed or left unused."""
    stated = (getattr(source, "distribution", source) for source in sources.values())
    in_arguments = {
        name for each in stated if isinstance(each, DependentDistribution) for name in each.variables
    }
    formulas, notes = _spelled_out(formulas, sources, in_arguments)
    used = {*formulas.variables, *formulas.constants, *in_arguments}
    if unused := [name for name in sources if name not in used]:
        notes.append(f"No formula uses {', '.join(unused)}.")
    return formulas, [*(sources.notes if isinstance(sources, InputTable) else ()), *notes]


def _spelled_out(
    formulas: Formulas, sources: Mapping[str, InputSource], in_arguments: Collection[str]
) -> tuple[Formulas, list[str]]:
    sums = {node: None for root in formulas.roots.values() for node in root.walk() if node.kind == "sum"}
    if not sums:
        return formulas, []
    names = list(sources)
    weights = {
        name: weight for name, each in sources.items() if (weight := getattr(each, "sensitivity", None))
    }
    try:
        apart, elsewhere, factors = _roles(formulas, names)
        # An argument of another input could be a mere rate, or an item that a fee is a share of.
        # So could an input that another line multiplies or divides.
        unsure = {*in_arguments, *factors} - apart
        doubtful = [name for name in names if name in unsure]
        terms = {
            node: _run(formulas.text, node, names)
            if node.items
            else [each for each in names if each not in apart]
            for node in sums
        }
        for node, own in terms.items():
            if doubtful and not node.items:
                raise _doubt(formulas.text, node, names, doubtful)
            if not own:
                raise error_at(formulas.text, node.position, "There are no other inputs to add up.")
        _refuse_percentages(
            formulas, terms, {name: unit_of(each) for name, each in sources.items() if name not in weights}
        )
    except InputError as error:
        raise error.within("formulas") from None
    notes, roots = [], {}
    for node, own in terms.items():
        count = "all" if len(own) == len(names) > 2 else f"{len(own):,} of the"
        note = f"{node.text} adds up {count} {len(names):,} inputs"
        note += f": {listed(own)}." if len(own) < 4 else f", from {own[0]} to {own[-1]}."
        if not node.items and (out := [each for each in names if each in apart]):
            note += f" It leaves out what has another part in the result: {listed(out)}."
        if not node.items and (both := [each for each in own if each in elsewhere]):
            note += f" It includes some that other lines use too: {listed(both)}."
        if weighted := [each for each in own if each in weights]:
            note += f" It multiplies these by their sensitivity coefficients: {listed(weighted)}."
        notes.append(note)
    for line, root in formulas.roots.items():
        copies: dict[Node, Node] = {}
        for node in root.walk():
            copy = replace(node, operands=tuple(copies[each] for each in node.operands))
            copies[node] = _added(terms[node], weights, node) if node in terms else copy
        roots[line] = copies[root]
    variables = dict.fromkeys((*formulas.variables, *(name for own in terms.values() for name in own)))
    return replace(formulas, roots=roots, variables=tuple(variables)), list(dict.fromkeys(notes))


def _added(names: Sequence[str], weights: Mapping[str, str], at: Node) -> Node:
    if len(names) == 1:
        term = Node("name", names[0], at.position, span=at.span)
        if names[0] not in weights:
            return term
        size, _, unit = weights[names[0]].partition(" ")
        weight = Node("number", size, at.position, span=at.span, unit=unit.strip())
        return Node("operator", "*", at.position, (weight, term), span=at.span)
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    return Node(
        "operator", "+", at.position, tuple(_added(half, weights, at) for half in halves), span=at.span
    )


def _refuse_percentages(
    formulas: Formulas, terms: Mapping[Node, Sequence[str]], units: Mapping[str, str]
) -> None:
    """Added to amounts, 10% would be 0.1, which nobody means."""
    kinds: dict[Node, str] = {}
    for root in formulas.roots.values():
        for node in root.walk():
            own, kind = {kinds[each] for each in node.operands}, ""
            if node in terms:
                shares = [name for name in terms[node] if units.get(name) == "%"]
                # Parts per million and the like can be added to percentages.
                has_amounts = any(
                    name in units and not (units[name] and parse_unit(units[name]).is_ratio)
                    for name in terms[node]
                )
                if shares and has_amounts:
                    advice = f"write sum(inputs) * (1 + {written_name(shares[0])})"
                    message = f"{shares[0]} is a percentage among amounts. If it is a markup, {advice}."
                    raise error_at(formulas.text, node.position, message)
                kind = "amount" if has_amounts else ""
            elif node.kind == "name" and node.text in formulas.roots:
                kind = kinds[formulas.roots[node.text]]
            elif node.kind in ("name", "number"):
                kind = "share" if (node.unit or units.get(node.text)) in ("%", "percent") else ""
            elif node.text in ("+", "-") and own == {"amount", "share"}:
                message = f"A percentage cannot be added to amounts. Write sum(inputs) * (1 {node.text} 10%)."
                raise error_at(formulas.text, node.position, message)
            elif node.text in ("+", "-", "*"):
                kind = "amount" if "amount" in own else "share" if own == {"share"} else ""
            kinds[node] = kind


def _run(text: str, node: Node, names: Sequence[str]) -> Sequence[str]:
    for end in node.items:
        if end.text not in names:
            raise error_at(text, end.position, f"'{end.text}' is not an input. {suggestion(end.text, names)}")
    first, last = sorted(names.index(end.text) for end in node.items)
    return names[first : last + 1]


def _roles(formulas: Formulas, names: Sequence[str]) -> tuple[set[str], set[str], set[str]]:
    """The inputs that formulas combine with `sum(inputs)`, those that they name anywhere, and the factors."""
    whole, inputs = "", set(names)
    uses: dict[Node, frozenset[str]] = {}
    apart: set[str] = set()
    factors: set[str] = set()
    for root in formulas.roots.values():
        for node in root.walk():
            if node.kind == "name" and node.text in formulas.roots:
                uses[node] = uses[formulas.roots[node.text]]
            elif node.kind == "name":
                uses[node] = frozenset({node.text} & inputs)
            elif node.kind == "sum":
                uses[node] = frozenset(() if node.items else [whole])
            else:
                uses[node] = frozenset().union(*(uses[each] for each in node.operands))
                _refuse_doubt(formulas.text, node, uses, names)
                if node.kind == "operator" and node.text in ("*", "/", "^", "**"):
                    factors |= uses[node]
        apart |= uses[root] if whole in uses[root] else set()
    return apart, {name for root in formulas.roots.values() for name in uses[root]}, factors


def _refuse_doubt(text: str, node: Node, uses: Mapping[Node, frozenset[str]], names: Sequence[str]) -> None:
    """In total - x, x / total and total + 0.1*x, x could as well be one of the items as something else."""
    if node.kind != "operator" or node.text not in ("-", "/", "+"):
        return
    for total, other in [node.operands] * (node.text != "/") + [node.operands[::-1]] * (node.text != "-"):
        # An input that is only added counts once either way.
        is_added = node.text == "+" and all(each.text in ("+", *names) for each in other.walk())
        if "" in uses[total] and "" not in uses[other] and not is_added:
            doubtful = [name for name in names if name in uses[other] - uses[total]]
            if doubtful:
                raise _doubt(text, node, names, doubtful)


def _doubt(text: str, node: Node, names: Sequence[str], doubtful: Sequence[str]) -> InputError:
    rest = [name for name in names if name not in doubtful] or names
    runs = (f"sum({written_name(each[0])} : {written_name(each[-1])})" for each in (names, rest))
    message = f"It is not clear whether sum(inputs) should include {doubtful[0]}. Name the rows to add up"
    return error_at(text, node.position, f"{message}, as in {' or '.join(dict.fromkeys(runs))}.")
