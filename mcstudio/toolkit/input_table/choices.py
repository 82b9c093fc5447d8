"""What a user can decide about a table of inputs, and the error that asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError


class Choice(NamedTuple):
    #: For a button.
    label: str
    #: Of `read_inputs`. They go on top of those already given: `given | options`.
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Decisions:
    """The options that only a table of inputs has."""

    #: The headings of columns that are not to be read.
    ignore: Sequence[str] = ()
    #: For a column's own heading, the usual one that it stands for.
    headings: Mapping[str, str] = field(default_factory=dict)
    #: Whether those beside a quantity are "rates" or "totals".
    amounts: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.ignore, list | tuple):
            raise InputError("""'ignore' must be a list of headings, as in ["Year"].""")
        if not isinstance(self.headings, Mapping) or any(
            type(each) is not str for each in self.headings.values()
        ):
            raise InputError("""'headings' must be as in { "Typical" = "Most likely" }.""")
        if self.amounts not in (None, "rates", "totals"):
            raise InputError(f"""'amounts' must be "rates" or "totals", not {self.amounts!r}.""")

    def ignoring(self, heading: str, label: str = "Ignore that column") -> Choice:
        return Choice(label, {"ignore": [*self.ignore, heading]})


class UnsettledError(InputError):
    """The table can be read in more than one way. The message is `question`, then the options to write."""

    def __init__(self, question: str, *choices: Choice) -> None:
        ways = "; ".join(f"{_written(each.options)} ({each.label})" for each in choices)
        super().__init__(f"{question} Or give the file {ways}." if choices else question)
        self.question, self.choices = question, choices


def _written(options: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{ " + ", ".join(f"{text(key)} = {text(each)}" for key, each in value.items()) + " }"
        return f'"{value}"' if isinstance(value, str) else f"[{', '.join(map(text, value))}]"

    return ", ".join(f"{key} = {text(value)}" for key, value in options.items())
