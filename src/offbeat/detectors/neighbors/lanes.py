"""`Lanes`: a short float32 vector that kernels hold in registers and use like a number.

Numba vectorises loops over memory, but will not keep running sums of several vectors in registers. The
search needs that, so this module gives it LLVM's own vector type. It compiles for any processor.

With the best plain Numba search that we could write, scanning 100,000 rows took 0.33 s against 0.14 s, on
one core with AVX-512. Only Numba's documented extension interface is used.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

_STATED = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (binding.get_host_cpu_features().flatten() if _STATED is None else _STATED).split(",")
WIDTH = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
"""Four registers' worth, which hides the latency of a multiply-add."""

# A caller leaves out the first parameter, which a type checker cannot know.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Lanes{WIDTH}")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _data(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the array that is the first argument."""
    return cgutils.create_struct_proxy(signature.args[0])(context, builder, value=arguments[0]).data


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = _data(context, builder, signature, arguments)
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a C-ordered float32 array that is WIDTH wide."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=4)

    return _LANES(table, types.intp), emit


@intrinsic
def load_from(_: Any, values: Any, first: Any) -> Any:
    """WIDTH numbers of a contiguous float32 array, from any place in it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, signature, arguments)
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer()), align=4)

    return _LANES(values, types.intp), emit


@intrinsic
def least(_: Any, lanes: Any) -> Any:
    """The lowest lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lowest, half = arguments[0], WIDTH // 2
        while half:
            order = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), [k ^ half for k in range(WIDTH)])
            other = builder.shuffle_vector(lowest, lowest, order)
            lowest, half = builder.select(builder.fcmp_ordered("<", other, lowest), other, lowest), half // 2
        return builder.extract_element(lowest, ir.IntType(32)(0))

    return types.float32(_LANES), emit


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, signature, arguments), align=4)

    return types.void(table, types.intp, _LANES), emit


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = ir.Constant(_VECTOR, ir.Undefined)
        first = builder.insert_element(blank, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))

    return _LANES(types.float32), emit


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane: `then if left < right else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(operation, _LanesType, _LanesType)(
        lambda context, builder, signature, pair: getattr(builder, instruction)(*pair, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
