"""Raw frames and arrays as typed, encoded tables."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from .cells import quoted
from .columns import Column, learn_column
from .identifiers import why_personal
from .labels import Design, Labels, as_target, learn_labels
from .limits import check_table_size
from .notation import attached_notation
from .responses import Response
from .unfamiliar import check_batch, check_unit
from .weights import as_codes, as_weights

type Grid = pd.DataFrame | np.ndarray


@dataclass(frozen=True, eq=False)
class Table:
    """Columns and their encoded values; ``table[name]`` is one float64 array.

    An array may share memory with the caller's data, so never write to it. `left_out` says, by
    name, why each identifier or column of free text is absent.
    """

    columns: tuple[Column, ...]
    values: tuple[np.ndarray, ...]
    n_rows: int
    left_out: Mapping[str, str] = field(default_factory=dict)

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


def learn_table(
    X: Any,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    labels: Labels | None = None,
) -> Table:
    """Decide what each column of a raw table holds, and encode it.

    Parameters
    ----------
    X : DataFrame (pandas or Polars), array or Table
        A ``Table`` passes through. The columns of an array are named x0, x1, ...
    exclude : iterable of str
        Columns to leave out.
    include : iterable of str
        Columns to keep even if they look like identifiers or free text.
    labels : Labels, optional
        The rows' classes and positive weights.
    """
    if isinstance(X, Table):
        return X
    grid = as_grid(X)
    names = column_names(grid)
    exclude, include = _names(exclude), _names(include)
    require_columns([*exclude, *include], names)
    _refuse_duplicates(names)
    kept = [(n, key) for n, key in zip(names, _keys(grid), strict=True) if n not in exclude]
    _refuse_empty(len(grid), len(kept))
    check_table_size(len(grid), len(kept))
    counts = np.ones(1) if labels is None else labels.observed.weights
    weights = None if (counts == 1).all() else counts
    classes = None if labels is None else labels.codes
    # A value is common only if several people have it, not if one person has several rows.
    people = labels.weights if labels is not None and labels.groups is not None else weights
    learned, left_out = [], {}
    for name, key in kept:
        column, encoded = learn_column(name, _values(grid, key), attached_notation(grid, name))
        if name not in include and (why := why_personal(column, encoded, weights, classes)):
            left_out[name] = why
        else:
            learned.append((column.summarized(encoded, people), encoded))
    blank = Column(kept[0][0], "number"), np.full(len(grid), np.nan)  # no model needs it
    columns, values = zip(*learned or [blank], strict=True)
    return Table(columns, values, len(grid), left_out)


def encode_table(X: Any, columns: Iterable[Column], names: Sequence[str] | None = None) -> Table:
    """Encode new rows as the training rows were, refusing raw rows that are unlike them.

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
    table = read_rows(X, columns, names)
    _check_familiar(table)
    return filled(table)


def filled(table: Table) -> Table:
    """The table with each column's typical value, if it has one, in its gaps."""
    values = tuple(c.filled(v) for c, v in zip(table.columns, table.values, strict=True))
    return replace(table, values=values)


def _check_familiar(table: Table) -> None:
    """Refuse rows from `read_rows` that are unlike the training rows; warn of gaps to be filled."""
    gaps = []
    for column, values in zip(table.columns, table.values, strict=True):
        check_batch(column, values)
        if column.fill is not None and (n_gaps := np.count_nonzero(np.isnan(values))):
            gaps.append(f"{column.name} = {column.show(column.fill)} in {n_gaps:,}")
    if gaps:
        warnings.warn(
            f"Gaps that training did not have were filled with typical values: {', '.join(gaps)} "
            f"of {table.n_rows:,} rows. `flags(X)` shows which.",
            stacklevel=4,
        )


def read_rows(X: Any, columns: tuple[Column, ...], names: Sequence[str] | None = None) -> Table:
    """Raw rows as `encode_table` gives them, but with their gaps."""
    grid = as_grid(X)
    keys = _keys(grid)
    if names is None or isinstance(grid, pd.DataFrame):
        names = [_name(key) for key in keys]
    needed = [column.name for column in columns]
    present = dict(zip(names, keys, strict=True))
    require_columns(needed, present)
    if len(present) < len(names):
        _refuse_duplicates([name for name in names if name in needed])
    values = []
    for column in columns:
        encoded, unit = column.read_with_unit(_values(grid, present[column.name]))
        if column.notation.unit:
            check_unit(column, unit or attached_notation(grid, column.name).unit)
        values.append(encoded)
    return Table(columns, tuple(values), len(grid))


def training_data(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    design: Design | None = None,
) -> tuple[Table, Labels]:
    """Check and encode inputs, target and weights together.

    Rows of weight zero are removed before anything is learned. Identifiers and free text are
    left out, with a warning, unless they are in `include`. A ``Table`` and ``Labels`` pass through,
    but a ``Response`` that comes with `sample_weight` is weighed.
    """
    X = X if isinstance(X, Table) else as_grid(X)
    y = y if isinstance(y, Labels) else as_target(y)
    n_rows = X.n_rows if isinstance(X, Table) else len(X)
    if n_rows != len(y):
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(y):,}.")
    design = design or Design()
    ready = isinstance(y, Labels) and (sample_weight is None or not isinstance(y, Response))
    if sample_weight is not None and not ready:
        weights = as_weights(sample_weight, n_rows)
        rows = np.flatnonzero(weights)
        if len(rows) < n_rows:
            X, y = X[rows] if isinstance(X, np.ndarray) else X.take(rows), y.take(rows)
            if (groups := as_codes("groups", design.groups, n_rows)) is not None:
                design = replace(design, groups=groups[rows])
        sample_weight = weights[rows]
    labels: Labels
    if isinstance(y, Response) and not ready:
        labels = replace(y, weights=sample_weight).weighed(design)
    else:
        labels = y if isinstance(y, Labels) else design.weigh(learn_labels(y, sample_weight))
    table = learn_table(X, exclude=exclude, include=include, labels=labels)
    if table is not X and table.left_out:
        causes = ", ".join(f"{name!r} ({why})" for name, why in table.left_out.items())
        warnings.warn(
            f"So that the model names no person, it has left out {causes}. To use such a column, "
            "name it in include= or --include.",
            stacklevel=4,
        )
    while labels.name in table.names:  # a network's nodes need different names
        labels = replace(labels, name=f"{labels.name}_target")
    return table, labels


def as_grid(X: Any) -> Grid:
    """Any accepted input as a pandas DataFrame or a two-dimensional array."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "toarray"):
        raise TypeError("Sparse input is not supported; pass X.toarray().")
    if (frame := _foreign_frame(X)) is not None:
        return frame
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


def _recode(table: Table, columns: tuple[Column, ...]) -> Table:
    sources = {column.name: column for column in table.columns}
    require_columns([column.name for column in columns], sources)
    values = tuple(column.recode(sources[column.name], table[column.name]) for column in columns)
    return Table(columns, values, table.n_rows)


def _foreign_frame(X: Any) -> pd.DataFrame | None:
    """Another library's table. Polars and DuckDB call enums ordered, though they are only lists."""
    library = type(X).__module__.lstrip("_").partition(".")[0]
    if library == "polars" and hasattr(X, "collect"):
        raise TypeError("A lazy frame is not supported; pass X.collect().")
    if library == "duckdb":
        frame = X.df()
    elif hasattr(X, "to_pandas") and hasattr(X, "columns"):
        frame = X.to_pandas()
    else:
        return None
    for name in frame.select_dtypes("category"):
        if library in ("polars", "duckdb") or (
            library == "pyarrow" and is_enum(X.schema.field(name))
        ):
            frame[name] = frame[name].cat.as_unordered()
    return frame


def is_enum(field: Any) -> bool:
    """Whether a field of an Arrow schema is an enum that Polars wrote."""
    return any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())


def _names(labels: Iterable[Any]) -> list[str]:
    return [labels] if isinstance(labels, str) else [_name(label) for label in labels]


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
