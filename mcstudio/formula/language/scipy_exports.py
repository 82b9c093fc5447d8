"""Finds the C functions that SciPy exports for Cython."""

import ctypes
import importlib
import re

import scipy


def address_in_scipy(name: str, arguments: int) -> int:
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    # Cython numbers the versions for each type, so the one for doubles is known by its signature.
    wanted = f"double ({'double, ' * arguments}int ".encode()
    for key, capsule in importlib.import_module("scipy.special.cython_special").__pyx_capi__.items():
        if re.fullmatch(rf"(__pyx_fuse_[\d_]+)?{name}", key) and name_of(capsule).startswith(wanted):
            return int(pointer_of(capsule, name_of(capsule)))
    raise LookupError(f"SciPy {scipy.__version__} has no compiled {name}.")
