"""Every conjunction of conditions that is frequent in some class, by two miners."""

import numpy as np
import pandas as pd

from ..data.bitsets import transpose, unpack
from ..data.labels import Labels
from .counting import Strata, joint_counts
from .grouped import GroupedRows, weight_digits

_PARENTS_AT_ONCE = 64


def bitset_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The frequent sets of the conditions `bits` (condition, word).

    Returns one array (itemset, member) for each cardinality from 1 up, in lexical order.
    """
    strata = Strata(labels)
    least = strata.least_counts(min_support)
    singles = np.flatnonzero((strata.count(bits) >= least).any(axis=1))
    digits = weight_digits(labels.weights)
    rows = GroupedRows(transpose(bits, singles), labels.codes, len(labels.classes), digits)
    levels = [np.arange(len(singles))[:, None]]
    while len(levels) < max_cardinality:
        levels.append(_extend(levels[-1], rows, len(singles), least))
    return [singles[level] for level in levels]


def _extend(
    parents: np.ndarray, rows: GroupedRows, n_conditions: int, least: np.ndarray
) -> np.ndarray:
    """The frequent sets that add a later condition to one of `parents`."""
    found = [np.empty((0, parents.shape[1] + 1), np.intp)]
    # Parents that end in nearby conditions share the conditions that may follow.
    parents = parents[np.argsort(parents[:, -1], kind="stable")]
    for start in range(0, len(parents), _PARENTS_AT_ONCE):
        batch = parents[start : start + _PARENTS_AT_ONCE]
        later = range(batch[0, -1] + 1, n_conditions)
        frequent = (joint_counts(rows, batch, later) >= least[:, None]).any(axis=1)
        parent, added = np.nonzero(frequent & (np.arange(later.start, later.stop) > batch[:, -1:]))
        found.append(np.column_stack([batch[parent], later.start + added]))
    itemsets = np.concatenate(found)
    return itemsets[np.lexsort(itemsets.T[::-1])]


def fpgrowth_itemsets(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The same as `bitset_itemsets`, by mlxtend's FP-Growth on each class."""
    from mlxtend.frequent_patterns import fpgrowth  # slow to import

    holds = unpack(bits, len(labels)).T
    found: set[frozenset[int]] = set()
    for code, least in enumerate(Strata(labels).least_counts(min_support)):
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
