"""The ways that work ends early: bad input, a run that breaks, or cancellation."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """Input that cannot be used. The message names the cause.

    `field` is the dotted place in the study, such as "parameters.matrix"; an estimator gives just
    "matrix". `cell` is a zero-based (row, column) and `position` a zero-based offset into a text.
    """

    def __init__(
        self,
        message: str,
        field: str = "",
        *,
        cell: tuple[int, int] | None = None,
        position: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.cell = cell
        self.position = position

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message

    def within(self, parent: str) -> "InputError":
        """The same error, placed under the field `parent`."""
        field = ".".join(part for part in (parent, self.field) if part)
        return InputError(self.message, field, cell=self.cell, position=self.position)


class RunError(RuntimeError):
    """A run that cannot go on. The message names the cause."""


class Cancelled(BaseException):
    """Unwinds work whose result is no longer wanted."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to follow "unknown name": the nearest known name, or else all of them."""
    by_lower_case = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else "There are none."


@contextlib.contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Turn any unforeseen error from a plugin's code into a `RunError` that names it."""
    try:
        yield
    except (RunError, InputError):
        raise
    except (Exception, SystemExit) as error:
        raise RunError(f"{subject} raised {type(error).__name__}: {error}") from error
