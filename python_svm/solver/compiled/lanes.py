"""A number type for Numba that holds 256 bytes of floats, which LLVM keeps in vector registers.

Arithmetic works lane by lane, and a plain number stands for itself in every lane. The compiler's
own vectoriser would pass every partial sum through memory.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from ..base import Array

# Eight AVX2 registers: enough separate sums to keep both multipliers busy.
BYTES = 256
_INDEX = ir.IntType(32)
# Numba's own annotation takes no account of the first argument, which it supplies.
intrinsic: Callable[[Callable], Callable] = extending.intrinsic


def aligned(count: int, dtype: Any, make: Callable[..., Array] = np.zeros) -> Array:
    """A vector that starts on a cache line, as loads across two take twice as long."""
    room = make(count + BYTES, dtype)
    return room[-room.ctypes.data % BYTES // room.itemsize :][:count]


class Lanes(types.Type):
    def __init__(self, dtype: Any, size: int = BYTES) -> None:
        self.dtype, self.count = dtype, 8 * size // dtype.bitwidth
        super().__init__(f"Lanes({self.count} x {dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    empty = context.get_value_type(kind)(ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, kind.dtype), _INDEX(0)
    )
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, kind.count)(None))


def _define(function: Callable, build: Callable[..., Any]) -> Callable:
    """Make a function of lanes and one other argument stand for the instructions of `build`."""

    def result(left: Any, right: Any) -> Lanes | None:
        return next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(
            builder, *(_spread(context, builder, *p, signature.return_type) for p in pairs)
        )

    type_callable(function)(lambda context: result)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *kinds)(lower)
    return function


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _scale(builder: Any, value: Any, power: Any) -> Any:
    bits = 32 if isinstance(value.type.element, ir.FloatType) else 64
    whole = ir.VectorType(ir.IntType(bits), value.type.count)
    exponent = builder.shl(builder.bitcast(power, whole), whole(23 if bits == 32 else 52))
    return builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), value.type)


for _function, _in_place, _name in (
    (operator.add, operator.iadd, "fadd"),
    (operator.sub, operator.isub, "fsub"),
    (operator.mul, operator.imul, "fmul"),
    (operator.truediv, operator.itruediv, "fdiv"),
):
    _define(_function, getattr(ir.IRBuilder, _name))
    _define(_in_place, getattr(ir.IRBuilder, _name))

# The second argument where either is NaN.
larger = _define(lambda a, b: None, _larger)
# The first argument where it exceeds the second, else 0.
beyond = _define(
    lambda a, b: None, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, x.type(None))
)
# The first argument times 2^n, where n is the lowest bits of the second.
scaled = _define(lambda a, b: None, _scale)
# The second argument in every lane, as lanes like the first.
filled = _define(lambda a, b: None, lambda builder, _, value: value)


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Lanes) -> Any:
    array, place = signature.args[:2]
    data = context.make_array(array)(context, builder, values[0]).data
    first = builder.gep(data, [context.cast(builder, values[1], place, types.intp)])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, signature.return_type)
    return builder.load(address, align=4)


@intrinsic
def load(typing: Any, array: Any, place: Any) -> Any:
    """The values of a contiguous array from this place on. Nothing checks that they exist."""
    return Lanes(array.dtype)(array, place), _load


@intrinsic
def load_half(typing: Any, array: Any, place: Any) -> Any:
    """Half as many, for a loop that would otherwise run out of registers."""
    return Lanes(array.dtype, BYTES // 2)(array, place), _load


@intrinsic
def store(typing: Any, array: Any, place: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=4)

    return (types.none(array, place, lanes), lower) if lanes.dtype == array.dtype else None


@intrinsic
def best_lane(typing: Any, lanes: Any) -> Any:
    """The largest value, and the first lane that holds it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest, count = values[0], lanes.count
        while count := count // 2:
            places = (ir.VectorType(_INDEX, count)([*range(k, k + count)]) for k in (0, count))
            rest = _larger(builder, *(builder.shuffle_vector(rest, rest, own) for own in places))
        best = builder.extract_element(rest, _INDEX(0))
        spread = _spread(context, builder, best, lanes.dtype, lanes)
        same = builder.bitcast(
            builder.fcmp_unordered("==", values[0], spread), ir.IntType(lanes.count)
        )
        lane = builder.zext(builder.cttz(same, ir.IntType(1)(1)), ir.IntType(64))
        return context.make_tuple(builder, signature.return_type, [best, lane])

    return types.Tuple([lanes.dtype, types.int64])(lanes), lower


@intrinsic
def lanes_of(typing: Any, array: Any) -> Any:
    """How many of an array's values fill the lanes, as a constant."""
    count = Lanes(array.dtype).count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)
