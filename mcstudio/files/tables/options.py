"""What a user can decide about the reading of a file."""

from dataclasses import dataclass
from typing import Literal

from mcstudio.core.errors import InputError

_ADVICE = "To change this, use the box below the table in the window, or give the file"


@dataclass(frozen=True)
class Options:
    """None leaves the decision to the reader, which warns where it has to guess."""

    totals: Literal["keep", "skip"] | None = None
    hidden: Literal["keep", "skip"] | None = None
    #: "compact" does not count empty columns or row labels, as studies of format 1 expect.
    numbering: Literal["file", "compact"] = "file"

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            words = ("file", "compact") if key == "numbering" else ("keep", "skip")
            if value is not None and not (isinstance(value, str) and value in words):
                raise InputError(f"""'{key}' must be "{words[0]}" or "{words[1]}", not {value!r}.""")


def advice(key: str, kept: bool) -> str:
    """How to settle a guess, in words that suit the window, a study file and Python."""
    same, other = ("keep", "skip") if kept else ("skip", "keep")
    return f'{_ADVICE} {key} = "{other}" ("{same}" confirms it).'


def without_advice(warning: str) -> str:
    return warning.partition(f" {_ADVICE}")[0]
