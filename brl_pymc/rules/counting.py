"""Counting the rows of each class that sets share, on bits."""

import numpy as np

from ..data.bitsets import count, pack
from ..data.labels import Labels
from .capture import log_fit
from .grouped import GroupedRows, weight_digits
from .kernels import add_overlaps

_WORDS_AT_ONCE = 1 << 16


def transposed(bits: np.ndarray) -> np.ndarray:
    """Sets (set, word) as (word, set), in which form many are met at once."""
    return bits.T.copy()


def overlaps(sets: np.ndarray, by_word: np.ndarray) -> np.ndarray:
    """How many rows each of `sets` (set, word) shares with each of `by_word`, as (set, set)."""
    groups, weights = np.zeros(len(by_word), np.intp), np.ones(len(by_word), np.int64)
    return _overlaps(sets, by_word, range(by_word.shape[1]), groups, 1, weights)[:, 0]


def joint_counts(rows: GroupedRows, parents: np.ndarray, added: range) -> np.ndarray:
    """Each group's weight in the sets `parents` (i, member) and one more, as (i, group, added)."""
    sets = rows.joined(parents)
    return _overlaps(sets, rows.by_word, added, rows.groups, len(rows.totals), rows.weights)


def _overlaps(
    sets: np.ndarray,
    by_word: np.ndarray,
    among: range,
    groups: np.ndarray,
    n_groups: int,
    weights: np.ndarray,
) -> np.ndarray:
    sets = np.require(sets, requirements=["C", "W"])
    shared = np.zeros((len(sets), n_groups, len(among)), np.int64)
    step = max(4096 // max(len(among), 1), 16)  # the counts of one step stay in cache
    for start in range(0, len(sets), step):
        some = slice(start, start + step)
        add_overlaps(sets[some], by_word, among.start, groups, weights, shared[some])
    return shared


class Strata:
    """The rows of each class, split by the binary digits of their whole weights."""

    def __init__(self, labels: Labels) -> None:
        planes = np.array([pack(digit) for digit in weight_digits(labels.weights)])
        members = np.array([pack(labels.codes == code) for code in range(len(labels.classes))])
        self._masks, self._digit_values = planes[:, None] & members, 1 << np.arange(len(planes))
        self.totals = self._digit_values @ count(self._masks)

    def count(self, sets: np.ndarray) -> np.ndarray:
        """The weight of each class in `sets` (set, word), as (set, class)."""
        counts = np.zeros((len(sets), len(self.totals)), np.int64)
        step = max(_WORDS_AT_ONCE // self._masks.size, 1)
        for start in range(0, len(sets), step):
            some = slice(start, start + step)
            counts[some] = self._digit_values @ count(sets[some, None, None] & self._masks)
        return counts

    def best_splits(self, sets: np.ndarray, most: int) -> np.ndarray:
        """The indices of the sets that, each alone, tell the classes apart best."""
        inside = self.count(sets).T
        fits = log_fit(inside) + log_fit(self.totals[:, None] - inside)
        return np.argsort(-fits, kind="stable")[:most]

    def least_counts(self, min_support: float) -> np.ndarray:
        """For each class, the smallest count that is `min_support` of it."""
        # 0.07 * 100 is a little over 7.
        return np.ceil(min_support * self.totals * (1 - 1e-12)).astype(np.int64).clip(min=1)
