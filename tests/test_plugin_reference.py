"""The API reference keeps up with what plugins can use."""

import importlib
import pkgutil
import re
from pathlib import Path

from mcstudio import api, formula, stats

REFERENCE = (Path(__file__).parent.parent / "docs" / "plugin-api.md").read_text("utf-8")
DOCUMENTED = {word for code in re.findall(r"`([^`\n]+)`", REFERENCE) for word in re.findall(r"\w+", code)}


def test_every_public_name_is_in_the_reference():
    names = {*api.__all__, *formula.__all__}
    for found in pkgutil.iter_modules(stats.__path__):
        names.add(found.name)
        if f"`{found.name}` is the inside of" not in REFERENCE:
            module = importlib.import_module(f"mcstudio.stats.{found.name}")
            names |= {n for n, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__}
    for base in (api.Estimator, api.DesignSampler, api.Stream):
        names |= set(dir(base))
    for record in (api.Batch, api.Schedule, api.Estimate, api.Findings, api.Table, api.Plot):
        names |= set(record.__annotations__)
    assert sorted(name for name in names - DOCUMENTED if not name.startswith("_")) == []
