"""The training rows, rearranged so that counting them under a list takes few operations.

Each class gets blocks of its own, and rows that no rule can tell apart are merged. Similar rows
stand together, so that a rule captures rows in few blocks. Counts, and therefore draws, do not
depend on any of this.
"""

from typing import Any, NamedTuple

import numpy as np

from ..data.bitsets import intersections
from ..data.compiled import kernel
from ..data.grouped import gather, lay_out, merge_rows
from ..rules.capture import first_match
from .blocks import WORDS, both, empty_blocks, load
from .codes import decode, member


class Rows(NamedTuple):
    matches: np.ndarray  # (member + 1, block, word); number 0 matches every row
    shifts: np.ndarray  # (block, word): each row in the word weighs 2 ** shift units
    block_class: np.ndarray  # (block,)


def arrange_rows(bits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Rows:
    """From `bits` (member, word), class codes, and weights in whole units."""
    rows, groups = merge_rows(bits, labels)
    totals = np.bincount(groups, weights).astype(np.int64)
    layout = lay_out(rows, labels[rows], totals, WORDS)
    n_blocks = len(layout.shifts) // WORDS
    matches, shifts = empty_blocks(len(bits) + 1, n_blocks), empty_blocks(n_blocks)
    words = matches.reshape(len(matches), -1)
    words[0], shifts.flat = layout.everyone, layout.shifts
    gather(bits, layout.source, words[1:])
    return Rows(matches, shifts, layout.groups[::WORDS].astype(np.uint32))


def sort_rows(rows: Rows, typical: Any, *, in_place: bool = False) -> Rows:
    """Sort the rows of each class and weight by a list like those that are to be counted."""
    words = rows.matches.reshape(len(rows.matches), -1)
    bits = intersections(words, decode(np.append(typical, -1).astype(np.int64)) + 1)
    # The last rule is the default, so padding sorts after every row. Rows of one cell go by the
    # rule that would take them next.
    first = first_match(bits, range(len(bits)), 64 * bits.shape[1])
    bits[1:] &= np.bitwise_or.accumulate(bits[:-1])
    second = first_match(bits, range(1, len(bits)), len(first))
    stretch = (64 * rows.block_class[:, None] + rows.shifts).astype(np.uint32).repeat(64)
    stretch = np.cumsum(np.diff(stretch, prepend=0) != 0)
    matches = rows.matches if in_place else empty_blocks(*rows.matches.shape[:2])
    gather(words, np.lexsort((second, first, stretch)), matches.reshape(words.shape))
    return rows._replace(matches=matches)


@kernel
def first_blocks(rows: Rows, rule: int) -> tuple[int, int, int, int]:
    """Where the rows of each of a rule's members begin in `rows.matches`."""
    step = len(rows.block_class)
    return (
        step * member(rule, 0),
        step * member(rule, 1),
        step * member(rule, 2),
        step * member(rule, 3),
    )


@kernel
def matched(rows: Rows, firsts: Any, block: int) -> Any:
    """The rows of one block that a rule matches, given its `first_blocks`."""
    return both(
        both(load(rows.matches, firsts[0] + block), load(rows.matches, firsts[1] + block)),
        both(load(rows.matches, firsts[2] + block), load(rows.matches, firsts[3] + block)),
    )
