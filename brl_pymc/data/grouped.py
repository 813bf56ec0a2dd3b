"""Weighted rows, merged and laid out so that counting bits adds up their weights."""

from typing import Any, NamedTuple

import numpy as np

from .bitsets import pack, words_by_row

PADDING = -1
# A light row is at least so many units, so that rounding hardly changes it.
_LEAST_UNITS = 8
# Each further binary digit of the weights scatters a set's rows over so much more of the words.
_SCATTER = 0.3


def whole_weights(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights as whole numbers of a unit, and that unit, which is 1 for whole weights.

    Where they must be rounded, each error is carried on to the next heavier row.
    """
    if not (weights % 1).any():
        return weights.astype(np.int64), 1.0
    light = max(np.quantile(weights[weights > 0], 0.1), weights.mean() / 64)
    finest = max(int(np.ceil(np.log2(_LEAST_UNITS / light))), 0)
    for digits in range(1, finest + 2):  # one more, so that rounded weights stay as they are
        if not (weights * 2**digits % 1).any():
            return (weights * 2**digits).astype(np.int64), 0.5**digits
    order, whole = np.argsort(weights, kind="stable"), np.empty(len(weights), np.int64)
    whole[order] = np.diff(np.rint(np.cumsum(weights[order]) * 2**finest), prepend=0)
    return whole, 0.5**finest


def rounded_weights(weights: np.ndarray) -> np.ndarray:
    """The weights that are counted in place of these."""
    whole, unit = whole_weights(weights)
    return whole * unit


def scramble(word: Any) -> Any:
    """Mix one word, or each of an array's, so that every bit depends on all of its bits."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def merge_rows(bits: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that have the same code and are in the same sets `bits` (set, word).

    Returns one row of each group, and each row's group. The order of the rows does not change that
    of the groups.
    """
    digests = scramble(codes.astype(np.uint64) + np.uint64(1))
    step = 64 * max(4096 // max(bits.shape[1], 1), 1)
    for start in range(0, len(bits), step):
        for patterns in words_by_row(bits[start : start + step]):
            digests = scramble(digests ^ patterns[: len(codes)])
    return np.unique(digests, return_index=True, return_inverse=True)[1:]


class Layout(NamedTuple):
    """Rows in words of 64, each word all of one group. A row of weight w counts w times."""

    source: np.ndarray  # (bit,): the row that stands there, or PADDING
    shifts: np.ndarray  # (word,): each of its rows counts 2 ** shift times
    groups: np.ndarray  # (word,), in rising order

    @property
    def everyone(self) -> np.ndarray:
        """The set of all rows."""
        return pack(self.source != PADDING)

    def weigh(self, bits: np.ndarray, n_groups: int) -> np.ndarray:
        """The weight of each group in some sets (set, word) of `everyone`, as (set, group)."""
        runs = np.flatnonzero(np.diff(64 * self.groups + self.shifts, prepend=-1))
        by_run = np.add.reduceat(np.bitwise_count(bits), runs, axis=1, dtype=np.uint32)
        groups, firsts = np.unique(self.groups[runs], return_index=True)
        counts = np.zeros((len(bits), n_groups), np.int64)
        counts[:, groups] = np.add.reduceat(by_run << self.shifts[runs], firsts, axis=1)
        return counts


def lay_out(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, words: int = 1) -> Layout:
    """Lay out `rows`, whose weights are whole, with each group in a multiple of so many words."""
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    parts = [_spread(rows[part], weights[part], words) for part in np.split(order, starts[1:])]
    sources, shifts = zip(*parts, strict=True)
    return Layout(
        np.concatenate(sources), np.concatenate(shifts), present.repeat([*map(len, shifts)])
    )


def gather(bits: np.ndarray, source: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The sets `bits` with row source[r] in place r; `source` fills whole words."""
    out = np.empty((len(bits), len(source) // 64), np.uint64) if out is None else out
    for start in range(0, len(bits), 64):
        some = bits[start : start + 64]
        patterns = np.append(words_by_row(some)[0], np.uint64(0))[source]
        out[start : start + 64] = words_by_row(patterns[:, None]).T[: len(some)]
    return out


def _spread(rows: np.ndarray, weights: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """The source of each bit and the shift of each word, for one group."""

    def copies(top: int) -> list[np.ndarray]:
        """How often each row stands at each shift, if the largest shift is `top`."""
        return [(weights >> shift) & 1 for shift in range(top)] + [weights >> top]

    def effort(top: int) -> float:
        return sum(-(-int(level.sum()) // 64) for level in copies(top)) * (1 + _SCATTER * top)

    top = min(range(max(int(weights.max()).bit_length(), 1)), key=effort)
    levels = [_padded(np.repeat(rows, level), 64) for level in copies(top)]
    source = _padded(np.concatenate(levels), 64 * words)
    shifts = np.repeat(np.arange(top + 1), [len(level) // 64 for level in levels])
    return source, np.append(shifts, np.zeros(len(source) // 64 - len(shifts), np.int64))


def _padded(rows: np.ndarray, multiple: int) -> np.ndarray:
    return np.append(rows, np.full(-len(rows) % multiple, PADDING))
