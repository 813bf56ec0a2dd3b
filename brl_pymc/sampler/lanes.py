"""Lanes: eight floats that compiled code holds as one vector, with arithmetic and logarithms.

A family's evidence is written for single numbers. On lanes, it scores eight cells at once.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, overload, register_model, type_callable

from ..families.special import log, log_gamma
from .blocks import Lowering, intrinsic

LANES = 8

_FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.DoubleType(), ir.IntType(64)))
_ROOT_HALF = 0x3FE6A09E667F3BCD  # its bits
_LOG_2, _LOG_ROOT_2PI = math.log(2), math.log(2 * math.pi) / 2


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def spread(builder: Any, value: Any, count: int) -> Any:
    """One value in each of so many lanes."""
    kind, places = ir.VectorType(value.type, count), ir.VectorType(ir.IntType(32), count)
    first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, places(None))


def pointer(context: Any, builder: Any, signature: Any, given: Any, place: int, kind: Any) -> Any:
    """To a vector of this kind, in the array at `place` of the arguments, at the index after it."""
    array = context.make_array(signature.args[place])(context, builder, given[place])
    index = context.cast(builder, given[place + 1], signature.args[place + 1], types.int64)
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


def _define(operation: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        pair = [each if each.type == _FLOATS else spread(builder, each, LANES) for each in given]
        return getattr(builder, instruction)(*pair, flags=["contract"])

    type_callable(operation)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for kinds in (_LanesType, _LanesType), (_LanesType, types.float64), (types.float64, _LanesType):
        lower_builtin(operation, *kinds)(lower)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def load_lanes(_: Any, array: Any, index: Any) -> Lowering:
    """The floats from this index on, of a C-contiguous array that is read as if it were flat."""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(pointer(context, builder, signature, given, 0, _FLOATS), align=8)

    return _LANES(array, index), lower


@intrinsic
def store_lanes(_: Any, array: Any, index: Any, lanes: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(given[2], pointer(context, builder, signature, given, 0, _FLOATS), align=8)
        return context.get_dummy_value()

    return types.none(array, index, lanes), lower


@intrinsic
def _split(_: Any, lanes: Any) -> Lowering:
    """Positive x as m * 2 ** e, with m within a factor of root 2 from 1."""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        bits, shift = builder.bitcast(given[0], _INTEGERS), _INTEGERS([52] * LANES)
        exponent = builder.ashr(builder.sub(bits, _INTEGERS([_ROOT_HALF] * LANES)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _FLOATS)
        parts = [mantissa, builder.sitofp(exponent, _FLOATS)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_LANES, 2)(lanes), lower


@overload(log, {"forceinline": True})
def _log(x: Any) -> Any:
    def by_series(x: Any) -> Any:
        """log m = 2 artanh((m - 1) / (m + 1)), to the last digit."""
        mantissa, exponent = _split(x)
        s = (mantissa - 1.0) / (mantissa + 1.0)
        q = s * s
        r = q * q
        low = 2.0 + q * (2 / 3) + r * (2 / 5 + q * (2 / 7))
        high = 2 / 9 + q * (2 / 11) + r * (2 / 13 + q * (2 / 15) + r * (2 / 17))
        return exponent * _LOG_2 + s * (low + r * r * high)

    return by_series


@overload(log_gamma, {"forceinline": True})
def _log_gamma(x: Any) -> Any:
    def by_stirling(x: Any) -> Any:
        """Taken six steps up, where the series is good to 1e-11."""
        z, ends = x + 6.0, x * (x + 5.0)
        t = 1.0 / z
        q = t * t
        series = t * (1 / 12 - q * (1 / 360 - q * (1 / 1260 - q * (1 / 1680 - q * (1 / 1188)))))
        steps = log(ends * (ends + 4.0) * (ends + 6.0))
        return (z - 0.5) * log(z) - z + _LOG_ROOT_2PI + series - steps

    return by_stirling
