"""A kernel that runs is the code that was imported, whatever the state of its cache."""

import os
import sys
import types
from pathlib import Path

import pytest

from mcstudio.core import kernels

KERNEL = """
from typing import NamedTuple
import numpy as np
from numba.extending import overload
from mcstudio.api import kernel
import constants
from constants import STEP, TABLE, twice

class Pair(NamedTuple):
    first: float; second: float

def half(x): ...

@overload(half)
def _half(x):
    return lambda x: x / 2

@kernel
def compute(pair, shift=0.25):
    return 1000.0 + STEP + constants.OTHER + TABLE[1] + twice(pair.first) + half(16.0) + shift

def result():
    return compute(Pair(first=1.0, second=50.0))
"""
CONSTANTS = """
import numpy as np
from mcstudio.api import kernel
STEP = 100
OTHER = 10.0
TABLE = np.array([0.0, 0.5])

@kernel
def twice(x):
    return 2 * x
"""
RESULT = 1120.75


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports both files afresh, after an edit that leaves their time stamps as they were."""

    def import_both(old="", new=""):
        for name, source in (("constants", CONSTANTS), ("mine", KERNEL)):
            path, module = tmp_path / f"{name}.py", types.ModuleType(name)
            path.write_text(source.replace(old, new))
            os.utime(path, (1e9, 1e9))
            monkeypatch.setitem(sys.modules, name, module)
            exec(compile(path.read_text(), path, "exec"), vars(module))
        return module

    return import_both


def cached(module):
    return list(Path(module.compute._dispatcher().stats.cache_path).glob("mine.*.nbc"))


def was_loaded(module):
    return bool(module.compute._dispatcher().stats.cache_hits)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("1000.0", "2000.0", 1000),
        ("STEP = 100", "STEP = 300", 200),
        ("OTHER = 10.0", "OTHER = 30.0", 20),
        ("0.0, 0.5", "0.0, 1.5", 1),
        ("2 * x", "5 * x", 3),
        ("x / 2", "x / 4", -4),
        ("shift=0.25", "shift=0.75", 0.5),
        ("first: float; second: float", "second: float; first: float", 0),
    ],
)
def test_an_edit_of_anything_that_is_compiled_in_takes_effect(load, old, new, change):
    assert load().result() == RESULT
    assert load(old, new).result() == RESULT + change


def test_an_edit_between_import_and_first_call_takes_effect_at_the_next_import(load, tmp_path, monkeypatch):
    monkeypatch.setattr("mcstudio.core.kernel_cache.MOST_FILES", 1)
    module = load()
    (tmp_path / "mine.py").write_text(KERNEL.replace("1000.0", "2000.0"))
    os.utime(tmp_path / "mine.py", (1e9, 1e9))
    assert module.result() == RESULT
    edited = load("1000.0", "2000.0")
    assert edited.result() == RESULT + 1000
    assert len(cached(edited)) == 1


def test_a_damaged_cache_is_a_miss_and_is_mended(load):
    module = load()
    module.result()
    (path,) = cached(module)
    whole = path.read_bytes()
    for damaged in (b"", whole[:2000] + bytes(100) + whole[2100:]):
        path.write_bytes(damaged)
        for expected in (False, True):
            module = load()
            assert (module.result(), was_loaded(module)) == (RESULT, expected)


def test_a_cache_that_cannot_be_written_is_a_miss(load, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert load().result() == RESULT


def test_a_kernel_without_a_file_compiles():
    scope = {}
    exec("def double(x):\n    return 2 * x", scope)
    assert kernels.kernel(scope["double"])(4) == 8
