"""The pool of antecedents from which rule lists are built."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.bitsets import as_members, intersections, n_words, pack, unpack
from ..data.columns import Column
from ..data.conditions import (
    AND,
    Condition,
    Conjunction,
    Flag,
    condition_from_dict,
    condition_to_dict,
    describe,
)
from ..data.table import Table, as_grid, column_names, encode_table

# An encoded column takes 64 times the room of its bits, so only so many are held at once.
_COLUMNS_AT_ONCE, _CELLS_AT_ONCE = 256, 1 << 23


class Antecedents:
    """An ordered pool of conjunctions; ``pool[i]`` is the conditions of antecedent i.

    Make one with `mine_antecedents` or `from_columns`.

    Parameters
    ----------
    conjunctions : iterable of tuple of conditions
    cardinalities : array-like of int, optional
        What the prior takes as each one's size; by default its number of conditions.

    Attributes
    ----------
    conditions : tuple
        The distinct conditions.
    members : ndarray (antecedent, place)
        Each antecedent's conditions by number, padded with -1.
    sizes, cardinalities : ndarray (antecedent,)
        How many conditions each has, and how many the prior takes it to have.
    """

    def __init__(
        self, conjunctions: Iterable[Conjunction], cardinalities: ArrayLike | None = None
    ) -> None:
        numbers: dict[Condition, int] = {}
        lines = [[numbers.setdefault(c, len(numbers)) for c in each] for each in conjunctions]
        self._keep(list(numbers), as_members(lines), cardinalities)

    def _keep(
        self, conditions: Sequence[Condition], members: np.ndarray, cardinalities: ArrayLike | None
    ) -> None:
        """Number the distinct conditions in the order of their first use, and drop the others."""
        present = members >= 0
        first_use = np.full(len(conditions), members.size)
        np.minimum.at(first_use, members[present], np.arange(present.sum()))
        used = np.argsort(first_use)[: np.count_nonzero(first_use < members.size)]
        numbers: dict[Condition, int] = {}
        renumbered = np.full(len(conditions) + 1, -1)
        renumbered[used] = [numbers.setdefault(conditions[n], len(numbers)) for n in used.tolist()]
        self.conditions, self.sizes = tuple(numbers), present.sum(axis=1)
        self.members = renumbered[members[:, : self.sizes.max(initial=1)]]
        given = np.asarray(self.sizes if cardinalities is None else cardinalities)
        if given.shape != (len(members),) or np.any(given < 1) or np.any(given % 1 != 0):
            raise ValueError(
                f"cardinalities must be {len(members)} positive whole numbers, one an antecedent."
            )
        self.cardinalities = given.astype(np.int64)

    @classmethod
    def from_members(
        cls,
        conditions: Sequence[Condition],
        members: np.ndarray,
        cardinalities: ArrayLike | None = None,
    ) -> Antecedents:
        """Make antecedent i of the `conditions` that line i of `members`, padded with -1, picks."""
        pool = cls.__new__(cls)
        pool._keep(conditions, members, cardinalities)
        return pool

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
        if cells.dtype != bool and (stray := _first_not_boolean(cells)) is not None:
            raise ValueError(f"Column {names[stray]!r} is not boolean, so it is no antecedent.")
        flags = [Flag(Column(name, "number", boolean=True)) for name in names]
        return cls.from_members(flags, np.arange(len(flags))[:, None], cardinalities)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: int) -> Conjunction:
        return tuple([self.conditions[n] for n in self.members[index].tolist() if n >= 0])

    def __repr__(self) -> str:
        return f"<Antecedents: {len(self):,} on {len(self.columns):,} columns>"

    @cached_property
    def conjunctions(self) -> tuple[Conjunction, ...]:
        """Each antecedent's conditions."""
        return tuple(tuple(map(self.conditions.__getitem__, line)) for line in self._lines())

    @cached_property
    def names(self) -> list[str]:
        """Each antecedent as text; a repeated text gets a number, so that all differ."""
        texts, columns = list(map(str, self.conditions)), [c.column.name for c in self.conditions]
        seen: dict[str, int] = {}
        names = []
        for index, line in enumerate(self._lines()):
            apart = len({columns[n] for n in line}) == len(line)  # so there is nothing to merge
            text = AND.join([texts[n] for n in line]) if apart else describe(self[index])
            seen[text] = times = seen.get(text, 0) + 1
            names.append(text if times == 1 else f"{text} ({times})")
        return names

    def _lines(self) -> list[list[int]]:
        sizes = self.sizes.tolist()
        return [line[:size] for line, size in zip(self.members.tolist(), sizes, strict=True)]

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the pool reads."""
        return tuple({c.column.name: c.column for c in self.conditions}.values())

    def take(self, indices: Iterable[int]) -> Antecedents:
        """The pool of the given antecedents, in that order."""
        chosen = np.fromiter(indices, np.intp)
        return self.joined(chosen[:, None])

    def joined(self, members: np.ndarray) -> Antecedents:
        """The pool whose antecedent i joins those on line i of `members`, padded with -1."""
        parts = np.vstack([self.members, np.full(self.members.shape[1], -1)])[members]
        parts = parts.reshape(len(members), members.shape[1] * self.members.shape[1])
        parts = np.take_along_axis(parts, np.argsort(parts < 0, axis=1, kind="stable"), axis=1)
        sizes = np.append(self.cardinalities, 0)[members].sum(axis=1)
        return Antecedents.from_members(self.conditions, parts, sizes)

    def bits(self, X: Any) -> np.ndarray:
        """The rows of `X` that each antecedent matches, as uint64 (antecedent, word)."""
        return self.bits_and_length(X)[0]

    def matches(self, X: Any) -> np.ndarray:
        """Whether each row of `X` meets each antecedent, as booleans (row, antecedent)."""
        return unpack(*self.bits_and_length(X)).T

    def bits_and_length(self, X: Any) -> tuple[np.ndarray, int]:
        """`bits`, and the number of rows of `X`."""
        single, n_rows = self.condition_bits(X)
        return intersections(single, self.members), n_rows

    def condition_bits(self, X: Any) -> tuple[np.ndarray, int]:
        """The rows of `X` that meet each of `conditions`, as bits, and the number of rows."""
        by_column = defaultdict(list)
        for number, condition in enumerate(self.conditions):
            by_column[condition.column.name].append((number, condition))
        X = X if isinstance(X, Table) else as_grid(X)
        n_rows = X.n_rows if isinstance(X, Table) else len(X)
        bits = np.empty((len(self.conditions), n_words(n_rows)), np.uint64)
        at_once = max(_CELLS_AT_ONCE // max(n_rows, 1), _COLUMNS_AT_ONCE)
        # batched allocates a whole batch, however few columns there are.
        for columns in batched(self.columns, min(at_once, len(self.columns) + 1)):
            for column, values in zip(columns, encode_table(X, columns).values, strict=True):
                for number, condition in by_column[column.name]:
                    bits[number] = pack(condition.holds(values))
        return bits, n_rows

    def to_dict(self) -> dict[str, Any]:
        """The pool in JSON types."""
        return {
            "columns": [column.to_dict() for column in self.columns],
            "conditions": [condition_to_dict(condition) for condition in self.conditions],
            "conjunctions": self._lines(),
            "cardinalities": self.cardinalities.tolist(),
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Antecedents:
        """The inverse of `to_dict`."""
        columns = {column.name: column for column in map(Column.from_dict, plain["columns"])}
        conditions = [condition_from_dict(entry, columns) for entry in plain["conditions"]]
        members = as_members(plain["conjunctions"])
        return cls.from_members(conditions, members, plain["cardinalities"])


def _first_not_boolean(cells: np.ndarray) -> int | None:
    """The first column with a value that is not 0, 1 or missing."""
    if cells.dtype.kind not in "iuf":  # so that anything compares, and pandas' NA does not stop it
        cells = np.where(pd.isna(cells), np.nan, cells.astype(object))
    strays = ((cells != 0) & (cells != 1) & pd.notna(cells)).any(axis=0)
    return int(strays.argmax()) if strays.any() else None
