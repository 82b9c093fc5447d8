"""Writes a new plugin that already works, as one file or as an installable package."""

import importlib.util
import os
import re
import unicodedata
from importlib import resources
from pathlib import Path
from string import Template

from mcstudio.api.samplers import KINDS
from mcstudio.core.errors import InputError, suggestion
from mcstudio.files.atomic import write_text
from mcstudio.plugin_host import registry

PLUGIN_KINDS = (*KINDS, "estimator")
LONGEST_NAME = 60


def component_name(name: str) -> str:
    """What studies will call it: "My Sampler" becomes "my-sampler"."""
    if len(name) > LONGEST_NAME:
        raise InputError(f"A plugin's name may have at most {LONGEST_NAME} characters.", "name")
    if re.search(r"[/\\]", name) or not name.isprintable():
        raise InputError(f"Give a name such as my-sampler, not {name!r}.", "name")
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", unaccented.lower())
    if not words:
        raise InputError("A plugin's name needs a letter from a to z, or a digit.", "name")
    return "-".join(words).removeprefix("mcstudio-")


def try_it(name: str, kind: str) -> str:
    """The command that shows a new plugin at work."""
    short = component_name(name)
    return f"mcstudio run {short}" if kind == "estimator" else f"mcstudio check {kind}/{short}"


def write_single_file(folder: Path, name: str, kind: str) -> Path:
    """Write a plugin into a plugin folder, and return its path. Never overwrites."""
    fields = _fields(name, kind)
    path = folder / f"{fields['name'].replace('-', '_')}.py"
    _refuse_to_overwrite(path)
    write_text(path, _filled(f"{kind}.py", fields))
    return path


def write_package(parent: Path, name: str, kind: str) -> Path:
    """Write a package into the new folder `parent / name`, and return its module's path. Never overwrites."""
    fields = _fields(name, kind)
    module, folder = fields["module"], parent / name
    _refuse_to_overwrite(folder)
    if importlib.util.find_spec(module):
        raise InputError(f"Its module would be {module}, which is taken. Choose another name.", "name")
    templates = {
        f"{module}.py": f"{kind}.py",
        f"tests/test_{module}.py": "test_estimator.py" if kind == "estimator" else "test_sampler.py",
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
    }
    for path, template in templates.items():
        write_text(folder / path, _filled(template, fields))
    return folder / f"{module}.py"


def _fields(name: str, kind: str) -> dict[str, str]:
    if kind not in PLUGIN_KINDS:
        raise InputError(f"Unknown kind '{kind}'. {suggestion(kind, PLUGIN_KINDS)}", "kind")
    short = component_name(name)
    noun = kind if kind == "estimator" else f"{kind} sampler"
    if short in registry.current().names(kind):
        raise InputError(f"The {noun} '{short}' already exists. Choose another name.", "name")
    words = "".join(word.capitalize() for word in short.split("-"))
    return {
        "name": short,
        "title": short.replace("-", " ").capitalize(),
        "kind": kind,
        "kind_noun": noun,
        # The prefix and the kind keep any name clear of keywords, digits and other packages.
        "module": f"mcstudio_{short.replace('-', '_')}",
        "class_name": kind.capitalize() + words if words[0].isdigit() else words + kind.capitalize(),
        "try_it": try_it(name, kind),
    }


def _refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists, and was left as it is. Choose another name.", "name")


def _filled(template: str, fields: dict[str, str]) -> str:
    source = resources.files("mcstudio_resources") / "templates" / f"{template}.tmpl"
    return Template(source.read_text("utf-8")).substitute(fields)
