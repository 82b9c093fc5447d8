"""Finds plugins and loads each on its own, so that a broken one is a value and not a crash."""

import hashlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import pluggy

from mcstudio.api import hooks
from mcstudio.api.estimator import AnyEstimator, Estimator
from mcstudio.api.parameters import Parameters
from mcstudio.api.samplers import KINDS, Sampler
from mcstudio.core import home
from mcstudio.core.errors import suggestion

Component: TypeAlias = type[Sampler] | type[AnyEstimator]
FILE_MODULE_PREFIX = "mcstudio_file_plugin_"
#: By name, the modules that single files have imported from their own folders.
_helpers: dict[str, Path] = {}
HOOKS = {"mcstudio_samplers": Sampler, "mcstudio_estimators": Estimator}


@dataclass(frozen=True)
class PluginSource:
    """Where a plugin comes from."""

    name: str
    #: "built-in", a package's name, or a file's path.
    origin: str
    #: A package's version, or a digest of a file's content.
    version: str
    load: Callable[[], object]

    @property
    def built_in(self) -> bool:
        return self.origin == "built-in"


@dataclass(frozen=True)
class Plugin:
    source: PluginSource
    components: tuple[Component, ...] = ()
    enabled: bool = True
    error: str = ""
    traceback: str = ""


class PluginError(Exception):
    """A plugin that imports, but breaks a rule of the API."""


def key_of(component: Component) -> str:
    """A component's full name, such as "normal/clt" or "estimator/pi"."""
    return f"{component.kind if issubclass(component, Sampler) else 'estimator'}/{component.name}"


def sources() -> Iterator[PluginSource]:
    """Built-ins first, so that they keep their names, then other packages, then single files."""
    packages = []
    # Reading a distribution's metadata is slow, and all of its entry points share one.
    described: dict[int, tuple[str, str]] = {}
    for point in metadata.entry_points(group="mcstudio"):
        assert point.dist is not None
        if id(point.dist) not in described:
            name = point.dist.name
            described[id(point.dist)] = "built-in" if name == "mcstudio" else name, point.dist.version
        packages.append(PluginSource(point.name, *described[id(point.dist)], point.load))
    yield from sorted(packages, key=lambda source: (not source.built_in, source.origin))
    for folder in dict.fromkeys(folder.resolve() for folder in home.plugin_folders()):
        for path in sorted(folder.glob("[!_.]*.py")):
            yield PluginSource(path.stem, str(path), _digest(path), partial(_run_file, path))


def forget_removed_files() -> None:
    """Free the stored names of their records, since such a file may only have been renamed."""
    for name in [name for name in list(sys.modules) if name.startswith(FILE_MODULE_PREFIX)]:
        if not Path(sys.modules[name].__file__ or "").exists():
            del sys.modules[name]


def _digest(*paths: Path) -> str:
    try:
        return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]
    except OSError:  # Loading it reports the cause.
        return ""


def _run_file(path: Path) -> ModuleType:
    """Modules that it imports from its own folder are part of it, and are read afresh with it."""
    for name in _helpers:
        sys.modules.pop(name, None)
    # The name is stable because stored tallies and the kernel cache refer to it.
    module = ModuleType(FILE_MODULE_PREFIX + path.stem)
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # An edit within the same second would leave bytecode stale.
    before, writes_none, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.dont_write_bytecode = writes_none
        for name in sys.modules.copy().keys() - before:
            file = Path(getattr(sys.modules.get(name), "__file__", None) or sys.prefix).resolve()
            if file.is_relative_to(path.parent) and not file.is_relative_to(Path(sys.prefix).resolve()):
                _helpers[name] = file
    return module


def load(source: PluginSource) -> Plugin:
    try:
        module = source.load()
        if getattr(module, "__file__", None) == source.origin:
            helpers = [file for name, file in sorted(_helpers.items()) if name in sys.modules]
            source = replace(source, version=_digest(Path(source.origin), *helpers))
        return Plugin(source, _components(module))
    except (Exception, SystemExit) as error:
        message = str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"
        return Plugin(source, error=message, traceback="".join(traceback.format_exception(error)))


def _components(module: object) -> tuple[Component, ...]:
    wanted = getattr(module, "MCSTUDIO_API", hooks.API_VERSION)
    if wanted != hooks.API_VERSION:
        raise PluginError(f"It needs plugin API version {wanted}; this release has {hooks.API_VERSION}.")
    manager = pluggy.PluginManager("mcstudio")
    manager.add_hookspecs(hooks)
    manager.register(module)
    for caller in manager.get_hookcallers(module) or []:
        if not caller.has_spec():
            raise PluginError(f"There is no hook '{caller.name}'. {suggestion(caller.name, HOOKS)}")
    found = [
        checked(component, base)
        for hook, base in HOOKS.items()
        for returned in getattr(manager.hook, hook)()
        for component in returned
    ]
    if not found:
        raise PluginError(f"It adds nothing. Return its classes from {' or '.join(HOOKS)}, under @hookimpl.")
    return tuple(found)


def checked(component: Any, base: type) -> Component:
    if not (isinstance(component, type) and issubclass(component, base)):
        raise PluginError(f"A hook returned {component!r}, which is not a subclass of {base.__name__}.")
    found: Any = component
    for attribute in ("name", "description", *(() if base is Sampler else ("title",))):
        if not isinstance(getattr(found, attribute, None), str):
            raise PluginError(f"{found.__name__} needs a '{attribute}'.")
    if not re.fullmatch(r"\w[\w.-]*", found.name):
        raise PluginError(f"The name '{found.name}' may hold only letters, digits, '-', '_' and '.'.")
    if inspect.isabstract(found):
        raise PluginError(f"{found.__name__} must define {', '.join(sorted(found.__abstractmethods__))}.")
    if not (isinstance(found.Parameters, type) and issubclass(found.Parameters, Parameters)):
        raise PluginError(f"{found.__name__}.Parameters must be a subclass of mcstudio.api.Parameters.")
    if not isinstance(found.state_version, int | None):
        raise PluginError(f"{found.__name__}.state_version must be a whole number.")
    if base is Sampler:
        if isinstance(found.uses, str) or not set(found.uses) <= set(KINDS):
            raise PluginError(f"{found.__name__}.uses must be a tuple of kinds, such as ('normal',).")
        if getattr(found, "kind", None) not in KINDS:
            raise PluginError(f"{found.__name__} must subclass one kind of sampler, such as NormalSampler.")
        if found.draw.__module__ == found.fill.__module__ == Sampler.__module__:
            raise PluginError(f"{found.__name__} must define draw or fill.")
    return found  # type: ignore[no-any-return]
