"""A number inside a text: where it is, what steps suit it, and how to write another in its place."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal

from mcstudio.formula.language.tokens import Token, scan

#: A drag of a number with many digits moves on to the next digit after so many steps.
STEPS_TO_A_DIGIT = 5
#: A number with more digits than this came from a calculation, and its last digits mean nothing.
MOST_TYPED_DIGITS = 10
_GROUPS = re.compile(r"(_[0-9]+)+")


@dataclass(frozen=True)
class Numeral:
    text: str
    start: int
    end: int
    #: Where a + or - stands between it and the term before.
    operator: int | None = None
    is_base: bool = False

    @property
    def _written(self) -> str:
        return re.sub(r"[\s_]", "", re.sub("[−–]", "-", self.text[self.start : self.end])).lower()

    @property
    def value(self) -> Decimal:
        return Decimal(self._written)

    def stepped(
        self, value: Decimal, steps: int, *, fine: bool = False, hasten: bool = False, whole: bool = False
    ) -> Decimal:
        """`value`, some steps on. A step is one in the last digit written, and at least 1 if `whole`."""
        value = value.to_integral_value() if whole and steps else value
        own = self.value
        _, digits, place = own.as_tuple()
        assert isinstance(place, int)
        if own and "e" in self._written and len(digits) == 1:
            # Such a number states a size, so 9e-7 comes below 1e-6.
            context = Context(prec=1 + fine, Emin=-300, Emax=300)
            for _ in range(abs(steps)):
                following = context.next_plus(value) if steps > 0 else context.next_minus(value)
                if whole and abs(following - value) < 1:
                    following = value + Decimal(1).copy_sign(steps)
                value = following if following.is_finite() else value
            return value
        second_digit = own.adjusted() - 1
        if self._written.lstrip("+-").isdigit():
            place = max(0, min(int(own.normalize().as_tuple().exponent), second_digit))
        elif len(digits) > MOST_TYPED_DIGITS:
            place = second_digit - 2
        if fine and place >= second_digit:
            place -= 1
        place = max(place, 0) if whole else place
        largest = max(place, second_digit) if hasten and not fine else place
        places = (min(place + step // STEPS_TO_A_DIGIT, largest) for step in range(abs(steps)))
        return value + sum((Decimal(1).scaleb(each) for each in places), Decimal(0)).copy_sign(steps)

    def replaced(self, value: Decimal) -> tuple[str, int]:
        """The whole text with `value` in this number's place, and where its digits end."""
        if value == self.value:
            return self.text, self.end
        before, digits, after = self.text[: self.start], self._spelt(abs(value)), self.text[self.end :]
        if value < 0 and self.is_base:
            before, after = before + "(-", ")" + after
        elif value < 0 and self.operator is not None:
            opposite = "-" if before[self.operator] == "+" else "+"
            before = before[: self.operator] + opposite + before[self.operator + 1 :]
        elif value < 0:
            before += "-"
        return before + digits + after, len(before + digits)

    def _spelt(self, size: Decimal) -> str:
        mantissa, _, exponent = self._written.partition("e")
        if exponent and self.value and len(self.value.as_tuple().digits) == 1:
            return f"{size.normalize():e}".replace("+", "")
        size = size.scaleb(-int(exponent or 0)).normalize()
        decimals = max(len(mantissa.partition(".")[2]), -int(size.as_tuple().exponent))
        grouping = "," if "_" in self.text[self.start : self.end] else ""
        return f"{size:{grouping}.{decimals}f}".replace(",", "_") + (f"e{exponent}" if exponent else "")


def numeral_at(text: str, position: int) -> Numeral | None:
    """The number that a caret at `position` is in, or touches."""
    edge = Token("sign", "", -1, -1)
    tokens = [edge, edge]
    # A line's start is never inside a token, so a long text need not be read from its beginning.
    for token in scan(text, text.rfind("\n", 0, max(position - 2000, 0)) + 1):
        if token.kind != "comment":
            tokens.append(token)
            if tokens[-2].start > position + 1:
                break
    tokens.append(edge)
    for earlier, last, token, following in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        if token.kind != "number" or not 0 <= _size(token) < 1e300:
            continue
        start, end, operator = token.start, token.end, None
        if (following.kind == "number" and following.start == end) or text[start - 1 : start] in (".", ":"):
            continue  # It is part of an address or a version.
        if last.end == start and last.kind != "sign":
            continue
        if groups := _GROUPS.match(text, end):
            end = groups.end()
        is_base = following.text == "^"  # In -2^2 the sign belongs to the power.
        if last.text in ("+", "-") and not is_base:
            if earlier.kind != "sign" or earlier.text in (")", "]"):
                operator = last.start
            elif not text[last.end : start].strip(" "):
                start = last.start
        if start <= position <= end:
            return Numeral(text, start, end, operator, is_base)
    return None


def _size(token: Token) -> float:
    """Negative for an exponent too long to mean anything."""
    return float(token.text) if len(token.text.lower().partition("e")[2]) <= 4 else -1
