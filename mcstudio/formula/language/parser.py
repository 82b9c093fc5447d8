"""The grammar: from tokens to a tree. It knows no function; `formulas` holds trees to the whitelist."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.formula.language.operations import COMPARISONS, FUNCTIONS
from mcstudio.formula.language.tokens import Token, error_at, tokenise
from mcstudio.formula.units.reading import SYNTAX_ADVICE, not_a_unit
from mcstudio.formula.units.words import AMBIGUOUS

MAX_NESTING = 50

_NOT, _COMPARISON, _SIGN = 3, 4, 7
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, _COMPARISON), "+": 5, "-": 5, "*": 6, "/": 6}
_CLOSING = {"(": ")", "[": "]"}


class Item(NamedTuple):
    """How an argument was written: its name if it has one, where it starts, and its value's text."""

    name: str
    position: int
    text: str


@dataclass(frozen=True, eq=False)
class Node:
    kind: Literal["number", "name", "operator", "call", "list", "sum"]
    text: str
    position: int
    operands: tuple["Node", ...] = field(default=(), repr=False)
    #: For a call or a list, one for each operand. For a sum of a run of inputs, its first and its last.
    items: tuple[Item, ...] = ()
    #: Where the text of an operation and its operands starts and ends.
    span: tuple[int, int] = (0, 0)
    #: A number's, as it was typed. Once units are taken out, only a comparison has one: that of its sides.
    unit: str = ""

    def walk(self) -> Iterator["Node"]:
        """Each node once, after its operands. A long sum is a deep tree, so this does not recurse."""
        seen: set[Node] = set()
        waiting = [(self, False)]
        while waiting:
            node, ready = waiting.pop()
            if ready:
                yield node
            elif node not in seen:
                seen.add(node)
                waiting.append((node, True))
                waiting.extend((operand, False) for operand in reversed(node.operands))


def parse_expression(text: str, units: bool = False) -> Node:
    tokens = tokenise(text, units, per=units)
    if not tokens:
        raise InputError("A formula is needed.", position=0)
    return _Parser(text, tokens, units).whole()


def parse_definitions(text: str, units: bool = False) -> list[tuple[Token, Node]]:
    """Each `name = formula`. One runs on until a semicolon or a line that starts the next."""
    tokens = tokenise(text, units)
    groups: list[list[Token]] = [[]]
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.text == ";" or (token.starts_line and following and following.text == "="):
            groups.append([])
        if token.text != ";":
            groups[-1].append(token)
    definitions = []
    for name, *rest in filter(None, groups):
        if name.kind != "name" or not rest or rest[0].text != "=":
            raise error_at(text, name.start, "Start each line with a name for its result, as in Y = A + B.")
        if len(rest) == 1:
            raise error_at(text, rest[0].end, "A formula is needed after '='.")
        definitions.append((name, _Parser(text, rest[1:], units, has_sums=units).whole()))
    if not definitions:
        raise InputError("A formula is needed, such as Y = A + B.", position=0)
    return definitions


def missing_operator(first: str, second: str) -> str:
    return f"An operator is missing. To multiply, write {first[:20]}*{second[:20]}."


class _Parser:
    def __init__(self, text: str, tokens: Sequence[Token], units: bool, has_sums: bool = False) -> None:
        self._text, self._units, self._has_sums = text, units, has_sums
        self._tokens = [*tokens, Token("end", "", tokens[-1].end, tokens[-1].end)]
        self._index = 0
        self._depth = -1

    @property
    def _next(self) -> Token:
        return self._tokens[self._index]

    def _take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _error(self, token: Token, message: str) -> InputError:
        return error_at(self._text, token.start, message)

    def _since(self, first: Token) -> tuple[int, int]:
        return first.start, self._tokens[self._index - 1].end

    def _operator(self, text: str, sign: Token, first: Token, *operands: Node) -> Node:
        return Node("operator", text, sign.start, operands, span=self._since(first))

    def whole(self) -> Node:
        node = self._expression(0)
        if self._next.kind != "end":
            raise self._unexpected()
        return node

    def _expression(self, floor: int) -> Node:
        """An operand, and the operators after it that bind more tightly than `floor`."""
        first = self._next
        left = self._operand(floor)
        compared: Node | None = None
        while (binding := _BINDING.get(self._next.text, 0)) > floor:
            sign = self._take()
            right = self._expression(binding)
            if binding == _COMPARISON and compared:  # a < b < c means a < b and b < c.
                link = self._operator(sign.text, sign, first, compared, right)
                left = self._operator("and", sign, first, left, link)
            else:
                left = self._operator(sign.text, sign, first, left, right)
            compared = right if binding == _COMPARISON else None
        return left

    def _operand(self, floor: int) -> Node:
        token = self._next
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._error(token, f"Brackets, signs and powers may be nested at most {MAX_NESTING} deep.")
        if token.text == "not" and floor <= _NOT:
            node = self._operator("not", self._take(), token, self._expression(_NOT))
        elif token.text in ("+", "-"):
            self._take()
            node = self._operand(_SIGN)
            if token.text == "-":
                node = self._operator("negate", token, token, node)
        else:
            node = self._atom()
            if self._next.text == "^":
                node = self._operator("^", self._take(), token, node, self._operand(_SIGN))
        self._depth -= 1
        return node

    def _atom(self) -> Node:
        token = self._take()
        if token.kind == "number":
            unit = self._unit()
            return Node("number", token.text, token.start, span=self._since(token), unit=unit)
        if token.kind == "name":
            if self._next.text == "(" and token.text == "sum" and self._has_sums:
                return self._sum(token)
            if self._next.text == "(":
                return Node("call", token.text, token.start, *self._items(self._take()), self._since(token))
            return Node("name", token.text, token.start)
        if token.text == "(":
            node = self._expression(0)
            self._close(token)
            return node
        if token.text == "[":
            operands, items = self._items(token)
            if unit := self._unit():
                operands = tuple(self._in_unit(each, unit) for each in operands)
            return Node("list", "", token.start, operands, items)
        if token.kind == "end":
            raise self._error(token, f"A value is needed after '{self._tokens[self._index - 2].text}'.")
        raise self._error(token, f"A number, a name or '(' is needed before '{token.text}'.")

    def _unit(self) -> str:
        if self._next.kind != "unit":
            return ""
        if self._index >= 3:
            first, sign, last, unit = self._tokens[self._index - 3 : self._index + 1]
            is_power = self._index >= 4 and self._tokens[self._index - 4].text == "^"
            if (first.kind, sign.text, last.kind) == ("number", "/", "number") and not is_power:
                a, b = first.text, last.text
                message = (
                    f"This can be read in two ways. Write {a} {unit.text} / {b}, or {a}/({b} {unit.text})."
                )
                raise self._error(sign, message)
        return self._take().text

    def _in_unit(self, entry: Node, unit: str) -> Node:
        if entry.kind == "operator" and entry.text == "negate":
            return replace(entry, operands=(self._in_unit(entry.operands[0], unit),))
        if entry.kind != "number" or entry.unit:
            raise error_at(self._text, entry.position, "A list with a unit after it holds only bare numbers.")
        return replace(entry, unit=unit)

    def _sum(self, first: Token) -> Node:
        """Which inputs it stands for is for the estimator to say."""
        opening = self._take()
        match self._tokens[self._index : self._index + 4]:
            case [Token(text="inputs"), Token(text=")"), *_]:
                ends = []
            case [Token("name") as start, Token(text=":"), Token("name") as end, Token(text=")")]:
                ends = [start, end]
            case _:
                message = (
                    "Write sum(inputs), or sum(first : last) for a run of rows. Add other values with +."
                )
                raise self._error(first, message)
        self._index += 3 if ends else 1
        self._close(opening)
        span, items = self._since(first), tuple(Item("", each.start, each.text) for each in ends)
        return Node("sum", self._text[slice(*span)], first.start, (), items, span)

    def _items(self, opening: Token) -> tuple[tuple[Node, ...], tuple[Item, ...]]:
        operands, items = [], []
        while self._next.text != _CLOSING[opening.text] and self._next.kind != "end":
            first, name = self._next, ""
            if opening.text == "(" and first.kind == "name" and self._tokens[self._index + 1].text == "=":
                name = first.text
                self._index += 2
            start = self._next.start
            operands.append(self._expression(0))
            items.append(Item(name, first.start, self._text[start : self._tokens[self._index - 1].end]))
            if self._next.text != ",":
                break
            self._take()
        self._close(opening)
        return tuple(operands), tuple(items)

    def _close(self, opening: Token) -> None:
        if self._next.kind == "end":
            raise self._error(opening, f"This '{opening.text}' is never closed.")
        if self._next.text != _CLOSING[opening.text]:
            raise self._unexpected()
        self._take()

    def _unexpected(self) -> InputError:
        """Why the next token cannot follow a complete value."""
        last, token = self._tokens[self._index - 1], self._next
        if token.text == "=":
            message = "Write == to compare. A single formula needs no 'y =' in front."
        elif token.text in (")", "]"):
            message = f"This '{token.text}' has no opening bracket to match."
        elif token.text == ",":
            message = "A comma only separates a function's arguments. Write decimals with a point, as in 1.5."
        elif token.text == ";":
            message = "Only one formula is allowed here, and arguments are separated by commas."
        elif token.text == "[":
            message = "Variables have no index: write x1, not x[1]. Group with round brackets."
        elif token.text in ("if", "else"):
            message = "Write where(condition, a, b) to choose between two values."
        elif token.text.lower() in ("and", "or", "not"):
            message = "Join conditions with 'and', 'or' or 'and not', in lower case."
        elif token.starts_line:
            message = "A line that goes on needs an operator. A new result needs a name, as in Y = A + B."
        elif last.kind == "name" and last.text in FUNCTIONS:
            message = f"A function's argument goes in brackets, as in {last.text}(x)."
        elif last.kind == token.kind == "number":
            message = "Two numbers stand side by side. Write a number without spaces, and with one point."
        else:
            message = missing_operator(
                self._text[last.start : last.end] if last.kind == "unit" else last.text, token.text
            )
            is_argument = self._units and not self._has_sums
            if last.kind == "unit":
                message += f" {SYNTAX_ADVICE}"
            elif is_argument and (last.kind, token.kind) == ("number", "name") and token.text[1:]:
                advice = not_a_unit(token.text)
                message = advice if token.text in AMBIGUOUS else f"{message} {advice}"
            if self._units and last.kind in ("name", "unit") and token.kind == "name":
                message += " If this is one name, put it in quotes."
        return self._error(token, message)
