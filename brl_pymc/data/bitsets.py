"""Sets of rows as bits: row r is bit r % 64 of word r // 64."""

import numpy as np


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
