"""A distribution's arguments as they were typed, to read or change one whatever the others hold."""

import re
from typing import NamedTuple

from mcstudio.formula.distributions.families import FAMILIES
from mcstudio.formula.units.reading import is_unit

_CALL = re.compile(r"\s*(\w+)\s*\((.*)\)\s*", re.DOTALL)
_NAMED = re.compile(r"([^\W\d]\w*)\s*=(?!=)\s*(.*)", re.DOTALL)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?+"
_QUANTITY = re.compile(rf"\s*({_NUMBER})\s*((?:[^-+*/^\d\s.]|(?<=\s)1?/)\S*)?\s*")
_MONEY = re.compile(rf"\s*([$€£¥])({_NUMBER})([kM]?)\s*")


class Call(NamedTuple):
    family: str
    #: By name, also those that were given by position.
    arguments: dict[str, str]

    @classmethod
    def of(cls, text: object) -> "Call | None":
        found = _CALL.fullmatch(re.sub("#.*", "", text)) if isinstance(text, str) else None
        if found is None or found[1] not in FAMILIES:
            return None
        family, arguments = FAMILIES[found[1]], {}
        by_position = [
            name for name, _ in family.forms[0] if name == "distribution" or not family.needs_names
        ]
        for place, item in enumerate(split_values(found[2])):
            if named := _NAMED.fullmatch(item):
                arguments[named[1]] = named[2]
            elif place < len(by_position):
                arguments[by_position[place]] = item
            else:
                return None
        return cls(family.name, arguments)

    @property
    def inner(self) -> "Call | None":
        """The distribution that it truncates."""
        return Call.of(self.arguments.get("distribution"))

    def takes(self, name: str) -> bool:
        """Whether it has this argument, or has left it at its default."""
        wanted = {*self.arguments, name}
        return name in self.arguments or any(wanted <= dict(f).keys() for f in FAMILIES[self.family].forms)

    def text(self, **changes: str) -> str:
        pairs = (f"{name}={value}" for name, value in (self.arguments | changes).items())
        return f"{self.family}({', '.join(pairs)})".replace("(distribution=", "(")


def quantity(value: object) -> tuple[float, str] | None:
    """A number and the unit that follows it, if any. None for a formula, or anything else."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value, ""
    text = value.replace("−", "-") if isinstance(value, str) else ""
    if found := _MONEY.fullmatch(text):
        return float(found[2]) * {"": 1, "k": 1e3, "M": 1e6}[found[3]], found[1]
    found = _QUANTITY.fullmatch(text)
    return (float(found[1]), found[2] or "") if found and (not found[2] or is_unit(found[2])) else None


def split_values(text: str) -> list[str]:
    """Split typed values at each comma that is outside brackets and quotes."""
    pieces, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces if piece.strip()]
