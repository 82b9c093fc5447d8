"""MC Studio: a workbench for Monte Carlo simulation. Importing it loads no Qt."""

import importlib
from typing import TYPE_CHECKING, Any

from mcstudio.core.errors import InputError, RunError

if TYPE_CHECKING:
    from mcstudio.comparison import compare
    from mcstudio.what_if.running import sweep
    from mcstudio.workspace.scripting import export, run, sampler

__all__ = ["InputError", "RunError", "compare", "export", "run", "sampler", "sweep"]

_LAZY = {
    "compare": "mcstudio.comparison",
    "export": "mcstudio.workspace.scripting",
    "run": "mcstudio.workspace.scripting",
    "sampler": "mcstudio.workspace.scripting",
    "sweep": "mcstudio.what_if.running",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the window can appear before NumPy has been imported.
    if name not in _LAZY:
        raise AttributeError(f"module 'mcstudio' has no attribute '{name}'")
    globals()[name] = getattr(importlib.import_module(_LAZY[name]), name)
    return globals()[name]
