"""A row of sixteen numbers as one SIMD value, for kernels.

A *panel* is a C-ordered array of shape (rows, 16), float32 or float64: sixteen interleaved vectors.
Numba does not keep a short row in vector registers by itself, so these functions say it outright.
Lanes have `+`, `-` and `*`, with each other or with a number, each rounded on its own. No index is checked.

This module imports Numba. Import it, and any module that uses it, only when the work begins.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
CACHE_LINE = 64
#: The annotation for a value that exists only inside kernels.
Lanes: TypeAlias = Any


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


register_model(LanesType)(_Model)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Lanes]] = intrinsic


def _is_panel(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in types.real_domain


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    panel, row = signature.args[:2]
    data = context.make_array(panel)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, context.get_value_type(LanesType(panel.dtype)).as_pointer())
    return builder.gep(rows, [context.cast(builder, arguments[1], row, types.intp)])


def _converted(context: Any, builder: Any, value: Any, source: Any, target: LanesType) -> Any:
    """Lanes of either precision, or one number for all of them, as lanes of the target's precision."""
    vector = context.get_value_type(target)
    if not isinstance(source, LanesType):
        number = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(ir.Undefined), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))
    if source == target:
        return value
    return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, vector)


@_intrinsic
def load(typing: Any, panel: Any, row: Any) -> Any:
    """`load(panel, row)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (LanesType(panel.dtype)(panel, row), emit) if _is_panel(panel) else None


@_intrinsic
def store(typing: Any, panel: Any, row: Any, value: Any) -> Any:
    """`store(panel, row, value)`, in the panel's precision."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _converted(context, builder, arguments[2], value, LanesType(panel.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(panel, row, value), emit) if _is_panel(panel) else None


def _fetch(builder: Any, pointer: Any) -> None:
    # For reading, to keep in every level, as data.
    given = [pointer, *map(cgutils.int32_t, (0, 3, 1))]
    kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)


@_intrinsic
def prefetch(typing: Any, panel: Any, row: Any) -> Any:
    """`prefetch(panel, row)` starts to bring a row into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        for offset in range(0, WIDTH * panel.dtype.bitwidth // 8, CACHE_LINE):
            _fetch(builder, builder.gep(first, [cgutils.intp_t(offset)]))

    return (types.none(panel, row), emit) if _is_panel(panel) else None


@_intrinsic
def prefetch_address(typing: Any, address: Any) -> Any:
    """The same for one cache line. The address need not be valid."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _fetch(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t))

    return types.none(types.intp), emit


@_intrinsic
def like(typing: Any, panel: Any, value: Any) -> Any:
    """`like(panel, value)`: lanes, or a number such as 0, as lanes of the panel's precision."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _converted(context, builder, arguments[1], value, signature.return_type)

    return LanesType(panel.dtype)(panel, value), emit


def _operation(operands: tuple[Any, ...], instruction: str) -> Any:
    """Its precision is that of the most precise lanes among its operands. Numbers do not count."""
    result = LanesType(max(each.dtype for each in operands if isinstance(each, LanesType)))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            _converted(context, builder, *each, result) for each in zip(arguments, operands, strict=True)
        ]
        if not instruction.startswith("llvm."):
            return getattr(builder, instruction)(*values)
        kind = ir.FunctionType(values[0].type, [value.type for value in values])
        name = f"{instruction}.v{WIDTH}f{result.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return result(*operands), emit


@_intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`multiply_add(a, b, c)` is a*b + c, in one instruction where the processor has it."""
    return _operation((a, b, c), "llvm.fmuladd")


@_intrinsic
def rounded_once(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`rounded_once(a, b, c)` is a*b + c with one rounding on any processor, though slowly on an old one."""
    return _operation((a, b, c), "llvm.fma")


def _define(symbols: tuple[Any, ...], instruction: str) -> None:
    apply = _intrinsic(lambda typing, a, b: _operation((a, b), instruction))

    def choose(a: Any, b: Any) -> Any:
        return implementation if isinstance(a, LanesType) or isinstance(b, LanesType) else None

    def implementation(a: Any, b: Any) -> Any:
        return apply(a, b)

    for symbol in symbols:
        overload(symbol, strict=False, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
