"""The unit of an input whose arguments vary, and those arguments as plain numbers in it."""

from collections.abc import Mapping
from dataclasses import replace

from mcstudio.formula import DependentDistribution, Node
from mcstudio.formula.dimensions.arguments import all_in, role, terms_of
from mcstudio.formula.dimensions.quantity import Quantity


def with_varying_arguments(
    given: DependentDistribution, line: Node, known: Mapping[str, Quantity]
) -> Quantity:
    """`line` lists the input and then its arguments, and so does the result's node."""
    own, *trees = line.operands
    found = [
        (argument.name, terms_of(given.text, argument.name, tree, known))
        for argument, tree in zip(given.arguments, trees, strict=True)
    ]
    if given.family == "poisson" and getattr(found[0][1][0].tidied().unit.only, "kind", "") != "counted":
        found = [("count", found[0][1])]  # A rate must first be multiplied by a time.
    unit, plain = all_in(given.text, found, known[own.text].unit or None)
    places = [each for (name, _), each in zip(found, plain, strict=True) if role(name) == "place"]
    return Quantity(
        replace(line, operands=(own, *(each.node for each in plain))),
        own.text,
        unit,
        sum(each.typical for each in places) / len(places) if places else float("nan"),
        weights=frozenset().union(*(each.weights for each in places)),
    )
