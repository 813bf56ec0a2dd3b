"""Which rule of a list decides each row."""

from collections.abc import Sequence

import numpy as np

from ..data.bitsets import unpack
from ..data.labels import Labels


def first_match(bits: np.ndarray, rules: Sequence[int] | np.ndarray, n_rows: int) -> np.ndarray:
    """Position in `rules` of the first one that matches each row; ``len(rules)`` if none does.

    `bits` is (antecedent, word), and `rules` indexes it, with no padding.
    """
    unmatched = ~np.bitwise_or.accumulate(bits[np.asarray(rules, dtype=np.intp)], axis=0)
    passed = unpack(unmatched, n_rows).sum(axis=0, dtype=np.min_scalar_type(len(rules)))
    return passed.astype(np.intp)


def class_counts(groups: np.ndarray, n_groups: int, labels: Labels) -> np.ndarray:
    """The weight of each class in each group, as (group, class), given each row's group."""
    n_classes = len(labels.classes)
    cells = groups * n_classes + labels.codes
    return np.bincount(cells, labels.weights, n_groups * n_classes).reshape(-1, n_classes)


def captured_counts(
    bits: np.ndarray, rules: Sequence[int] | np.ndarray, labels: Labels
) -> np.ndarray:
    """The weight of each class that each rule of a list decides, as (rule + 1, class)."""
    return class_counts(first_match(bits, rules, len(labels)), len(rules) + 1, labels)


def log_fit(counts: np.ndarray) -> np.ndarray:
    """The log likelihood of class counts (class, ...) under their own shares."""
    counts = np.maximum(counts, 1e-300)
    totals = counts.sum(axis=0)
    return (counts * np.log(counts)).sum(axis=0) - totals * np.log(totals)
