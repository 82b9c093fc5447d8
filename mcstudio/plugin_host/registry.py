"""The samplers and estimators on offer, by name."""

import dataclasses
import threading
from pathlib import Path
from typing import Any

from mcstudio.api.estimator import AnyEstimator
from mcstudio.api.parameters import Parameters
from mcstudio.api.samplers import Sampler
from mcstudio.api.stream import SamplerChoice
from mcstudio.core import home
from mcstudio.core.errors import InputError, suggestion
from mcstudio.files.atomic import write_text
from mcstudio.plugin_host import discovery
from mcstudio.plugin_host.discovery import Plugin, key_of
from mcstudio.plugin_host.guard import guarded

DEFAULT_SAMPLERS = {"uniform": "sfc64", "normal": "ziggurat", "sphere": "gaussian", "design": "random"}


class Registry:
    """Every plugin as it was when this object was made."""

    def __init__(self) -> None:
        self.plugins: list[Plugin] = []
        self._components: dict[str, Any] = {}
        #: The samplers that take no parameters, ready for use: most studies name only these.
        self.without_parameters: dict[str, SamplerChoice] = {}
        self._owners: dict[str, Plugin] = {}
        switched_off = _switched_off()
        discovery.forget_removed_files()
        for source in discovery.sources():
            self._add(
                Plugin(source, enabled=False) if source.name in switched_off else discovery.load(source)
            )

    def _add(self, plugin: Plugin) -> None:
        keys = [key_of(component) for component in plugin.components]
        for key in keys:
            if key in self._owners or keys.count(key) > 1:
                owner = self._owners.get(key, plugin).source
                error = f"The name {key} is taken by the plugin '{owner.name}' ({owner.origin})."
                self.plugins.append(dataclasses.replace(plugin, components=(), error=error))
                return
        self.plugins.append(plugin)
        for key, component in zip(keys, plugin.components, strict=True):
            self._owners[key] = plugin
            if issubclass(component, Sampler) and not plugin.source.built_in:
                component = guarded(component)
            self._components[key] = component
            if issubclass(component, Sampler) and component.Parameters is Parameters:
                self.without_parameters[key] = SamplerChoice(component, Parameters.model_construct())

    def __contains__(self, key: str) -> bool:
        return key in self._components

    def names(self, kind: str) -> list[str]:
        """The names of one kind of sampler, default first, or of the kind "estimator"."""
        names = [key.partition("/")[2] for key in self._components if key.startswith(f"{kind}/")]
        return sorted(names, key=lambda name: name != DEFAULT_SAMPLERS.get(kind))

    def sampler(self, kind: str, name: str) -> type[Sampler]:
        sampler: type[Sampler] = self._find(kind, name, f"{kind} sampler")
        return sampler

    def estimator(self, name: str) -> type[AnyEstimator]:
        estimator: type[AnyEstimator] = self._find("estimator", name, "estimator")
        return estimator

    def owner(self, key: str) -> Plugin:
        """The plugin that supplies a component such as "normal/clt"."""
        return self._owners[key]

    def state_version(self, key: str) -> int | str:
        """What must be the same for a stored run to go on: the component's own number, or else its
        plugin's version."""
        declared: int | None = self._components[key].state_version
        return self.owner(key).source.version if declared is None else declared

    def _find(self, kind: str, name: str, noun: str) -> Any:
        if component := self._components.get(f"{kind}/{name}"):
            return component
        hint = suggestion(name, self.names(kind)) + self.unavailable()
        raise InputError(f"No plugin provides the {noun} '{name}'. {hint}")

    def unavailable(self) -> str:
        """Sentences on the plugins that might have provided a missing name."""
        return "".join(
            f" The plugin '{plugin.source.name}' "
            + (f"failed to load ({plugin.error.rstrip('.')})." if plugin.error else "is switched off.")
            for plugin in self.plugins
            if not plugin.components
        )


_lock = threading.RLock()
_current: Registry | None = None


def current() -> Registry:
    """The registry, loaded on first use."""
    with _lock:
        return _current or reload()


def reload() -> Registry:
    """Read single-file plugins again and look for new packages. Runs under way keep what they had."""
    global _current
    with _lock:
        _current = Registry()
        return _current


def set_enabled(name: str, enabled: bool) -> None:
    """Switch a plugin on or off, from the next `reload` on."""
    names = _switched_off() - {name} if enabled else _switched_off() | {name}
    write_text(_switched_off_file(), "".join(f"{name}\n" for name in sorted(names)))


def _switched_off_file() -> Path:
    return home.data_folder() / "disabled-plugins.txt"


def _switched_off() -> set[str]:
    try:
        return set(_switched_off_file().read_text("utf-8", "replace").splitlines())
    except OSError:
        return set()
