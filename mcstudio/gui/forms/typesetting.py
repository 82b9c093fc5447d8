"""Sets a parsed formula as it would be printed. Its brackets come from the tree, not from the text."""

import bisect
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mcstudio.formula import unit_text
from mcstudio.formula.language.operations import COMPARISONS
from mcstudio.formula.language.parser import Node, parse_definitions, parse_expression
from mcstudio.gui.forms import math_boxes as boxes
from mcstudio.gui.forms.math_boxes import Box, beside, fenced, sign, word

#: No more names and numbers than this are set at once.
MOST_LEAVES = 48
LONGEST_WORD = 40
DOTS = "⋯"

_OR, _AND, _NOT, _COMPARISON, _SUM, _NEGATIVE, _PRODUCT, _SLASHED, _FRACTION, _POWER, _ATOM = range(11)
_LEVELS = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_SIGNS = {"-": "−", "*": "·", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_FENCES = {"abs": "|", "floor": "⌊", "ceil": "⌈"}
_FUNCTIONS = {"log": "ln", "gamma": "Γ", "lgamma": "ln Γ"}
_GREEK = {
    spell(unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")): spell(letter)
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
    for spell in (str.lower, str.capitalize)
    # The other capitals look like Latin ones.
    if spell(letter) == letter or spell(letter) in "ΓΔΘΛΞΠΣΦΨΩ"
}
_INDEXED = re.compile(r"([^_]+)_(.+)|(\D+)(\d+)")

#: A box, and how tightly it holds together.
_Set = tuple[Box, int]


@dataclass(frozen=True)
class Statement:
    """One formula, with its name if it has one."""

    name: str
    start: int
    root: Node
    #: Where each name and number stands in the text.
    leaves: Sequence[int]
    #: Where the first and the last of them stand under each node.
    reach: dict[Node, tuple[int, int]]


def statements_of(text: str, named: bool) -> list[Statement]:
    """This touches no Qt object, so a worker may call it."""
    if not named:
        return [_statement("", 0, parse_expression(text))]
    return [_statement(name.text, name.start, root) for name, root in parse_definitions(text, units=True)]


def _statement(name: str, start: int, root: Node) -> Statement:
    reach: dict[Node, tuple[int, int]] = {}
    for node in root.walk():
        inner = node.operands
        reach[node] = (reach[inner[0]][0], reach[inner[-1]][1]) if inner else (node.position, node.position)
    return Statement(name, start, root, sorted(node.position for node in reach if not node.operands), reach)


def typeset(statement: Statement, caret: int, width: float, height: float) -> Box:
    """As much round the caret as fits. Dots stand for the rest."""
    leaves = statement.leaves
    nearest = max(bisect.bisect_right(leaves, caret) - 1, 0)

    def showing(count: int) -> Box:
        first = max(min(nearest - count // 2, len(leaves) - count), 0)
        for storeys in (2, 1):
            setter = _Setter(statement, leaves[first], leaves[first + count - 1], storeys)
            box = setter.box(
                statement.root, _SUM if statement.name and not _is_where(statement.root) else _OR
            )
            if box.height <= height:
                break
        return beside(_name(statement.name), sign("=", 0.28), box) if statement.name else box

    def overflows(count: int) -> bool:
        box = showing(count)
        return box.width > width or box.height > height

    most = min(len(leaves), MOST_LEAVES)
    return showing(max(bisect.bisect(range(1, most), False, key=overflows), 1) if overflows(most) else most)


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_WORD else text[:LONGEST_WORD] + "…"


def _name(text: str) -> Box:
    def part(letters: str) -> Box:
        return word(_GREEK.get(letters, letters), italic=not letters.isdigit())

    if found := _INDEXED.fullmatch(_short(text)):
        base, index = filter(None, found.groups())
        indices = ",".join(_GREEK.get(each, each) for each in index.split("_"))
        return boxes.lowered(part(base), part(indices))
    return part(_short(text))


def _number(text: str) -> _Set:
    digits, _, exponent = _short(text).lower().partition("e")
    if not exponent.lstrip("+-").isdigit():
        return word("∞" if text == "inf" else _short(text)), _ATOM
    power = boxes.raised(word("10"), word(str(int(exponent)).replace("-", "−")))
    return (power, _POWER) if digits == "1" else (beside(word(digits), sign("×", 0.08), power), _PRODUCT)


def _is_link(node: Node) -> bool:
    """Whether it is the `and` that the parser reads into a < b < c."""
    return node.kind == "operator" and node.text == "and" and node.position == node.operands[1].position


def _level(node: Node) -> int | None:
    """That of an operator which can be chained."""
    if node.kind != "operator":
        return None
    return _COMPARISON if node.text in COMPARISONS or _is_link(node) else _LEVELS.get(node.text)


def _is_where(node: Node) -> bool:
    return node.kind == "call" and node.text == "where" and len(node.operands) == 3


def _held(item: _Set, least: int) -> Box:
    return item[0] if item[1] >= least else fenced(item[0])


@dataclass
class _Setter:
    statement: Statement
    #: The names and numbers between these places are shown.
    low: int
    high: int
    #: How many more fractions may be stacked inside one another. Others are set with a slash.
    storeys: int

    def box(self, node: Node, least: int = _OR) -> Box:
        return _held(self._set(node), least)

    def _hides(self, node: Node) -> bool:
        first, last = self.statement.reach[node]
        return last < self.low or first > self.high

    def _set(self, node: Node) -> _Set:
        if self._hides(node):
            return word(DOTS), _ATOM
        if node.unit:
            return beside(_number(node.text)[0], word(f" {_short(unit_text(node.unit))}")), _SLASHED
        if node.kind == "sum":
            return word(node.text), _ATOM
        if node.kind == "number":
            return _number(node.text)
        if node.kind == "name":
            return _name(node.text), _ATOM
        if (level := _level(node)) is not None:
            return self._chain(node, level)
        if _is_where(node):
            return self._cases(node), _OR
        match node.text if node.kind == "operator" else f"{node.text}()", node.operands:
            case "negate", [inner]:
                return beside(word("−"), self.box(inner, _PRODUCT)), _NEGATIVE
            case "not", [inner]:
                return beside(word("not "), self.box(inner, _POWER)), _NOT
            case "^" | "pow()", [base, exponent]:
                return boxes.raised(self.box(base, _ATOM), replace(self, storeys=0).box(exponent)), _POWER
            case "sqrt()" | "cbrt()", [inner]:
                return boxes.root(self.box(inner), "3" * (node.text == "cbrt")), _POWER
            case "factorial()", [inner]:
                return beside(self.box(inner, _ATOM), word("!")), _POWER
            case _, [inner] if node.text in _FENCES:
                return fenced(self.box(inner), _FENCES[node.text]), _ATOM
        name = word(_FUNCTIONS.get(node.text, _short(node.text)))
        if node.text in ("log10", "log2"):
            name = boxes.lowered(word("log"), word(node.text[3:]))
        items = self._abridged([("", each) for each in node.operands])
        listed = [part for _, each in items for part in (word(", "), self.box(each))]
        return beside(name, fenced(beside(*listed[1:] or [word(" ")]))), _ATOM

    def _abridged(self, items: Sequence[tuple[str, Node]]) -> list[tuple[str, Node]]:
        """Of several hidden items in a row, one is kept, to be shown as dots."""
        hidden = [self._hides(node) for _, node in items]
        return [item for at, item in enumerate(items) if not (at and hidden[at] and hidden[at - 1])]

    def _chain(self, node: Node, level: int) -> _Set:
        """A long sum is a deep tree, so this walks down it in a loop."""
        items: list[tuple[str, Node]] = []
        while _level(node) == level and not self._hides(node):
            last = node.operands[1] if _is_link(node) else node
            items.append((last.text, last.operands[1]))
            ends = level == _COMPARISON and not _is_link(node)  # (a < b) < c is no chain.
            node = node.operands[0]
            if ends:
                break
        rest = self._abridged([("", node), *reversed(items)])[1:]
        # Nobody need know that `and` binds more tightly than `or`.
        least = _NOT if level <= _AND else level + 1
        if level == _PRODUCT:
            return self._product(node, rest)
        parts = [self.box(node, least)]
        for operator, each in rest:
            parts.append(sign(_SIGNS.get(operator, operator), 0.2 if level == _SUM else 0.33))
            parts.append(self.box(each, _PRODUCT if level == _SUM else least))
        return beside(*parts), level

    def _product(self, first: Node, rest: Sequence[tuple[str, Node]]) -> _Set:
        """Each division puts all that comes before it a storey further in."""
        storeys = self.storeys - sum(operator == "/" for operator, _ in rest)
        left = replace(self, storeys=storeys)._set(first)
        for operator, each in rest:
            right = replace(self, storeys=storeys)._set(each)
            storeys += operator == "/"
            if operator == "/" and storeys > 0:
                # The main rule is the longer.
                overhang = boxes.GAP * (3 if _FRACTION in (left[1], right[1]) else 1)
                left = boxes.fraction(left[0], right[0], overhang), _FRACTION
                continue
            before = fenced(left[0]) if left[1] == _SLASHED else _held(left, _NEGATIVE)
            box = beside(before, sign(_SIGNS.get(operator, operator), 0.1), _held(right, _FRACTION))
            left = box, _NEGATIVE if left[1] == _NEGATIVE else _SLASHED if operator == "/" else _PRODUCT
        return left

    def _cases(self, node: Node) -> Box:
        rows: list[tuple[Box, Box]] = []
        was_hidden = False
        while _is_where(node) and not self._hides(node):
            condition, value, node = node.operands
            hidden = self._hides(condition) and self._hides(value)
            if not (hidden and was_hidden):
                opening = word("else if " if rows else "if ")
                rows.append((self.box(value), beside(opening, self.box(condition))))
            was_hidden = hidden
        return boxes.cases([*rows, (self.box(node), word("otherwise"))])
