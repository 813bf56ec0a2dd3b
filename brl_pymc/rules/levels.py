"""Forgetting the rare levels that no rule names, since one could identify a training row."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..data.cells import ALWAYS_MISSING, MAYBE_MISSING
from ..data.conditions import Condition, Conjunction, OneOf
from ..data.table import Table

COMMON = 5  # a level of so many rows identifies none of them


def without_rare_levels(
    conjunctions: list[Conjunction], table: Table, weights: np.ndarray
) -> list[Conjunction]:
    """The same rules, on category columns that keep only their named and their common levels."""
    on_column = defaultdict(list)
    for condition in {id(c): c for conjunction in conjunctions for c in conjunction}.values():
        if condition.column.kind == "category":
            on_column[condition.column.name].append(condition)
    renamed: dict[int, Condition] = {}
    for name, conditions in on_column.items():
        kept = _levels_to_keep(conditions, table[name], weights)
        whole = conditions[0].column
        column = replace(whole, levels=tuple(whole.levels[level] for level in kept))
        for condition in conditions:
            shorter = replace(condition, column=column)
            if isinstance(shorter, OneOf):
                values = np.searchsorted(kept, shorter.values).astype(float)
                shorter = replace(shorter, values=tuple(values.tolist()))
            renamed[id(condition)] = shorter
    return [tuple(renamed.get(id(c), c) for c in conjunction) for conjunction in conjunctions]


def _levels_to_keep(
    conditions: list[Condition], values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    levels, present = conditions[0].column.levels, ~np.isnan(values)
    keep = np.bincount(values[present].astype(np.intp), weights[present], len(levels)) >= COMMON
    keep[[int(value) for c in conditions if isinstance(c, OneOf) for value in c.values]] = True
    # A file reader must know that a level such as "NA" is a value.
    keep |= [level in ALWAYS_MISSING or level in MAYBE_MISSING for level in levels]
    return np.flatnonzero(keep)
