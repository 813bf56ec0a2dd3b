"""Plain rows in place of weighted ones, and no more of them than a job needs."""

import numpy as np

from ..data.bitsets import n_words, pack
from ..data.sampling import systematic_rows

_BYTES_AT_ONCE = 1 << 22


def plain_rows(weights: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Row indices, each as often as its weight says; a random `most` of them if there are more."""
    total = max(round(weights.sum()), 1)
    chosen = None if total <= most else np.sort(rng.choice(total, most, replace=False))
    return systematic_rows(weights, total, chosen)


def take_rows(bits: np.ndarray, sets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The given `sets` of `bits` (set, word), cut down to the given rows."""
    if np.array_equal(rows, np.arange(len(rows))) and n_words(len(rows)) == bits.shape[1]:
        return bits[sets] & pack(np.ones(len(rows), bool))
    byte, mask = rows >> 3, (1 << (rows & 7)).astype(np.uint8)
    taken = np.empty((len(sets), n_words(len(rows))), np.uint64)
    step = max(_BYTES_AT_ONCE // max(len(rows), 8 * bits.shape[1]), 1)
    for start in range(0, len(sets), step):
        octets = bits[sets[start : start + step]].view(np.uint8)
        taken[start : start + step] = pack(octets.take(byte, axis=1) & mask)
    return taken
