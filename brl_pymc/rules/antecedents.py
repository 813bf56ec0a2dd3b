"""The pool of antecedents from which rule lists are built."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.bitsets import n_words, pack, unpack
from ..data.columns import Column
from ..data.conditions import (
    Condition,
    Conjunction,
    Flag,
    condition_from_dict,
    condition_to_dict,
    describe,
)
from ..data.table import as_grid, column_names, encode_table

# An encoded column takes 64 times the room of its bits, so only so many are held at once.
_COLUMNS_AT_ONCE = 256


class Antecedents:
    """An ordered pool of conjunctions; ``pool[i]`` is the conditions of antecedent i.

    Make one with `mine_antecedents` or `from_columns`.

    Parameters
    ----------
    conjunctions : iterable of tuple of conditions
    cardinalities : array-like of int, optional
        What the prior takes as each one's size; by default its number of conditions.
    """

    def __init__(
        self, conjunctions: Iterable[Conjunction], cardinalities: ArrayLike | None = None
    ) -> None:
        self.conjunctions = tuple(conjunctions)
        sizes = [len(conjunction) for conjunction in self.conjunctions]
        given = np.asarray(sizes if cardinalities is None else cardinalities)
        if given.shape != (len(sizes),) or np.any(given < 1) or np.any(given % 1 != 0):
            raise ValueError(
                f"cardinalities must be {len(sizes)} positive whole numbers, one an antecedent."
            )
        self.cardinalities = given.astype(np.int64)

    @classmethod
    def from_columns(cls, frame: Any, cardinalities: ArrayLike | None = None) -> Antecedents:
        """Make antecedent i of boolean column i, with none dropped or reordered.

        Parameters
        ----------
        frame : DataFrame or array of booleans, or of 0 and 1
        cardinalities : array-like of int, optional
            One for each column; 1 by default.
        """
        grid = as_grid(frame)
        names, cells = column_names(grid), np.asarray(grid)
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise ValueError(f"The column name {repeated[0]!r} is a duplicate.")
        if cells.dtype != bool:
            for name, column in zip(names, cells.T, strict=True):
                if not pd.Series(column).dropna().isin([0, 1, False, True]).all():
                    raise ValueError(f"Column {name!r} is not boolean, so it is no antecedent.")
        return cls(((Flag(Column(name, "number", boolean=True)),) for name in names), cardinalities)

    def __len__(self) -> int:
        return len(self.conjunctions)

    def __getitem__(self, index: int) -> Conjunction:
        return self.conjunctions[index]

    def __repr__(self) -> str:
        return f"<Antecedents: {len(self):,} on {len(self.columns):,} columns>"

    @cached_property
    def names(self) -> list[str]:
        """Each antecedent as text; a repeated text gets a number, so that all differ."""
        seen: Counter[str] = Counter()
        names = []
        for text in map(describe, self.conjunctions):
            seen[text] += 1
            names.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
        return names

    @cached_property
    def conditions(self) -> dict[Condition, int]:
        """The distinct conditions, each with its number."""
        distinct = dict.fromkeys(c for conjunction in self.conjunctions for c in conjunction)
        return {condition: number for number, condition in enumerate(distinct)}

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the pool reads."""
        return tuple({c.column.name: c.column for c in self.conditions}.values())

    def take(self, indices: Iterable[int]) -> Antecedents:
        """The pool of the given antecedents, in that order."""
        chosen = list(indices)
        return Antecedents((self[index] for index in chosen), self.cardinalities[chosen])

    def bits(self, X: Any) -> np.ndarray:
        """The rows of `X` that each antecedent matches, as uint64 (antecedent, word)."""
        return self.bits_and_length(X)[0]

    def matches(self, X: Any) -> np.ndarray:
        """Whether each row of `X` meets each antecedent, as booleans (row, antecedent)."""
        return unpack(*self.bits_and_length(X)).T

    def bits_and_length(self, X: Any) -> tuple[np.ndarray, int]:
        """`bits`, and the number of rows of `X`."""
        single, n_rows = self._condition_bits(X)
        bits = np.empty((len(self), n_words(n_rows)), np.uint64)
        for row, (first, *others) in zip(bits, self._numbers, strict=True):
            row[:] = single[first]
            for other in others:
                row &= single[other]
        return bits, n_rows

    @cached_property
    def _numbers(self) -> list[list[int]]:
        return [[self.conditions[c] for c in conjunction] for conjunction in self.conjunctions]

    def _condition_bits(self, X: Any) -> tuple[dict[int, np.ndarray], int]:
        by_column = defaultdict(list)
        for condition, number in self.conditions.items():
            by_column[condition.column.name].append((number, condition))
        bits: dict[int, np.ndarray] = {}
        for columns in list(batched(self.columns, _COLUMNS_AT_ONCE)) or [()]:
            table = encode_table(X, columns)
            for column in columns:
                values = table[column.name]
                bits |= {number: pack(c.holds(values)) for number, c in by_column[column.name]}
        return bits, table.n_rows

    def to_dict(self) -> dict[str, Any]:
        """The pool in JSON types."""
        return {
            "columns": [column.to_dict() for column in self.columns],
            "conditions": [condition_to_dict(condition) for condition in self.conditions],
            "conjunctions": [list(numbers) for numbers in self._numbers],
            "cardinalities": self.cardinalities.tolist(),
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Antecedents:
        """The inverse of `to_dict`."""
        columns = {column.name: column for column in map(Column.from_dict, plain["columns"])}
        conditions = [condition_from_dict(entry, columns) for entry in plain["conditions"]]
        conjunctions = (tuple(conditions[n] for n in numbers) for numbers in plain["conjunctions"])
        return cls(conjunctions, plain["cardinalities"])
