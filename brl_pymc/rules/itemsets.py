"""Every conjunction of conditions that is frequent in some class, by two miners."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from ..data.bitsets import intersections, unpack
from ..data.grouped import gather, lay_out, whole_weights
from ..data.labels import Labels

_PARENTS_AT_ONCE = 64


def bitset_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The frequent sets of the conditions `bits` (condition, word).

    Returns one array (itemset, member) for each cardinality from 1 up, in lexical order.
    """
    return list(islice(bitset_levels(bits, labels, min_support), max_cardinality))


def bitset_levels(bits: np.ndarray, labels: Labels, min_support: float) -> Iterator[np.ndarray]:
    """Those arrays, one at a time."""
    from .counting import overlaps_by_group  # imports Numba

    weights, least = _least_counts(labels, min_support)
    rows = lay_out(np.arange(len(labels)), labels.codes, weights)
    bits = gather(bits, rows.source)
    singles = np.flatnonzero((rows.weigh(bits, len(least)) >= least).any(axis=1))
    bits, level = bits[singles], np.arange(len(singles))[:, None]
    by_word = bits.T.copy()
    while True:
        yield singles[level]
        found = [np.empty((0, level.shape[1] + 1), np.intp)]
        # Parents that end in nearby conditions share the conditions that may follow.
        parents = level[np.argsort(level[:, -1], kind="stable")]
        for start in range(0, len(parents), _PARENTS_AT_ONCE):
            batch = parents[start : start + _PARENTS_AT_ONCE]
            later = np.arange(batch[0, -1] + 1, len(singles))
            counts = overlaps_by_group(intersections(bits, batch), by_word, len(later), rows)
            frequent = (counts >= least[: counts.shape[1], None]).any(axis=1)
            parent, added = np.nonzero(frequent & (later > batch[:, -1:]))
            found.append(np.column_stack([batch[parent], later[added]]))
        level = np.concatenate(found)
        level = level[np.lexsort(level.T[::-1])]


def fpgrowth_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The same as `bitset_itemsets`, by mlxtend's FP-Growth on each class."""
    from mlxtend.frequent_patterns import fpgrowth  # slow to import

    holds = unpack(bits, len(labels)).T
    found: set[frozenset[int]] = set()
    weights, least_counts = _least_counts(labels, min_support)
    for code, least in enumerate(least_counts):
        rows = np.repeat(np.arange(len(labels)), weights * (labels.codes == code))
        # Half a row less, so that rounding cannot lose a set with exactly the least count.
        support = (least - 0.5) / len(rows)
        found.update(fpgrowth(pd.DataFrame(holds[rows]), support, max_len=max_cardinality).itemsets)
    return [
        np.array(sorted(sorted(s) for s in found if len(s) == size), np.intp).reshape(-1, size)
        for size in range(1, max_cardinality + 1)
    ]


def _least_counts(labels: Labels, min_support: float) -> tuple[np.ndarray, np.ndarray]:
    """Whole weights, and for each class the least of them that is `min_support` of it."""
    weights, _ = whole_weights(labels.weights)
    totals = np.bincount(labels.codes, weights, len(labels.classes))
    # 0.07 * 100 is a little over 7.
    return weights, np.ceil(min_support * totals * (1 - 1e-12)).astype(np.int64).clip(min=1)


MINERS = {"bitset": bitset_itemsets, "fpgrowth": fpgrowth_itemsets}
