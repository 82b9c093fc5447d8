"""What a user can decide about a table of inputs, and the error that asks for it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError


class Choice(NamedTuple):
    #: For a button.
    label: str
    #: Of `read_inputs`. They go on top of those already given: `given | options`.
    options: Mapping[str, Any]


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
