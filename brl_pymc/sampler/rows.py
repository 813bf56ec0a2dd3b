"""The training rows, rearranged so that counting them under a list takes few operations.

Each class gets blocks of its own. Rows that no antecedent tells apart are merged, and their total
weight is spread over words that count 1, 2, 4, ... times. Similar rows stand together, so that a
rule captures rows in few blocks. Counts, and therefore draws, do not depend on any of this.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..data.bitsets import words_by_row
from ..data.sampling import systematic_rows
from .blocks import ROWS, WORDS, empty_blocks
from .stream import scramble

PADDING = -1
# Each further weight scatters a rule's rows over about this much more of the blocks.
_SCATTER = 0.3


class Rows(NamedTuple):
    matches: np.ndarray  # (antecedent + 1, block, word); the extra one matches every row
    shifts: np.ndarray  # (block, word): each row in the word weighs 2 ** shift
    block_class: np.ndarray  # (block,)


class Distinct(NamedTuple):
    """One row for each pattern of label and matches, in an order that the patterns fix."""

    rows: np.ndarray
    labels: np.ndarray
    totals: np.ndarray


def merge_rows(bits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Distinct:
    """Merge the rows of `bits` (antecedent, word) that are equal and have the same class code."""
    digests = scramble(labels.astype(np.uint64) + np.uint64(1))
    for start in range(0, len(bits), 64):
        digests = scramble(digests ^ _row_patterns(bits[start : start + 64])[: len(labels)])
    _, index, group = np.unique(digests, return_index=True, return_inverse=True)
    return Distinct(index, labels[index], np.bincount(group, weights).astype(np.int64))


def sample_rows(bits: np.ndarray, distinct: Distinct, size: int) -> np.ndarray:
    """The bits of `size` rows, spread evenly over the rows' total weight."""
    sample = empty_blocks(len(bits), size // ROWS).reshape(len(bits), size // 64)
    _gather(bits, distinct.rows[systematic_rows(distinct.totals, size)], sample)
    return sample


def arrange_rows(bits: np.ndarray, distinct: Distinct) -> Rows:
    index, labels, totals = distinct
    sources, shifts, block_class = [], [], []
    for label in np.unique(labels):
        members = labels == label
        class_sources, class_shifts = _spread_weights(index[members], totals[members])
        sources.append(class_sources)
        shifts.append(class_shifts)
        block_class += [label] * (len(class_shifts) // WORDS)
    source = np.concatenate(sources)

    matches = empty_blocks(len(bits) + 1, len(block_class))
    words = matches.reshape(len(matches), -1)
    _gather(bits, source, words[:-1])
    words[-1] = np.packbits(source != PADDING, bitorder="little").view(np.uint64)

    aligned_shifts = empty_blocks(len(block_class))
    aligned_shifts.flat = np.concatenate(shifts)
    return Rows(matches, aligned_shifts, np.array(block_class, np.uint32))


def sort_rows(rows: Rows, typical: ArrayLike, *, in_place: bool = False) -> Rows:
    """Sort the rows of each class and weight by a list like those that are to be counted."""
    words = rows.matches.reshape(len(rows.matches), -1)
    # Padding goes last, so that it is counted with no rule's rows.
    patterns = ~_row_patterns(words[np.append(-1, typical).astype(np.int64)[:64][::-1]])
    stretch = (64 * rows.block_class[:, None] + rows.shifts).astype(np.uint32).repeat(64)
    stretch = np.cumsum(np.diff(stretch, prepend=0) != 0)
    matches = rows.matches if in_place else empty_blocks(*rows.matches.shape[:2])
    _gather(words, np.lexsort((patterns, stretch)), matches.reshape(words.shape))
    return rows._replace(matches=matches)


def _gather(bits: np.ndarray, source: np.ndarray, out: np.ndarray) -> None:
    """Set bit r of each row of `out` to bit source[r] of that row of `bits`, or 0 for PADDING."""
    for start in range(0, len(bits), 64):
        some = bits[start : start + 64]
        patterns = np.append(_row_patterns(some), np.uint64(0))[source]
        out[start : start + 64] = words_by_row(patterns[:, None]).T[: len(some)]


def _row_patterns(bits: np.ndarray) -> np.ndarray:
    """One word for each row, with bit i set if it matches antecedent i of these 64 or fewer."""
    return np.bitwise_or.reduce(words_by_row(bits))


def _spread_weights(rows: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The source row of each bit and the shift of each word, for one class, in whole blocks."""

    def copies(top: int) -> list[np.ndarray]:
        """How often each row stands at each shift, if the largest shift is `top`."""
        return [(totals >> shift) & 1 for shift in range(top)] + [totals >> top]

    def effort(top: int) -> float:
        words = sum(-(-int(level.sum()) // 64) for level in copies(top))
        return words * (1 + _SCATTER * top)

    top = min(range(max(int(totals.max()).bit_length(), 1)), key=effort)
    levels = [_padded(np.repeat(rows, level), 64) for level in copies(top)]
    source = _padded(np.concatenate(levels), ROWS)
    shifts = np.repeat(np.arange(top + 1), [len(level) // 64 for level in levels])
    return source, np.pad(shifts, (0, len(source) // 64 - len(shifts)))


def _padded(rows: np.ndarray, multiple: int) -> np.ndarray:
    return np.pad(rows, (0, -len(rows) % multiple), constant_values=PADDING)
