"""Picks one sampler, with its description and its own parameters."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker

from mcstudio.api.samplers import Sampler
from mcstudio.core.errors import InputError
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.form import Form
from mcstudio.gui.forms.wording import in_words
from mcstudio.gui.widgets.basic import Choice, Text, column, discard
from mcstudio.plugin_host import registry


class SamplerPicker(FieldEditor):
    def __init__(self, kinds: tuple[str, ...], *, described: bool = True) -> None:
        """Its value is a full name, such as "normal/clt". Unless `described`, the description is help."""
        super().__init__()
        self.choice = Choice()
        self._kinds, self._described = kinds, described
        self._samplers: dict[str, type[Sampler]] = {}
        self.about, self.caution = Text(style="help"), Text(style="caution")
        self._forms: dict[str, Form] = {}
        self._layout = column(self.choice, self.about, self.caution, on=self, spacing=2)
        self.setFocusProxy(self.choice)
        self.choice.currentIndexChanged.connect(lambda: self._show_choice())
        self.choice.currentIndexChanged.connect(self.changed)
        self.follow_plugins()

    def follow_plugins(self) -> None:
        """Offer the samplers there are now. The choice and its parameters stay, even if it has gone."""
        plugins, chosen = registry.current(), self.value()
        self._samplers = {
            f"{kind}/{name}": plugins.sampler(kind, name)
            for kind in self._kinds
            for name in plugins.names(kind)
        }
        with QSignalBlocker(self.choice):
            self.choice.clear()
            for key, sampler in self._samplers.items():
                shown = in_words(sampler.name, sampler.description)
                if len(self._kinds) > 1:
                    shown = f"{sampler.kind.capitalize()}: {shown}"
                self.choice.add(shown + " (approximate)" * sampler.approximate, key, sampler.description)
            if chosen:
                self.choice.choose(chosen)
        self._show_choice()

    @property
    def sampler(self) -> type[Sampler] | None:
        return self._samplers.get(self.value())

    @property
    def form(self) -> Form | None:
        return self._forms.get(self.value())

    def value(self) -> str:
        return str(self.choice.currentData() or "")

    def set_value(self, value: Any) -> None:
        self.choice.choose(value)

    def state(self) -> Any:
        return self.value(), self.form and (self.form.model, self.form.state())

    def restore(self, state: Any) -> None:
        self.set_value(state[0])
        if self.form and state[1] and self.form.model is state[1][0]:
            self.form.restore(state[1][1])

    def parameters(self) -> dict[str, Any]:
        return self.form.values() if self.form else {}

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        if self.form:
            self.form.set_values(values)

    def mark(self, error: InputError | None) -> bool:
        return self.form is not None and self.form.mark(error) is not None

    def _show_choice(self) -> None:
        sampler, old = self.sampler, self.form
        about = sampler.description if sampler and not sampler.approximate else ""
        (self.about.say if self._described else self.choice.setStatusTip)(about)
        self.caution.say(sampler.description if sampler and sampler.approximate else "")
        if sampler and (old is None or old.model is not sampler.Parameters):
            form = Form(sampler.Parameters, self)
            form.set_values(self.parameters())
            form.changed.connect(self.changed)
            form.complained.connect(lambda _, text: self.complained.emit(text))
            self._forms[self.value()] = form
            self._layout.addWidget(form)
            if old is not None:
                discard(old)
        for form in self._forms.values():
            form.setVisible(form is self.form and bool(form.rows))
