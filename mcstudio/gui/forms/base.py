"""What every field's editor offers to its form."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcstudio.core.errors import InputError


class FieldEditor(QWidget):
    """Holds whatever was typed, valid or not. Validation happens elsewhere, on `value()`."""

    changed = Signal()
    #: Something that the user tried did not work, such as opening a file.
    complained = Signal(str)
    #: Whether it takes the form's whole width, under its label.
    wide = False

    def value(self) -> Any:
        """Plain data that later edits do not change; None when the field is left empty."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def follow(self, siblings: Sequence[Any]) -> None:
        """Take note of the values of the fields in its `Editor.names_from`."""

    def mark(self, error: InputError | None) -> bool:
        """Point at the fault, whose `field` is relative to this one. True if the message is shown too."""
        return False

    def explain(self, error: InputError) -> str:
        """The message without the copy of the text and the caret under it, which an editor shows better."""
        return error.message.partition("\n")[0] if error.position is not None else error.message

    def tools(self) -> Sequence[QWidget]:
        """Buttons for the line of its label."""
        return ()
