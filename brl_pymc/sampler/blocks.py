"""Operations on blocks: eight 64-bit words of row flags, handled as one vector.

They are written in LLVM's terms because its auto-vectoriser gives up on loops this short. LLVM
lowers them to whatever the processor has. An argument pair `array, index` means the block at that
index of a C-contiguous array, counted from its start whatever its shape.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WORDS = 8
ROWS = 64 * WORDS

_WORD = ir.IntType(64)
_BLOCK = ir.VectorType(_WORD, WORDS)

type Lowering = tuple[Any, Callable[..., Any]]


def empty_blocks(*shape: int) -> np.ndarray:
    """An uninitialised array of blocks, each on a cache line of its own."""
    words = int(np.prod(shape)) * WORDS
    memory = np.empty(words + WORDS, np.uint64)
    start = -memory.ctypes.data // 8 % WORDS
    return memory[start : start + words].reshape(*shape, WORDS)


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    addresses = []
    for at in range(0, len(arguments), 2):
        array = context.make_array(signature.args[at])(context, builder, arguments[at])
        index = context.cast(builder, arguments[at + 1], signature.args[at + 1], types.int64)
        addresses.append(builder.gep(builder.bitcast(array.data, _BLOCK.as_pointer()), [index]))
    return addresses


def _call(builder: Any, name: str, result: Any, block: Any) -> Any:
    kind = ir.FunctionType(result, [_BLOCK])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WORDS}i64")
    return builder.call(function, [block])


@intrinsic
def shared_weight(_: Any, a: Any, i: Any, b: Any, j: Any, shifts: Any, k: Any) -> Lowering:
    """Total weight of the rows in both a[i] and b[j]; a word's rows weigh 2 ** its shift."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        first, second, shift = (builder.load(address, align=8) for address in addresses)
        rows = _call(builder, "ctpop", _BLOCK, builder.and_(first, second))
        return _call(builder, "vector.reduce.add", _WORD, builder.shl(rows, shift))

    return types.int64(a, i, b, j, shifts, k), lower


@intrinsic
def capture(_: Any, free: Any, i: Any, rule: Any, j: Any, taken: Any, k: Any) -> Lowering:
    """Move the rows of free[i] that are in rule[j] to taken[k]; 1 if there were any, else 0."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        free_at, rule_at, taken_at = _addresses(context, builder, signature, arguments)
        before = builder.load(free_at, align=8)
        moved = builder.and_(before, builder.load(rule_at, align=8))
        builder.store(builder.xor(before, moved), free_at, align=8)
        builder.store(moved, taken_at, align=8)
        occupied = builder.icmp_unsigned("!=", moved, ir.Constant(_BLOCK, None))
        flags = ir.IntType(WORDS)
        return builder.zext(
            builder.icmp_unsigned("!=", builder.bitcast(occupied, flags), flags(0)), _WORD
        )

    return types.uint64(free, i, rule, j, taken, k), lower


@intrinsic
def copy_block(_: Any, source: Any, i: Any, target: Any, j: Any) -> Lowering:
    """Set target[j] to source[i]."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source_at, target_at = _addresses(context, builder, signature, arguments)
        builder.store(builder.load(source_at, align=8), target_at, align=8)
        return context.get_dummy_value()

    return types.none(source, i, target, j), lower
