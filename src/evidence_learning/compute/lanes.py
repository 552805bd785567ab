"""Compiled code that works on several lanes at once. On a CPU, the lanes are a SIMD vector.

A loop is written as if for one lane. Arithmetic spreads a plain number, or a value with a single
lane, over all lanes. The compiler cannot find this parallelism itself, as it runs across
recurrences. `lanes_cuda.py` gives the same names their meaning on a GPU.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_jitable,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

# Sums keep their order, so a lane's result does not depend on what the other lanes hold.
_FLAGS = ("contract",)
_CACHE_LINE = 64


class Lanes(types.Type):
    """Numba's type for a number in each lane."""

    def __init__(self, number: types.Type, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Lanes({number}, {count})")

    def can_convert_from(self, _typing: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if _count(other) <= 1 and _is_value(other) else None

    def unify(self, _typing: Any, other: types.Type) -> types.Type | None:
        return self if self.can_convert_from(_typing, other) else None


def _is_value(kind: Any) -> bool:
    return isinstance(kind, Lanes | types.Number)


def _count(*kinds: Any) -> int:
    return max((kind.count for kind in kinds if isinstance(kind, Lanes)), default=0)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.number).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


@lower_cast(types.Number, Lanes)
def _in_every_lane(context: Any, builder: Any, number: Any, lanes: Lanes, value: Any) -> Any:
    empty = context.get_constant_undef(lanes)
    value = context.cast(builder, value, number, lanes.number)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    return _shuffled(builder, first, [0] * lanes.count)


@lower_cast(Lanes, Lanes)
def _widened(_context: Any, builder: Any, _single: Lanes, lanes: Lanes, value: Any) -> Any:
    return _shuffled(builder, value, [0] * lanes.count)


def _lanewise(function: Callable, build: Callable) -> None:
    """Define a function of one or two values, of which at least one has lanes."""

    def typed(a: Any, b: Any = None) -> Lanes | None:
        return max(a, b, key=_count) if _count(a, b) else None

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return build(builder, *(context.cast(builder, *x, signature.return_type) for x in given))

    type_callable(function)(lambda _typing: typed)
    for arguments in ([Lanes], [Lanes, Lanes], [Lanes, types.Number], [types.Number, Lanes]):
        lower_builtin(function, *arguments)(lowered)


def _instruction(name: str) -> Callable:
    return lambda builder, *values: getattr(builder, name)(*values, flags=_FLAGS)


def _llvm_function(name: str) -> Callable:
    def build(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * len(values)),
            f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}",
        )
        return builder.call(function, values)

    return build


def _choice(comparison: str) -> Callable:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def if_positive(condition: Any, value: Any) -> Any:
    """The value, or 0 where the condition is NaN or not positive."""
    raise NotImplementedError("This exists only in compiled code.")


def if_zero(condition: Any, value: Any) -> Any:
    """The value, or 0 where the condition is not 0."""
    raise NotImplementedError("This exists only in compiled code.")


def _mask(comparison: str) -> Callable:
    def build(builder: Any, condition: Any, value: Any) -> Any:
        zero = value.type(None)
        return builder.select(builder.fcmp_ordered(comparison, condition, zero), value, zero)

    return build


def _power_of_two(builder: Any, whole: Any) -> Any:
    """A whole number, written into the exponent's bits."""
    real = np.finfo(np.float32 if whole.type.element == ir.FloatType() else np.float64)
    bits = ir.VectorType(ir.IntType(real.bits), whole.type.count)
    biased = builder.add(builder.fptosi(whole, bits), bits(real.maxexp - 1))
    return builder.bitcast(builder.shl(biased, bits(real.nmant)), whole.type)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _lanewise(getattr(operator, _name), _instruction(_code))
    _lanewise(getattr(operator, f"i{_name}"), _instruction(_code))
_lanewise(operator.neg, _instruction("fneg"))
_lanewise(abs, _llvm_function("fabs"))
_lanewise(math.copysign, _llvm_function("copysign"))
_lanewise(math.sqrt, _llvm_function("sqrt"))
_lanewise(round, _llvm_function("rint"))
_lanewise(min, _choice("<"))
_lanewise(max, _choice(">"))
_lanewise(if_positive, _mask(">"))
_lanewise(if_zero, _mask("=="))
_lanewise(np.exp2, _power_of_two)


@overload(math.exp, inline="always")
def _exp(x: Any) -> Callable | None:
    """The C library's takes one number at a time. This one is as accurate, and keeps NaN."""
    if not isinstance(x, Lanes):
        return None
    real = np.finfo(x.number.name)
    limit, log2 = (real.maxexp - 2) * math.log(2), math.log(2)
    series = tuple(1 / math.factorial(n) for n in range(7 if real.bits == 32 else 13, -1, -1))

    def exp(x: Any) -> Any:
        x = max(-limit, min(limit, x))
        whole = round(x * (1 / log2))
        rest = x - whole * log2
        square, odd, even = rest * rest, series[0], series[1]
        for n in range(2, len(series), 2):  # two chains, which take half as long as one
            odd, even = odd * square + series[n], even * square + series[n + 1]
        return (even + odd * rest) * np.exp2(whole)

    return exp


@register_jitable
def own_groups(count: int) -> range:
    """The groups that these lanes work on, one after the other."""
    return range(count)


@register_jitable
def own_group() -> int:
    """Which of the groups that run at the same time these lanes are. A CPU runs one."""
    return 0


def _array(
    context: Any, builder: Any, kind: types.Array, data: Any, shape: list, owner: Any
) -> Any:
    size = context.get_constant(types.intp, context.get_abi_sizeof(data.type.pointee))
    strides = [size]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data, shape, strides, size, meminfo=owner)
    return impl_ret_borrowed(context, builder, kind, array._getvalue())


@intrinsic(prefer_literal=True)
def _own_lane(_typing: Any, array: Any, lanes: Any) -> Any:
    """`array[..., lane]`, for a contiguous array whose last axis has this many lanes."""
    assert array.layout == "C"
    view = types.Array(Lanes(array.dtype, lanes.literal_value), array.ndim - 1, "C", aligned=False)

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        whole = context.make_array(array)(context, builder, values[0])
        data = builder.bitcast(whole.data, context.get_data_type(view.dtype).as_pointer())
        shape = cgutils.unpack_tuple(builder, whole.shape)[:-1]
        return _array(context, builder, view, data, shape, whole.meminfo)

    return view(array, lanes), build


@intrinsic(prefer_literal=True)
def _scratch(_typing: Any, size: Any, real: Any, lanes: Any) -> Any:
    """Each lane's own vector of constant size. It is on the stack, or else in registers."""
    vector = types.Array(Lanes(real.instance_type, lanes.literal_value), 1, "C")

    def build(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(vector.dtype), size.literal_value)
        length = context.get_constant(types.intp, size.literal_value)
        return _array(context, builder, vector, data, [length], None)

    return vector(size, real, lanes), build


def _places(context: Any, builder: Any, signature: Any, values: Any) -> Iterator[tuple[Any, Any]]:
    """Each lane's number, and the address that its index names."""
    kind, index = signature.args[:2]
    array, lanes = context.make_array(kind)(context, builder, values[0]), _count(*index)
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    spread = [context.cast(builder, *part, Lanes(types.int64, lanes)) for part in parts]
    for lane in map(cgutils.int32_t, range(lanes)):
        own = [builder.extract_element(part, lane) for part in spread]
        yield lane, cgutils.get_item_pointer(context, builder, kind, array, own)


@intrinsic
def _take(_typing: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for a tuple of indices of which at least one has lanes."""
    lanes = Lanes(array.dtype, _count(*index))

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.get_constant_undef(lanes)
        for lane, place in _places(context, builder, signature, values):
            result = builder.insert_element(result, builder.load(place), lane)
        return result

    return lanes(array, index), build


@intrinsic
def _put(_typing: Any, array: Any, index: Any, _value: Any) -> Any:
    """`array[index] = value`. Lanes that have the same index must have the same value."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for lane, place in _places(context, builder, signature, values):
            builder.store(builder.extract_element(values[2], lane), place)
        return context.get_dummy_value()

    return types.none(array, index, Lanes(array.dtype, _count(*index))), build


@intrinsic
def _sum_over_lanes(_typing: Any, value: Any) -> Any:
    """The sum of all lanes' numbers, as a single lane."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        total = values[0]
        while half := total.type.count // 2:
            halves = (_shuffled(builder, total, [*range(n, n + half)]) for n in (0, half))
            total = builder.fadd(*halves)
        return total

    return (Lanes(value.number, 1)(value), build) if _count(value) else None


@intrinsic
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache. The index may be out of bounds."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        whole = context.make_array(array)(context, builder, values[0])
        parts = cgutils.unpack_tuple(builder, values[1])
        place = cgutils.get_item_pointer(context, builder, array, whole, parts)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for byte in range(0, context.get_abi_sizeof(place.type.pointee), _CACHE_LINE):
            line = cgutils.pointer_add(builder, place, byte, kind.args[0])
            builder.call(hint, [line, *map(cgutils.int32_t, (0, 2, 1))])  # read, keep, data
        return context.get_dummy_value()

    return types.none(array, index), build


prefetch: Any = _prefetch
own_lane: Any = _own_lane
scratch: Any = _scratch
take: Any = _take
put: Any = _put
sum_over_lanes: Any = _sum_over_lanes
