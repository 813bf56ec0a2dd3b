"""A whole file as a frame, or a stream of frames for a fitted model."""

import gzip
import io
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.columns import Column
from ..data.limits import check_file_size, check_table_size
from ..data.table import require_columns
from .delimited import open_delimited
from .header import is_unnamed
from .interpreter import Interpreter
from .source import FileOptions, Source
from .typed import as_text, open_parquet, open_workbook
from .words import Cells, known_spellings

type FilePath = str | os.PathLike[str]

_BLANK = r"^\s*([-=]{3,})?\s*$"
_TOTAL = r"(?i)((grand|sub) ?)?(totals?|sum|summe|gesamt|合计|总计):?"


@dataclass(frozen=True)
class Reading:
    """A file's table, and how the file and each column were read."""

    frame: pd.DataFrame
    description: str
    notes: Mapping[str, list[str]]
    units: Mapping[str, str]


def read_table(
    path: FilePath,
    *,
    types: Mapping[str, str | Sequence[str]] | None = None,
    missing: Collection[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as ``brl fit`` reads it.

    Whatever is left unset is found out from the file.

    Parameters
    ----------
    path : str or path
        The file; "-" is standard input.
    types : dict, optional
        For some columns, "number" or "date" (cells that are neither are missing), "category"
        (cells stay as they are written), or the levels of an ordered category, lowest first.
    missing : collection of str
        More spellings of missing, such as "-999".
    decimal : {".", ","}, optional
    day_first : bool, optional
        Whether 01/02/2024 is in February.
    separator, encoding : str, optional
    sheet : str, optional

    Returns
    -------
    DataFrame

    Raises
    ------
    ValueError
        If the file is ambiguous or broken. The message names the cause.
    """
    missing = [missing] if isinstance(missing, str) else missing
    options = FileOptions(types or {}, missing, decimal, day_first, separator, encoding, sheet)
    frame = read_file(path, options).frame
    words = [n for n, t in frame.dtypes.items() if _is_plain_text(t) and n not in options.types]
    values = {name: _spelled(v.array) if name in words else v for name, v in frame.items()}
    return pd.DataFrame(values, copy=False)


def read_file(
    path: FilePath, options: FileOptions, needed: Collection[str] = (), skip: Collection[str] = ()
) -> Reading:
    """Read a whole file. It must have the columns ``needed``; those in ``skip`` are not read."""
    with open_source(path, options, needed) as source:
        require_columns([*needed, *skip, *options.types], source.names)
        table = _gather(source, [name for name in source.names if name not in skip])
        description = source.describe()
    interpreter = Interpreter(options, source.separator)
    names, n_rows = table.column_names, table.num_rows
    cells = {}
    for name in [field.name for field in table.schema if _needs_interpreting(field, options)]:
        cells[name] = _cells(table, name, options)
        table = table.drop_columns(name)  # so that the text is never held twice
    _refuse_other_rows(list(cells.values()), n_rows)
    converted = _convert(cells, interpreter, options)
    values = {n: converted[n] if n in converted else table[n].to_pandas() for n in names}
    frame = pd.DataFrame(values, copy=False)
    for name in filter(is_unnamed, names):
        if frame[name].isna().all() or (name not in needed and _numbers_rows(frame[name])):
            del frame[name]
    return Reading(frame, description, interpreter.notes, interpreter.units)


def stream_file(
    path: FilePath, options: FileOptions, columns: Sequence[Column], keep: Sequence[str] = ()
) -> Iterator[tuple[Reading, list[pa.ChunkedArray]]]:
    """Batches of a model's columns, read as their kinds say, and of ``keep``, as text."""
    needed = [*(column.name for column in columns), *keep]
    with open_source(path, options, needed) as source:
        tidy = {name: _name_in_file(name, source.names) for name in needed}
        require_columns([*tidy.values(), *options.types], source.names)
        interpreter, before = Interpreter(options, source.separator), 0
        for batch in source.batches(list(dict.fromkeys(tidy.values())) or source.names[:1]):
            table = pa.table({name: batch[tidy[name]] for name in tidy})
            values = {c.name: _as_column(table, c, interpreter, options, before) for c in columns}
            frame = pd.DataFrame(values, pd.RangeIndex(len(batch)), copy=False)
            reading = Reading(frame, source.describe(), interpreter.notes, interpreter.units)
            yield reading, [as_text(table, name) for name in keep]
            before += len(batch)


@contextmanager
def open_source(path: FilePath, options: FileOptions, needed: Collection[str]) -> Iterator[Source]:
    """Open a file by what its first bytes say that it is."""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        start = stream.peek(4)[:4]
        if start in (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            stream = stream if stream.seekable() else io.BytesIO(stream.read())
            is_parquet = start == b"PAR1"
            yield (
                open_parquet(stream) if is_parquet else open_workbook(stream, options.sheet, needed)
            )
        else:
            zipped = start.startswith(b"\x1f\x8b")
            yield open_delimited(gzip.open(stream) if zipped else stream, options)  # type: ignore[arg-type] # noqa: SIM115


def _name_in_file(name: str, names: list[str]) -> str:
    """The one name that differs from a model's only in case and spacing, or else the model's."""
    key = name.casefold().split()
    alike = [] if name in names else [other for other in names if other.casefold().split() == key]
    return alike[0] if len(alike) == 1 else name


def _gather(source: Source, names: list[str]) -> pa.Table:
    """Every row that is not empty, refusing as soon as a limit is passed."""
    batches, n_rows, n_bytes = [], 0, 0
    for batch in source.batches(names):
        batches.append(_without_empty_rows(batch))
        n_rows += len(batches[-1])
        n_bytes += batch.nbytes
        check_table_size(n_rows, len(names))
        check_file_size(n_bytes)
    if not n_rows:
        raise ValueError("The file has a header but no rows.")
    return pa.concat_tables(batches)


def _without_empty_rows(batch: pa.Table) -> pa.Table:
    if not all(_is_text(column.type) for column in batch.columns):
        return batch
    filled = pa.repeat(False, len(batch))
    for column in batch.columns:
        filled = pc.or_kleene(filled, pc.invert(pc.match_substring_regex(column, _BLANK)))
        if pc.all(filled, skip_nulls=False).as_py():
            return batch
    return batch.filter(filled)


def _refuse_other_rows(columns: list[Cells], n_rows: int) -> None:
    """A second header or a line of totals would pass for data."""
    if len(columns) < 2:
        return
    if all((cells.text == cells.name).any() for cells in columns):
        again = reduce(np.logical_and, ((c.text == c.name).to_numpy()[c.codes] for c in columns))
        if again.any():
            raise ValueError(f"Data row {again.argmax() + 1:,} repeats the header; remove it.")
    last = next((cells for cells in columns if cells.text.iloc[cells.codes[-1]]), columns[0])
    final = last.codes[-1]
    if last.text[final : final + 1].str.fullmatch(_TOTAL).all() and last.counts[final] == 1:
        raise ValueError(f"The last row, {n_rows:,}, holds totals and not data; remove it.")


def _convert(cells: dict[str, Cells], reader: Interpreter, options: FileOptions) -> dict[str, Any]:
    """The columns' values. ``cells`` is emptied on the way, to free its memory."""
    kinds = {name: options.types.get(name) or reader.guess_kind(c) for name, c in cells.items()}
    converters = {"number": reader.numbers, "date": reader.dates, "category": reader.categories}
    converted = {}
    for name in sorted(cells, key=lambda name: kinds[name] == "category"):
        kind = kinds[name]
        converted[name] = (
            converters[kind](cells.pop(name))
            if isinstance(kind, str)
            else reader.ordered(cells.pop(name), kind)
        )
    return converted


def _as_column(
    table: pa.Table, column: Column, reader: Interpreter, options: FileOptions, before: int
) -> Any:
    if not _needs_interpreting(table.field(column.name), options):
        return table[column.name].to_pandas()
    cells = _cells(table, column.name, options, before)
    if column.kind == "date":
        return reader.dates(cells)
    if column.kind == "number" or column.has_numeric_levels:
        return reader.numbers(cells)
    return cells.as_categories(known_spellings(cells, column.levels))


def _cells(table: pa.Table, name: str, options: FileOptions, before: int = 0) -> Cells:
    return Cells.of(name, as_text(table, name), options.missing, before)


def _needs_interpreting(field: pa.Field, options: FileOptions) -> bool:
    """Text does, and so does a typed column about which the user has a say."""
    numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    return (
        _is_text(field.type) or field.name in options.types or (numeric and bool(options.missing))
    )


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_plain_text(dtype: Any) -> bool:
    return dtype == "category" and not dtype.ordered and dtype.categories.dtype == "str"


def _spelled(words: Any) -> Any:
    """A categorical as text, several times quicker than by ``astype``."""
    return words.categories.array.take(words.codes, allow_fill=True)


def _numbers_rows(values: pd.Series) -> bool:
    """Whether this is the row index that pandas and R write."""
    return values.dtype.kind == "i" and values.is_unique
