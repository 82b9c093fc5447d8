"""Picks one sampler, with its description and its own parameters."""

from collections.abc import Mapping
from typing import Any

from mcstudio import registry
from mcstudio.api.samplers import Sampler
from mcstudio.errors import InputError
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.form import Form
from mcstudio.gui.widgets import Choice, Text, column


class SamplerPicker(FieldEditor):
    def __init__(self, kinds: tuple[str, ...]) -> None:
        """Its value is a full name, such as "normal/clt"."""
        super().__init__()
        self.choice = Choice()
        self._samplers: dict[str, type[Sampler]] = {}
        plugins = registry.current()
        for kind in kinds:
            for name in plugins.names(kind):
                sampler = self._samplers[f"{kind}/{name}"] = plugins.sampler(kind, name)
                shown = name if len(kinds) == 1 else f"{kind}/{name}"
                self.choice.add(
                    shown + " (approximate)" * sampler.approximate, f"{kind}/{name}", sampler.description
                )
        self.about, self.caution = Text(style="help"), Text(style="caution")
        self._forms: dict[str, Form] = {}
        self._layout = column(self.choice, self.about, self.caution, on=self, spacing=2)
        self.setFocusProxy(self.choice)
        self.choice.currentIndexChanged.connect(lambda: self._picked())
        self._picked()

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

    def parameters(self) -> dict[str, Any]:
        return self.form.values() if self.form else {}

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        if self.form:
            self.form.set_values(values)

    def mark(self, error: InputError | None) -> bool:
        return self.form is not None and self.form.mark(error) is not None

    def _picked(self) -> None:
        sampler = self.sampler
        self.about.say(sampler.description if sampler and not sampler.approximate else "")
        self.caution.say(sampler.description if sampler and sampler.approximate else "")
        if sampler and sampler.Parameters.model_fields and self.form is None:
            form = self._forms[self.value()] = Form(sampler.Parameters)
            form.set_values({})
            form.changed.connect(self.changed)
            self._layout.addWidget(form)
        for form in self._forms.values():
            form.setVisible(form is self.form)
        self.changed.emit()
