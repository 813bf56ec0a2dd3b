"""Counting the rows that sets share, for many pairs of sets at once."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from ..data.compiled import entry
from ..data.grouped import Layout


def overlaps(sets: np.ndarray, by_word: np.ndarray) -> np.ndarray:
    """How many rows each of `sets` (set, word) shares with each of `by_word` (word, set)."""
    zeros = np.zeros(len(by_word), np.int64)
    return overlaps_by_group(sets, by_word, by_word.shape[1], Layout(zeros, zeros, zeros))[:, 0]


def overlaps_by_group(sets: np.ndarray, by_word: np.ndarray, last: int, rows: Layout) -> np.ndarray:
    """The weight that `sets` share with the `last` sets of `by_word`, as (set, group, set)."""
    sets, groups = np.require(sets, requirements=["C", "W"]), rows.groups.astype(np.int64)
    shared = np.zeros((len(sets), groups.max(initial=0) + 1, last), np.int64)
    step = max(4096 // max(last, 1), 16)  # the counts of one step stay in cache
    for start in range(0, len(sets), step):
        some = slice(start, start + step)
        _add_overlaps(sets[some], by_word, groups, rows.shifts, shared[some])
    return shared


@intrinsic
def _popcount(_: Any, word: Any) -> tuple[Any, Any]:
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@entry
def _add_overlaps(
    sets: np.ndarray,
    by_word: np.ndarray,
    groups: np.ndarray,
    shifts: np.ndarray,
    shared: np.ndarray,
) -> None:
    first = by_word.shape[1] - shared.shape[2]
    for word in range(len(by_word)):
        others, shift = by_word[word, first:], shifts[word]
        for i in range(len(sets)):
            rows = sets[i, word]
            if rows:
                sums = shared[i, groups[word]]
                for j in range(len(sums)):
                    sums[j] += _popcount(rows & others[j]) << shift  # type: ignore[call-arg]
