"""What every field's editor offers to its form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.gui.widgets.basic import restyle
from mcstudio.study.settings import text_of


@dataclass(frozen=True, eq=False)
class Given:
    """A value as it was handed to an editor. It compares by identity, as it may be a large table."""

    value: Any
    origin: str = ""

    @property
    def bytes(self) -> int:
        return sum(each.nbytes for each in self.value.columns) if isinstance(self.value, DataTable) else 0


class FieldEditor(QWidget):
    """Holds whatever was typed, valid or not. Validation happens elsewhere, on `value()`."""

    changed = Signal()
    #: Something that the user tried did not work, such as opening a file.
    complained = Signal(str)
    #: One of the names that it supplies to other fields has become another.
    renamed = Signal(str, str)
    #: Whether it takes the form's whole width, under its label.
    wide = False
    #: Whether it shows its own label.
    titled = False
    #: The name of its part that shows the fault, if it marks one itself.
    fault_place = ""

    def value(self) -> Any:
        """Plain data that later edits do not change; None when the field is left empty."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def state(self) -> Any:
        """All that Undo needs in order to bring back what is typed. It is cheap to get and to compare."""
        return self.value()

    def restore(self, state: Any) -> QWidget | None:
        """Returns the part that changed, if it has several."""
        self.set_value(state)
        return None

    def suggest(self, example: Any) -> None:
        """Show an example while it is empty."""
        text = self.focusProxy()
        if isinstance(text, QLineEdit | QPlainTextEdit) and not text.placeholderText():
            text.setPlaceholderText(f"e.g. {text_of(example)}")

    def follow(self, siblings: Sequence[Any]) -> None:
        """Take note of the values of the fields in its `Editor.names_from`."""

    def rename(self, old: str, new: str) -> None:
        """One of those fields has `renamed` something."""

    def mark(self, error: InputError | None) -> bool:
        """Point at the fault, whose `field` is relative to this one. True if a row within it took it."""
        return False

    def reveal(self) -> None:
        """Scroll to the fault."""

    def explain(self, error: InputError) -> str:
        """The message without the copy of the text and the caret under it, which an editor shows better."""
        return error.message.partition("\n")[0] if error.position is not None else error.message

    def remedies(self, error: InputError) -> Mapping[str, Callable[[], object]]:
        """Buttons to offer with the message."""
        return {}

    def tools(self) -> Sequence[QWidget]:
        """Buttons for the line of its label."""
        return ()


class Row(QWidget):
    """An editor with a name. A fault tints it, and its message is shown elsewhere, so nothing moves."""

    def __init__(self, title: str, editor: FieldEditor, parent: QWidget) -> None:
        # Qt styles all of a widget's parts again when it changes parent, so forms are built from the top.
        super().__init__(parent)
        self.title, self.editor = title, editor
        self.fault = ""
        self.remedies: Mapping[str, Callable[[], object]] = {}
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def mark(self, error: InputError | None) -> None:
        own = None if self.editor.mark(error) else error
        self.fault = self.editor.explain(own) if own else ""
        self.remedies = self.editor.remedies(own) if own else {}
        if own or self.property("faulty"):
            restyle(self, "faulty", own is not None and not self.editor.fault_place)

    def at_fault(self) -> "Row":
        """The row within it that has the fault, or else itself."""
        return next((each for each in self.findChildren(Row) if each.fault), self)
