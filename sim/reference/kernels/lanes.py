"""One value for each of several runs, held in the processor's vector registers.

An array made by `zeros` has a record a row, and its type tells the compiler how many runs that holds.
`get` and `put` move a row to and from a `Lanes` value, on which + - * / and the functions below act for
every run at once. A kernel is thus written as if for one run, and compiled for each width that it meets.

A single run would leave all but one lane idle, so loops over neurons go by *bands*. For a single run, a band
is as many rows as fill a cache line. Otherwise it is one row. The last band may overhang the rows that are
wanted, so every array that is read or written in bands comes from `zeros`, which leaves room.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import ArrayLike, DTypeLike, NDArray

_FLAGS = ("contract", "nsz")
_CACHE_LINE = 64
# The bytes of a row that a tile works on at once. Its four sums have to fit in the registers, with room to spare.
_SLICE = 256 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 64


def zeros(count: int, width: int, precision: DTypeLike) -> NDArray[Any]:
    """`count` rows of `width` runs. `rows[i].run[k]`, or `rows["run"]` outside a kernel, reaches one value."""
    record = np.dtype([("run", precision, (width,))], align=True)
    memory = np.zeros(count * record.itemsize + 2 * _CACHE_LINE, np.uint8)
    # A row that straddled cache lines would take twice the loads.
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + count * record.itemsize].view(record)


def filled(values: NDArray[Any], precision: DTypeLike) -> NDArray[Any]:
    """Rows that hold `values`, shape (rows, runs)."""
    rows = zeros(len(values), values.shape[1], precision)
    rows["run"] = values
    return rows


def padded(values: ArrayLike, precision: DTypeLike) -> NDArray[Any]:
    """A flat copy of `values`, for `band_of` to read."""
    return filled(np.reshape(values, (-1, 1)), precision).view(precision)


def rows_in_band(width: int, precision: DTypeLike) -> int:
    return _CACHE_LINE // np.dtype(precision).itemsize if width == 1 else 1


class Lanes(types.Type):  # type: ignore[misc]
    """numba's name for an LLVM vector."""

    def __init__(self, scalar: Any, width: int) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(f"Lanes({scalar}, {width})")

    @staticmethod
    def of(rows: Any) -> Lanes:
        """The type of one of these rows. A plain array's rows have one lane, and `Lanes` stand for themselves."""
        if isinstance(rows, Lanes):
            return rows
        if isinstance(rows.dtype, types.Float):
            return Lanes(rows.dtype, 1)
        field = rows.dtype.typeof("run")
        return Lanes(field.dtype, field.shape[0])

    @property
    def height(self) -> int:
        """How many such rows make a band."""
        return rows_in_band(self.width, self.scalar.name)

    @property
    def band(self) -> Lanes:
        return Lanes(self.scalar, self.width * self.height)

    @property
    def slice(self) -> Lanes:
        return Lanes(self.scalar, min(self.width, _SLICE * 8 // self.scalar.bitwidth))


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        scalar = manager.lookup(lanes.scalar).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(scalar, lanes.width))


def _address(context: Any, builder: Any, kinds: Any, values: Any, lanes: Lanes) -> Any:
    """Where `lanes` start, given an array and an index that counts rows, or slices if those are smaller."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    stride = min(Lanes.of(kinds[0]).width, lanes.width) * lanes.scalar.bitwidth // 8
    offset = builder.mul(context.cast(builder, values[1], kinds[1], types.intp), cgutils.intp_t(stride))
    start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    return builder.bitcast(start, context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A value as `lanes`. A number is rounded to their precision and repeated, and so is a single lane."""
    if kind == lanes:
        return value
    if not isinstance(kind, Lanes):
        blank = ir.Constant(context.get_value_type(lanes), None)
        value = builder.insert_element(
            blank, context.cast(builder, value, kind, lanes.scalar), cgutils.int32_t(0)
        )
    return builder.shuffle_vector(
        value, value, ir.Constant(ir.VectorType(cgutils.int32_t, lanes.width), None)
    )


def _accessors(shape: Callable[[Any], Lanes]) -> tuple[Any, Any]:
    def get(typing: Any, rows: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature.args, arguments, shape(rows)), align=4)

        return shape(rows)(rows, index), emit

    def put(typing: Any, rows: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = _spread(context, builder, arguments[2], value, shape(rows))
            builder.store(vector, _address(context, builder, signature.args, arguments, shape(rows)), align=4)

        return types.void(rows, index, value), emit

    return intrinsic(get), intrinsic(put)


def _band_of(typing: Any, rows: Any, values: Any, index: Any) -> Any:
    row = Lanes.of(rows)
    read = Lanes(values.dtype, row.height)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_address(context, builder, signature.args[1:], arguments[1:], read), align=4)
        return _spread(context, builder, vector, read, row.band)

    return row.band(rows, values, index), emit


def _count(count: Callable[[Lanes], int]) -> Any:
    return intrinsic(
        lambda typing, rows: (types.intp(rows), lambda *_: cgutils.intp_t(count(Lanes.of(rows))))
    )


def _like(typing: Any, rows: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[1], value, Lanes.of(rows))

    return Lanes.of(rows)(rows, value), emit


def _by_width(typing: Any, rows: Any, single: Any, several: Any) -> Any:
    chosen = single if Lanes.of(rows).width == 1 else several
    return chosen(rows, single, several), lambda context, *_: context.get_dummy_value()


def _widest(a: Any, b: Any) -> Any:
    """The type of a result, or None if neither operand is `Lanes`."""
    return max(
        (each for each in (a, b) if isinstance(each, Lanes)), key=lambda each: each.width, default=None
    )


def _emitter(instruction: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(
            builder, *(_spread(context, builder, *pair, signature.return_type) for pair in pairs)
        )

    return emit


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, a, b: (_widest(a, b)(a, b), _emitter(instruction)))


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
    emit = _emitter(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))
    type_callable(symbol)(lambda context: _widest)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(symbol, *operands)(emit)


#: get(rows, i) and put(rows, i, value) move row i. The other two move the band that starts there.
get, put = _accessors(Lanes.of)
get_band, put_band = _accessors(lambda rows: Lanes.of(rows).band)
#: height(rows) counts the rows in a band. band_of(rows, values, i) gives them values[i], values[i + 1] and so on.
height, band_of = _count(lambda row: row.height), intrinsic(_band_of)
#: Each row is cut into slices(rows) slices, which are numbered on from one row to the next.
slices = _count(lambda row: row.width // row.slice.width)
get_slice, put_slice = _accessors(lambda rows: Lanes.of(rows).slice)
#: like(rows, number) is that number for each of the rows' runs.
like = intrinsic(_like)
#: by_width(rows, f, g) is the function f for a single run, and otherwise g. Only that one is compiled.
by_width = intrinsic(_by_width)
sqrt, log, magnitude = _unary("sqrt"), _unary("log"), _unary("fabs")
copysign = _binary(lambda builder, a, b: _call(builder, "copysign", a, b))
least = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
most = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")
