"""Counting the rows of each class that sets share, on bits."""

from typing import Any, Self

import numba
import numpy as np
from numba.extending import intrinsic

from ..data.bitsets import count, pack
from ..data.labels import Labels
from .capture import log_fit


@intrinsic
def _popcount(_: Any, word: Any) -> tuple[Any, Any]:
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@numba.njit(cache=True, nogil=True)
def _add_overlaps(sets: np.ndarray, by_word: np.ndarray, shared: np.ndarray) -> None:
    for word in range(by_word.shape[0]):
        for i in range(sets.shape[0]):
            rows = sets[i, word]
            if rows:
                for j in range(by_word.shape[1]):
                    shared[i, j] += _popcount(rows & by_word[word, j])  # type: ignore[call-arg]


def transposed(bits: np.ndarray) -> np.ndarray:
    """Sets (set, word) as (word, set), in which form many are met at once."""
    return bits.T.copy()


def overlaps(sets: np.ndarray, by_word: np.ndarray) -> np.ndarray:
    """How many rows each of `sets` (..., word) shares with each of `by_word`, as (..., set)."""
    flat = np.require(sets.reshape(-1, sets.shape[-1]), requirements=["C", "W"])
    shared = np.zeros((len(flat), by_word.shape[1]), np.int64)
    step = max(4096 // max(by_word.shape[1], 1), 16)  # the counts of one step stay in cache
    for start in range(0, len(flat), step):
        _add_overlaps(flat[start : start + step], by_word, shared[start : start + step])
    return shared.reshape(*sets.shape[:-1], by_word.shape[1])


class Strata:
    """The rows of each class, split by the binary digits of their whole weights.

    Counting skips empty words, so it is quickest on rows that are sorted by class.
    """

    def __init__(self, codes: np.ndarray, weights: np.ndarray, n_classes: int) -> None:
        whole = weights.astype(np.int64)
        if np.any(whole != weights):
            raise ValueError(
                "A rule list takes sample_weight as numbers of rows, so it must be whole numbers."
            )
        digits = np.arange(int(whole.max()).bit_length())
        planes = np.array([pack((whole >> digit) & 1 == 1) for digit in digits])
        members = np.array([pack(codes == code) for code in range(n_classes)])
        self._masks = planes[:, None] & members
        self.everyone = np.bitwise_or.reduce(members)
        self.totals = self.count(self.everyone)

    @classmethod
    def of(cls, labels: Labels) -> Self:
        return cls(labels.codes, labels.weights, len(labels.classes))

    def count(self, sets: np.ndarray) -> np.ndarray:
        """The weight of each class in `sets` (..., word), as (..., class)."""
        counts = np.zeros((*sets.shape[:-1], self._masks.shape[1]), np.int64)
        for digit, masks in enumerate(self._masks):
            for code, mask in enumerate(masks):
                counts[..., code] += count(sets & mask) << digit
        return counts

    def overlaps(self, sets: np.ndarray, by_word: np.ndarray) -> np.ndarray:
        """The weight of each class that two sets share, as (class, ..., set of `by_word`)."""
        masks = np.expand_dims(self._masks, tuple(range(2, sets.ndim + 1)))
        shared = overlaps(masks[0] & sets, by_word)
        for digit in range(1, len(masks)):
            shared += overlaps(masks[digit] & sets, by_word) << digit
        return shared

    def best_splits(self, sets: np.ndarray, most: int) -> np.ndarray:
        """The indices of the sets that, each alone, tell the classes apart best."""
        inside = self.count(sets).T
        fits = log_fit(inside) + log_fit(self.totals[:, None] - inside)
        return np.argsort(-fits, kind="stable")[:most]

    def least_counts(self, min_support: float) -> np.ndarray:
        """For each class, the smallest count that is `min_support` of it."""
        # 0.07 * 100 is a little over 7.
        return np.ceil(min_support * self.totals * (1 - 1e-12)).astype(np.int64).clip(min=1)
