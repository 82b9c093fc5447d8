"""The unit of an input whose arguments vary, and those arguments as plain numbers in it."""

from collections.abc import Mapping
from dataclasses import replace

from mcstudio.formula import DependentDistribution, Node, error_at
from mcstudio.formula.dimensions.arguments import argument_in, first_unit, role
from mcstudio.formula.dimensions.checker import checked
from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.units.unit import Unit
from mcstudio.toolkit.trees import build


def with_varying_arguments(
    given: DependentDistribution, line: Node, known: Mapping[str, Quantity]
) -> Quantity:
    """`line` lists the input and then its arguments, and so does the result's node."""
    own, *trees = line.operands
    found = [
        (argument.name, checked(given.text, tree, known))
        for argument, tree in zip(given.arguments, trees, strict=True)
    ]
    if given.family == "poisson" and getattr(found[0][1].tidied().unit.only, "kind", "") != "counted":
        found = [("count", found[0][1])]  # A rate must first be multiplied by a time.
    stated = known[own.text].unit
    unit = stated or first_unit(found)
    centre = next((each for name, each in found if name in ("mean", "center")), None)
    plain = []
    for (name, each), argument in zip(found, given.arguments, strict=True):
        try:
            if role(name) == "spread" and each.unit.is_ratio and unit.dimension and centre and not unit.zero:
                size = argument_in("mean", centre, unit) if centre.unit else centre
                each = replace(each, node=build("*", each.to(Unit()).node, build("abs", size.node)))
            elif each.unit or (unit and not stated and role(name) != "plain"):
                each = argument_in(name, each, unit)
        except UnitError as error:
            raise error_at(given.text, argument.span[0], str(error)) from None
        plain.append((name, each))
    places = [each for name, each in plain if role(name) == "place"]
    return Quantity(
        replace(line, operands=(own, *(each.node for _, each in plain))),
        own.text,
        unit,
        sum(each.typical for each in places) / len(places) if places else float("nan"),
        weights=frozenset().union(*(each.weights for each in places)),
    )
