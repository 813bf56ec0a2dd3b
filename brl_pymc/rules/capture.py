"""Which rule of a list decides each row."""

from collections.abc import Sequence

import numpy as np

from ..data.bitsets import unpack


def first_match(bits: np.ndarray, rules: Sequence[int] | np.ndarray, n_rows: int) -> np.ndarray:
    """Position in `rules` of the first one that matches each row; ``len(rules)`` if none does.

    `bits` is (antecedent, word), and `rules` indexes it, with no padding.
    """
    unmatched = ~np.bitwise_or.accumulate(bits[np.asarray(rules, dtype=np.intp)], axis=0)
    passed = unpack(unmatched, n_rows).sum(axis=0, dtype=np.min_scalar_type(len(rules)))
    return passed.astype(np.intp)


def class_counts(
    positions: np.ndarray, labels: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """The weight of each class that each rule captures, as (rule, class) of the given shape."""
    cells = positions * shape[1] + labels
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def log_fit(counts: np.ndarray) -> np.ndarray:
    """The log likelihood of class counts (class, ...) under their own shares."""
    counts = np.maximum(counts, 1e-300)
    totals = counts.sum(axis=0)
    return (counts * np.log(counts)).sum(axis=0) - totals * np.log(totals)
