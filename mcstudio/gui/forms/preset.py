"""The settings of the preset that a matrix comes from."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcstudio.api.parameters import Parameters
from mcstudio.api.presets import PRESETS
from mcstudio.core.errors import InputError
from mcstudio.gui.widgets.basic import Line, column, discard

#: Makes a `Form`, which cannot be imported here, since it holds this widget.
FormMaker: TypeAlias = Callable[[type[Parameters]], Any]


class PresetSettings(QWidget):
    #: The user has changed a setting, which gives this description.
    edited = Signal(object)

    def __init__(self, make_form: FormMaker) -> None:
        super().__init__()
        self._make_form = make_form
        self._shown: Mapping[str, Any] = {}
        self._title = Line(style="help")
        self.form: Any = None
        self._layout = column(self._title, on=self, spacing=3)

    def present(self, description: Mapping[str, Any] | None) -> None:
        preset = PRESETS.get(str(description["preset"])) if description else None
        self.setVisible(preset is not None)
        if description is None or preset is None or description is self._shown:
            return
        if self.form is None or self.form.model is not preset:
            if self.form is not None:
                discard(self.form)
            self.form = self._make_form(preset)
            self.form.changed.connect(self._edited)
            self._title.setText(preset.title)
            self._layout.addWidget(self.form)
        self._shown = description
        self.form.set_values(description)

    def mark(self, error: InputError | None) -> bool:
        return not self.isHidden() and self.form.mark(error) is not None

    def _edited(self) -> None:
        self._shown = {"preset": self._shown["preset"], **self.form.values()}
        self.edited.emit(self._shown)
