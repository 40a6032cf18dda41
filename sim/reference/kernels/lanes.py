"""One value for each of several runs, held in the processor's vector registers.

An array made by `zeros` has a record a row, and its type tells the compiler how many runs that holds.
`get` and `put` move a row to and from a `Lanes` value, on which + - * / and the functions below act for
every run at once. A kernel is thus written as if for one run, and compiled for each width that it meets.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

_FLAGS = ("contract", "arcp", "nsz")
_CACHE_LINE = 64


def zeros(count: int, width: int, precision: DTypeLike) -> NDArray[Any]:
    """`count` rows of `width` runs. `rows[i].run[k]`, or `rows["run"]` outside a kernel, reaches one value."""
    record = np.dtype([("run", precision, (width,))], align=True)
    memory = np.zeros(count * record.itemsize + _CACHE_LINE, np.uint8)
    # A row that straddled cache lines would take twice the loads.
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + count * record.itemsize].view(record)


class Lanes(types.Type):  # type: ignore[misc]
    """numba's name for an LLVM vector."""

    def __init__(self, scalar: Any, width: int) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(f"Lanes({scalar}, {width})")

    @staticmethod
    def of(rows: Any) -> Lanes:
        field = rows.dtype.typeof("run")
        return Lanes(field.dtype, field.shape[0])


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        scalar = manager.lookup(lanes.scalar).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(scalar, lanes.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = builder.bitcast(rows.data, context.get_value_type(Lanes.of(signature.args[0])).as_pointer())
    return builder.gep(first, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A value as `lanes`. A number is rounded to their precision and repeated."""
    if isinstance(kind, Lanes):
        return value
    blank = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, lanes.scalar), ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None))


def _get(typing: Any, rows: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes.of(rows)(rows, index), emit


def _put(typing: Any, rows: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _spread(context, builder, arguments[2], value, Lanes.of(rows))
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return types.void(rows, index, value), emit


def _like(typing: Any, rows: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[1], value, Lanes.of(rows))

    return Lanes.of(rows)(rows, value), emit


def _emitter(instruction: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(
            builder, *(_spread(context, builder, *pair, signature.return_type) for pair in pairs)
        )

    return emit


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, a, b: ((a if isinstance(a, Lanes) else b)(a, b), _emitter(instruction)))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    symbol = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, symbol), vectors)


def _unary(name: str) -> Any:
    def define(typing: Any, a: Any) -> Any:
        return a(a), lambda context, builder, signature, arguments: _call(builder, name, *arguments)

    return intrinsic(define)


def _operator(symbol: Any, instruction: str) -> None:
    def result(a: Any, b: Any) -> Lanes | None:
        return next((each for each in (a, b) if isinstance(each, Lanes)), None)

    emit = _emitter(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))
    type_callable(symbol)(lambda context: result)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(symbol, *operands)(emit)


#: get(rows, i), put(rows, i, value), and like(rows, number): that number for each of the rows' runs.
get, put, like = intrinsic(_get), intrinsic(_put), intrinsic(_like)
sqrt, log, magnitude = _unary("sqrt"), _unary("log"), _unary("fabs")
copysign = _binary(lambda builder, a, b: _call(builder, "copysign", a, b))
least = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
most = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")
