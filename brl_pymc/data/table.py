"""Raw frames and arrays as typed, encoded tables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from .columns import Column, learn_column
from .labels import Labels, as_target, as_weights, learn_labels
from .limits import check_table_size

type Grid = pd.DataFrame | np.ndarray


@dataclass(frozen=True, eq=False)
class Table:
    """Columns and their encoded values; ``table[name]`` is one float64 array.

    An array may share memory with the caller's data, so never write to it.
    """

    columns: tuple[Column, ...]
    values: tuple[np.ndarray, ...]
    n_rows: int

    def __getitem__(self, name: str) -> np.ndarray:
        return self._by_name[name]

    @property
    def names(self) -> list[str]:
        """The names of the columns, in order."""
        return [column.name for column in self.columns]

    def take(self, rows: Any) -> Self:
        """The rows that a slice, a mask or an array of indices picks."""
        n_rows = len(np.empty((self.n_rows, 0))[rows])
        return type(self)(self.columns, tuple(values[rows] for values in self.values), n_rows)

    @cached_property
    def _by_name(self) -> dict[str, np.ndarray]:
        return dict(zip(self.names, self.values, strict=True))


def learn_table(X: Any, *, exclude: Iterable[str] = (), weights: np.ndarray | None = None) -> Table:
    """Decide what each column of a raw table holds, and encode it.

    Parameters
    ----------
    X : DataFrame (pandas or Polars), array or Table
        A ``Table`` passes through. The columns of an array are named x0, x1, ...
    exclude : iterable of str
        Columns to leave out.
    weights : ndarray, optional
        Each row's positive weight, for the columns' summaries.
    """
    if isinstance(X, Table):
        return X
    grid = as_grid(X)
    names = column_names(grid)
    left_out = [exclude] if isinstance(exclude, str) else [_name(label) for label in exclude]
    require_columns(left_out, names)
    _refuse_duplicates(names)
    kept = [(n, key) for n, key in zip(names, _keys(grid), strict=True) if n not in left_out]
    _refuse_empty(len(grid), len(kept))
    check_table_size(len(grid), len(kept))
    columns, values = zip(*(learn_column(n, _values(grid, key)) for n, key in kept), strict=True)
    columns = tuple(c.summarized(v, weights) for c, v in zip(columns, values, strict=True))
    return Table(columns, values, len(grid))


def encode_table(X: Any, columns: Iterable[Column], names: Sequence[str] | None = None) -> Table:
    """Encode new rows as the training rows were.

    Parameters
    ----------
    X : DataFrame (pandas or Polars), array or Table
        The values of a ``Table`` are recoded where its levels differ.
    columns : iterable of Column
        The columns that are needed. They are matched by name, and others are ignored.
    names : sequence of str, optional
        What the columns of an array are called; x0, x1, ... by default.
    """
    columns = tuple(columns)
    if isinstance(X, Table):
        return _recode(X, columns)
    grid = as_grid(X)
    keys = _keys(grid)
    if names is None or isinstance(grid, pd.DataFrame):
        names = [_name(key) for key in keys]
    needed = [column.name for column in columns]
    present = dict(zip(names, keys, strict=True))
    require_columns(needed, present)
    if len(present) < len(names):
        _refuse_duplicates([name for name in names if name in needed])
    values = tuple(column.encode(_values(grid, present[column.name])) for column in columns)
    return Table(columns, values, len(grid))


def training_data(
    X: Any, y: Any, sample_weight: Any = None, *, exclude: Iterable[str] = ()
) -> tuple[Table, Labels]:
    """Check and encode inputs, target and weights together.

    Rows of weight zero are removed before anything is learned. A ``Table`` and ``Labels``
    pass through.
    """
    X = X if isinstance(X, Table) else as_grid(X)
    y = y if isinstance(y, Labels) else as_target(y)
    n_rows = X.n_rows if isinstance(X, Table) else len(X)
    if n_rows != len(y):
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(y):,}.")
    if sample_weight is not None and not isinstance(y, Labels):
        weights = as_weights(sample_weight, n_rows)
        rows = np.flatnonzero(weights)
        if len(rows) < n_rows:
            X, y = X[rows] if isinstance(X, np.ndarray) else X.take(rows), y.take(rows)
        sample_weight = weights[rows]
    weighted = sample_weight is not None and not isinstance(y, Labels)
    table = learn_table(X, exclude=exclude, weights=sample_weight if weighted else None)
    labels = learn_labels(y, sample_weight)
    while labels.name in table.names:  # a network's nodes need different names
        labels = replace(labels, name=f"{labels.name}_target")
    return table, labels


def as_grid(X: Any) -> Grid:
    """Any accepted input as a pandas DataFrame or a two-dimensional array."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "toarray"):
        raise TypeError("Sparse input is not supported; pass X.toarray().")
    if hasattr(X, "to_pandas") and hasattr(X, "columns"):
        return X.to_pandas()
    if isinstance(X, Mapping):
        return pd.DataFrame(X if any(map(pd.api.types.is_list_like, X.values())) else [X])
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        return pd.DataFrame(X)
    if isinstance(X, np.ma.MaskedArray) or (isinstance(X, np.ndarray) and X.dtype.names):
        return pd.DataFrame(X)
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but has shape {array.shape}. Reshape your "
            "data with X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    return array


def column_names(grid: Grid) -> list[str]:
    """The names of the columns; those that have only a number are x0, x1, ..."""
    return [_name(key) for key in _keys(grid)]


def require_columns(needed: Iterable[str], present: Iterable[str]) -> None:
    """Raise a ValueError that names the absent columns, and the nearest names to the first."""
    present = dict.fromkeys(present)
    absent = [name for name in needed if name not in present]
    if not absent:
        return
    folded = {name.casefold(): name for name in present}
    nearest = [folded[name] for name in get_close_matches(absent[0].casefold(), folded)]
    hint = f"did you mean {quoted(nearest)}?" if nearest else f"it has {quoted(present)}."
    raise ValueError(f"The table has no column {quoted(absent)}; {hint}")


def quoted(values: Iterable[Any], most: int = 8) -> str:
    """Values listed for a message."""
    values = list(values)
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + rest or "none"


def _recode(table: Table, columns: tuple[Column, ...]) -> Table:
    sources = {column.name: column for column in table.columns}
    require_columns([column.name for column in columns], sources)
    values = tuple(column.recode(sources[column.name], table[column.name]) for column in columns)
    return Table(columns, values, table.n_rows)


def _name(label: Any) -> str:
    if isinstance(label, str):
        return str(label)
    return f"x{label}" if isinstance(label, Integral) else str(label)


def _keys(grid: Grid) -> Sequence[Any]:
    return grid.columns.tolist() if isinstance(grid, pd.DataFrame) else range(grid.shape[1])


def _values(grid: Grid, key: Any) -> Any:
    return grid[key] if isinstance(grid, pd.DataFrame) else grid[:, key]


def _refuse_duplicates(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The table has duplicate column names: {quoted(repeated)}.")


def _refuse_empty(n_rows: int, n_columns: int) -> None:
    if not n_rows:
        raise ValueError("The table has no rows.")
    if not n_columns:
        raise ValueError(
            f"The table has no input columns: 0 feature(s) (shape=({n_rows}, 0)) while a "
            "minimum of 1 is required."
        )
