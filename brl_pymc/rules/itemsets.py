"""Every conjunction of conditions that is frequent in some class, by two miners."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ..data.bitsets import unpack
from ..data.labels import Labels
from .counting import Strata, transposed


def bitset_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The frequent sets of the conditions `bits` (condition, word).

    Returns one array (itemset, member) for each cardinality from 1 up, in lexical order.
    """
    strata = Strata.of(labels)
    least = strata.least_counts(min_support)
    singles = np.flatnonzero((strata.count(bits) >= least).any(axis=1))
    bits = bits[singles]
    levels = [np.arange(len(singles))[:, None]]
    while len(levels) < max_cardinality:
        levels.append(_extend(levels[-1], bits, strata, least))
    return [singles[level] for level in levels]


def _extend(parents: np.ndarray, bits: np.ndarray, strata: Strata, least: np.ndarray) -> np.ndarray:
    """The frequent sets that add a later condition to one of `parents`."""
    found = [np.empty((0, parents.shape[1] + 1), np.intp)]
    # Parents that end in the same few conditions share the conditions that may follow.
    parents = parents[np.argsort(parents[:, -1], kind="stable")]
    bounds = np.searchsorted(parents[:, -1], np.arange(0, len(bits) + 16, 16))
    step = max((1 << 16) // bits.shape[1], 1)
    for start, stop in pairwise(np.unique(bounds)):
        later = np.arange(parents[start, -1] + 1, len(bits))
        by_word = transposed(bits[later])
        for first in range(start, stop, step):
            batch = parents[first : min(first + step, stop)]
            counts = strata.overlaps(np.bitwise_and.reduce(bits[batch.T]), by_word)
            frequent = (counts >= least[:, None, None]).any(axis=0) & (later > batch[:, -1:])
            parent, added = np.nonzero(frequent)
            found.append(np.column_stack([batch[parent], later[added]]))
    itemsets = np.concatenate(found)
    return itemsets[np.lexsort(itemsets.T[::-1])]


def fpgrowth_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The same as `bitset_itemsets`, by mlxtend's FP-Growth on each class."""
    from mlxtend.frequent_patterns import fpgrowth  # slow to import

    holds = unpack(bits, len(labels)).T
    found: set[frozenset[int]] = set()
    for code, least in enumerate(Strata.of(labels).least_counts(min_support)):
        rows = np.flatnonzero(labels.codes == code)
        rows = np.repeat(rows, labels.weights[rows].astype(np.intp))
        # Half a row less, so that rounding cannot lose a set with exactly the least count.
        support = (least - 0.5) / len(rows)
        found.update(fpgrowth(pd.DataFrame(holds[rows]), support, max_len=max_cardinality).itemsets)
    return [
        np.array(sorted(sorted(s) for s in found if len(s) == size), np.intp).reshape(-1, size)
        for size in range(1, max_cardinality + 1)
    ]


MINERS = {"bitset": bitset_itemsets, "fpgrowth": fpgrowth_itemsets}
