"""What the speed and calibration suites share."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Row:
    """The same work done by MC Studio and by its peers. The fastest peer sets the ratio."""

    work: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]]
    #: The wanted ratio of the peer's time to ours.
    target: float
    #: How many units of work one call does, and their name.
    units: float = 1
    unit: str = "run"
    rounds: int = 7
    #: The share of the work that the peers do, where all would take too long. Their times are scaled up.
    peer_share: float = 1


@dataclass(frozen=True)
class Problem:
    """A study without a seed, and the true values of some of its estimates."""

    name: str
    study: Mapping[str, Any]
    truth: Mapping[str, float]
    #: Why coverage may exceed 97%, such as "guaranteed" or "discrete".
    conservative: str = ""
    #: Whether the test suite runs it too, on fewer seeds.
    quick: bool = False


def modules_of(package: ModuleType, wanted: list[str]) -> Iterator[ModuleType]:
    for found in pkgutil.iter_modules(package.__path__):
        if not found.name.startswith("_") and (not wanted or found.name in wanted):
            yield importlib.import_module(f"{package.__name__}.{found.name}")
