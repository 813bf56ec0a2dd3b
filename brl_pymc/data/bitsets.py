"""Sets of rows as bits: row r is bit r % 64 of word r // 64."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

_WORDS_AT_ONCE = 1 << 14
_SQUARES_AT_ONCE = 1_000  # of 64 x 64 bits; so many stay in cache


def n_words(n_rows: int) -> int:
    """How many 64-bit words hold `n_rows` bits."""
    return -(-n_rows // 64)


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans (..., row) as uint64 (..., word), padded with zeros."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padded = np.zeros((*flags.shape[:-1], 8 * n_words(flags.shape[-1])), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view("<u8")


def unpack(bits: np.ndarray, n_rows: int) -> np.ndarray:
    """The inverse of `pack`."""
    octets = np.ascontiguousarray(bits, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n_rows, bitorder="little").view(bool)


def count(bits: np.ndarray) -> np.ndarray:
    """The number of rows in each set."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def intersections(bits: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each line of `members`, padded with -1, the rows that are in all those sets of `bits`."""
    members = np.where(members < 0, members[:, :1], members)
    joined = np.empty((len(members), bits.shape[1]), np.uint64)
    step = max(_WORDS_AT_ONCE // max(bits.shape[1], 1), 1)
    for start in range(0, len(members), step):
        some = slice(start, start + step)
        np.bitwise_and.reduce(bits.take(members[some].T, axis=0), out=joined[some])
    return joined


def as_members(lines: Sequence[Sequence[int]]) -> np.ndarray:
    """Lines of numbers as one array, padded with -1."""
    sizes = np.fromiter(map(len, lines), np.intp, len(lines))
    members = np.full((len(lines), sizes.max(initial=1)), -1)
    members[np.arange(members.shape[1]) < sizes[:, None]] = [*chain.from_iterable(lines)]
    return members


def transpose(bits: np.ndarray, sets: np.ndarray | None = None) -> np.ndarray:
    """Swap the roles of sets and rows: bit i of ``result[r]`` is bit r of ``bits[sets[i]]``.

    `sets` is all by default. The result has 64 lines for each word of `bits`.
    """
    return np.ascontiguousarray(words_by_row(bits, sets).T)


def words_by_row(bits: np.ndarray, sets: np.ndarray | None = None) -> np.ndarray:
    """`transpose`, as (word, line)."""
    sets = np.arange(len(bits)) if sets is None else sets
    n_blocks, width = n_words(len(sets)), bits.shape[1]
    blocks = np.zeros((n_blocks, 64), np.intp)
    blocks.reshape(-1)[: len(sets)] = sets
    result = np.empty((n_blocks, width, 64), np.uint64)
    step = max(_SQUARES_AT_ONCE // max(width, 1), 1)
    for first in range(0, n_blocks, step):
        chosen = blocks[first : first + step].T
        for word in range(0, width, _SQUARES_AT_ONCE):
            words = slice(word, word + _SQUARES_AT_ONCE)
            squares = bits.take(chosen, axis=0) if step > 1 else bits[chosen, words]
            _transpose_squares(squares := np.ascontiguousarray(squares))
            result[first : first + step, words] = squares.transpose(1, 2, 0)
    result[-1:] &= np.uint64(2 ** (len(sets) % 64 or 64) - 1)
    return result.reshape(n_blocks, 64 * width)


def _transpose_squares(squares: np.ndarray) -> None:
    """Transpose 64 x 64 matrices of bits (64, ...) in place, by swapping ever smaller corners."""
    for width in 32, 16, 8, 4, 2, 1:
        low, high = squares.reshape(32 // width, 2, -1).swapaxes(0, 1)
        swapped = low >> np.uint64(width)
        swapped ^= high
        swapped &= np.uint64((2**64 - 1) // (2**width + 1))  # the low half of each 2 * width bits
        high ^= swapped
        swapped <<= np.uint64(width)
        low ^= swapped
