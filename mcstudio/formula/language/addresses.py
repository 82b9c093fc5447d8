"""Calls a compiled function from a kernel, by an address that is known only when it runs."""

import functools
from typing import Any

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel


def _typed_call(typing_context: Any, address: Any, arguments: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [builder.extract_value(values[1], at) for at in range(len(arguments))]
        operands.append(ir.IntType(32)(0))
        kind = ir.FunctionType(ir.DoubleType(), [each.type for each in operands])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), operands)

    return types.float64(types.int64, types.UniTuple(types.float64, len(arguments))), generate


class _Call:
    """Stands in for Numba's intrinsic, so that importing it is free."""

    def __init__(self) -> None:
        self.__wrapped__ = _typed_call

    def __call__(self, address: int, arguments: tuple[float, ...]) -> float:
        raise TypeError("Only a kernel can call an address.")

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        self._intrinsic = intrinsic(_typed_call)  # Numba holds it only weakly.
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


_call = _Call()


@kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def call_at(address: int, arity: int, a: float, b: float, c: float) -> float:
    if arity == 1:
        return _call(address, (a,))
    return _call(address, (a, b)) if arity == 2 else _call(address, (a, b, c))


@kernel(_nrt=False)
def apply_at(address: int, arity: int, out: Array, a: Array, b: Array, c: Array) -> None:
    for i in range(len(out)):
        out[i] = call_at(address, arity, a[i], b[i], c[i])
