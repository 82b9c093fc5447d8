"""How near each condition comes to holding. Unlike a rare condition itself, this shows in every trial."""

import dataclasses
import math

import numpy as np

from mcstudio.api import Array, Curve
from mcstudio.formula import Formulas, Node, Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.margins import shortfall
from mcstudio.toolkit.outputs import Output

LONGEST_TEXT = 40
#: A tail is known as far as so many values lie beyond.
FEWEST_BEYOND = 10


class Margins:
    """For each condition that varies and compares something, a number that is below 0 where it holds."""

    def __init__(self, formulas: Formulas, inputs: Inputs, outputs: list[Output]) -> None:
        self._formulas, roots, named = formulas, dict(formulas.roots), dict[str, Node]()
        for name, root in formulas.roots.items():
            if name in formulas.conditions and (margin := shortfall(root, named)):
                named[name] = Node("name", f"margin of {name}", 0)
                roots[named[name].text] = margin
        conditions = [each for each in outputs if each.name in named and each.drivers]
        #: By the condition's name, its margin as an output of `program`.
        self.outputs = {
            each.name: each._replace(name=named[each.name].text, row=row, is_condition=False)
            for row, each in enumerate(conditions)
        }
        names = tuple(each.name for each in self.outputs.values())
        self._margins = dataclasses.replace(formulas, roots=roots, outputs=names)
        self.program = Program(self._margins, inputs.names, inputs.kinds) if names else None

    def evaluate(self, trials: Array) -> Array:
        return self.program.evaluate(trials) if self.program else np.empty((0, trials.shape[1]))

    def unit(self, name: str) -> str:
        """Where the condition is one comparison."""
        return self._formulas.roots[name].unit if name in self.outputs else ""

    def label(self, name: str) -> str:
        """With the difference that it is, where the condition is one short comparison."""
        root, text = self._formulas.roots[name], self._formulas.text
        if root.text not in ("<", "<=", ">", ">=") or root.span[1] - root.span[0] > LONGEST_TEXT:
            return f"margin of {name}"
        sides = text[root.span[0] : root.position], text[root.position + len(root.text) : root.span[1]]
        order = slice(None, None, 1 if "<" in root.text else -1)
        first, second = (" ".join(side.split()) for side in sides[order])
        if root.operands[order][1].text in ("+", "-", "negate"):
            second = f"({second})"
        return f"margin: {first}" if second == "0" else f"margin: {first} − {second}"


def agrees(margins: Array, held: Array) -> bool:
    """Whether the sign tells the condition, which it does not when `where` chooses between two."""
    return bool(np.mean(((margins < 0) & (held == 0)) | ((margins > 0) & (held == 1))) < 0.01)


def through_probability(cumulative: Curve, count: int, probability: float) -> Curve:
    """The curve of the first `count` trials, made to pass through the whole run's `probability` at 0.

    In log-odds a tail is nearly straight. So the curve is shifted there, or led on to 0 if it stops short.
    """
    x, y = cumulative.x, cumulative.y
    known = np.minimum(y, 1 - y) * count >= FEWEST_BEYOND
    if not (0 < probability < 1 and known.any()) or (x == 0).any():
        return cumulative
    with np.errstate(divide="ignore", over="ignore"):
        odds, wanted = np.log(y) - np.log1p(-y), math.log(probability / (1 - probability))
        first, last = np.flatnonzero(known)[[0, -1]]
        if x[first] < 0 < x[last]:
            at_zero = float(np.interp(0, x, y))
            x, y = np.insert(x, at := x.searchsorted(0), 0), np.insert(y, at, at_zero)
            ratio = math.exp(wanted) * (1 - at_zero) / at_zero
            return Curve(x, np.maximum.accumulate(ratio * y / (ratio * y + (1 - y))))
        steps = np.linspace(0, 1, 40)
        if x[first] > 0 and wanted < odds[first]:
            x = np.append(x[first] * steps[:-1], x[first:])
            odds = np.append(wanted + (odds[first] - wanted) * steps[:-1], odds[first:])
        elif x[last] < 0 and wanted > odds[last]:
            x = np.append(x[: last + 1], x[last] * (1 - steps[1:]))
            odds = np.append(odds[: last + 1], odds[last] + (wanted - odds[last]) * steps[1:])
        return Curve(x, 1 / (1 + np.exp(-odds)))
