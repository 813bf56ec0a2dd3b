"""Blocks: eight 64-bit words of row flags, which compiled code holds as one vector.

Their operations are written in LLVM's terms because its auto-vectoriser gives up on loops this
short. LLVM lowers them to whatever the processor has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WORDS = 8
ROWS = 64 * WORDS

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)

type Lowering = tuple[Any, Callable[..., Any]]
# Untyped, because callers do not pass an intrinsic its first argument.
intrinsic: Any = extending.intrinsic


class _BlockType(types.Type):
    pass


_BLOCK = _BlockType("Block")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def empty_blocks(*shape: int) -> np.ndarray:
    """An uninitialised array of blocks, each on a cache line of its own."""
    words = int(np.prod(shape)) * WORDS
    memory = np.empty(words + WORDS, np.uint64)
    start = -memory.ctypes.data // 8 % WORDS
    return memory[start : start + words].reshape(*shape, WORDS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [index])


def _call(builder: Any, name: str, result: Any, block: Any) -> Any:
    kind = ir.FunctionType(result, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WORDS}i64")
    return builder.call(function, [block])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Lowering:
    """The block at this index of a C-contiguous array, read as if it were flat."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _BLOCK(array, index), lower


@intrinsic
def store(_: Any, array: Any, index: Any, block: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, index, block), lower


@intrinsic
def both(_: Any, first: Any, second: Any) -> Lowering:
    return _BLOCK(first, second), lambda _, builder, __, blocks: builder.and_(*blocks)


@intrinsic
def without(_: Any, first: Any, second: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, blocks: Any) -> Any:
        return builder.and_(blocks[0], builder.not_(blocks[1]))

    return _BLOCK(first, second), lower


@intrinsic
def has_rows(_: Any, block: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, blocks: Any) -> Any:
        return builder.icmp_unsigned(
            "!=", _call(builder, "vector.reduce.or", _WORD, *blocks), _WORD(0)
        )

    return types.boolean(block), lower


@intrinsic
def weigh(_: Any, block: Any, shifts: Any) -> Lowering:
    """The total weight of a block's rows, where those of each word weigh 2 ** its shift."""

    def lower(context: Any, builder: Any, signature: Any, blocks: Any) -> Any:
        rows = _call(builder, "ctpop", _VECTOR, blocks[0])
        return _call(builder, "vector.reduce.add", _WORD, builder.shl(rows, blocks[1]))

    return types.uint64(block, shifts), lower
