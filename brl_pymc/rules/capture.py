"""Which rule of a list decides each row."""

from collections.abc import Sequence

import numpy as np

from ..data.bitsets import unpack
from ..data.labels import Labels

type Rules = tuple[int, ...]  # a list, as indices into some antecedents


def first_match(bits: np.ndarray, rules: Sequence[int] | np.ndarray, n_rows: int) -> np.ndarray:
    """Position in `rules` of the first one that matches each row; ``len(rules)`` if none does.

    `bits` is (antecedent, word), and `rules` indexes it, with no padding.
    """
    matched = bits[np.asarray(rules, dtype=np.intp)]
    return first_positions(~matched, n_rows).astype(np.intp)


def first_positions(misses: np.ndarray, n_rows: int) -> np.ndarray:
    """How many of the sets `misses` (rule, ..., word) a row is in before the first that it is not.

    The result is (..., row), of the smallest unsigned type. `misses` is overwritten.
    """
    for rule in range(1, len(misses)):
        misses[rule] &= misses[rule - 1]
    positions = np.zeros((*misses.shape[1:-1], n_rows), np.min_scalar_type(len(misses)))
    for digit in reversed(range(len(misses).bit_length())):
        # A binary digit of the count flips each time that a row passes 2 ** digit more rules.
        plane = np.bitwise_xor.reduce(misses[2**digit - 1 :: 2**digit])
        positions += positions
        positions += unpack(plane, n_rows).view(np.uint8)
    return positions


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
