"""Forgetting the rare levels that no rule names, since one could identify a training row."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..data.cells import ALWAYS_MISSING, MAYBE_MISSING
from ..data.columns import Column
from ..data.conditions import Condition, OneOf
from ..data.summary import COMMON
from ..data.table import Table
from .antecedents import Antecedents


def without_rare_levels(pool: Antecedents, table: Table, weights: np.ndarray) -> Antecedents:
    """The same pool, on category columns that keep only their named and their common levels."""
    conditions, on_column = list(pool.conditions), defaultdict(list)
    for number, condition in enumerate(conditions):
        if condition.column.kind == "category":
            on_column[condition.column.name].append(number)
    for name, numbers in on_column.items():
        kept = _levels_to_keep([conditions[number] for number in numbers], table[name], weights)
        whole = conditions[numbers[0]].column
        if len(kept) < len(whole.levels):
            column = whole.with_levels(kept.tolist())
            for number in numbers:
                conditions[number] = _moved(conditions[number], column, kept)
    return Antecedents.from_members(conditions, pool.members, pool.cardinalities)


def _moved(condition: Condition, column: Column, kept: np.ndarray) -> Condition:
    """The same test on `column`, which has only the levels `kept`."""
    if isinstance(condition, OneOf):
        values = np.searchsorted(kept, condition.values).astype(float)
        return replace(condition, column=column, values=tuple(values.tolist()))
    return replace(condition, column=column)


def _levels_to_keep(
    conditions: list[Condition], values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    levels, present = conditions[0].column.levels, ~np.isnan(values)
    keep = np.bincount(values[present].astype(np.intp), weights[present], len(levels)) >= COMMON
    keep[[int(value) for c in conditions if isinstance(c, OneOf) for value in c.values]] = True
    if (fill := conditions[0].column.fill) is not None:
        keep[int(fill)] = True
    # A file reader must know that a level such as "NA" is a value.
    keep |= [level in ALWAYS_MISSING or level in MAYBE_MISSING for level in levels]
    return np.flatnonzero(keep)
