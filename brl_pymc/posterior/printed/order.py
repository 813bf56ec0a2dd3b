"""Constraints on the order of a list's values: falling lists, and monotone columns.

A rule of direction 1 must have a value at least as high as every later rule's, and one of
direction -1 at most as high. A list falls if every rule has direction 1.

A list is monotone if each rule has the direction in which its conditions push. For raise a column
of sign 1 in any row. The row moves to an earlier rule only by coming to meet its lower bound, so
that rule has direction 1; or it leaves its rule for a later one by passing an upper bound, so the
rule left has direction -1. Either way the value does not fall.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...data.conditions import Condition, Conjunction, Missing, Range
from ...rules.wording import as_bound

EITHER_WAY = 2  # a rule that pushes both ways, whose value would have to equal all later ones
POOLED = "Rules that would break the order of risks share one estimate."


def direction(rule: Conjunction, signs: Mapping[str, int], falling: bool = False) -> int:
    """The direction of a rule, given the sign of each constrained column; 0 if it is free."""
    pushes = {sign * s for c in rule if (sign := signs.get(c.column.name)) for s in _slopes(c)}
    pushes |= {1} if falling else set()
    return EITHER_WAY if len(pushes) > 1 else sum(pushes)


def in_order(values: np.ndarray, weights: np.ndarray, directions: Sequence[int]) -> np.ndarray:
    """The values of cells, with those that are out of order pooled, the nearest pair first."""
    ways = np.array([*directions, 0])[:, None]
    later = np.triu(np.ones((len(values), len(values)), bool), 1)
    above, below = later & (ways > 0), later & ((ways < 0) | (ways == EITHER_WAY))
    at_least = above | below.T  # the value of the line's cell must be at least the column's
    values, pools = values.copy(), np.arange(len(values))
    while len(pairs := np.argwhere(at_least & (values[:, None] < values))):
        first, second = pairs[np.ptp(pairs, axis=1).argmin()]
        pools[pools == pools[second]] = pools[first]
        pooled = pools == pools[first]
        values[pooled] = np.average(values[pooled], weights=weights[pooled])
    return values


def _slopes(condition: Condition) -> set[int]:
    """1 if raising the column can make the condition true, and -1 if it can make it false."""
    condition = as_bound(condition)
    if isinstance(condition, Missing):
        return set()
    if isinstance(condition, Range):
        bounds = {1: condition.low, -1: condition.high}
        return {slope for slope, bound in bounds.items() if bound is not None}
    column = condition.column
    if not (column.levels or column.boolean):
        return {1, -1}
    held = condition.holds(np.arange(len(column.levels) or 2.0))
    return set(np.diff(held.astype(int)).tolist()) - {0}
