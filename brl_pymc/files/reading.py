"""A whole file as a frame, or a stream of frames for a fitted model."""

from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.cells import plain
from ..data.columns import Column
from ..data.limits import check_file_size, check_table_size
from ..data.notation import Notation, attach_notations, date_order
from ..data.table import require_columns
from ..data.text.column import TYPED, TextColumn, among, untyped
from ..data.text.reader import TextReader
from .header import is_unnamed
from .opening import FilePath, open_source
from .rows import empty_rows, holds_sums, refuse_repeated_header, totals_label, without_empty_rows
from .source import FileOptions, Source, is_text
from .typed import as_text

_LABEL_COLUMNS = 2  # where the word Total stands


@dataclass(frozen=True)
class Reading:
    """A file's table, and how the file and each column were read."""

    frame: pd.DataFrame
    description: str
    notes: Mapping[str, list[str]]
    notations: Mapping[str, Notation]


class Batch(NamedTuple):
    """Some rows to score, the text of the columns to copy, and which rows have no cell filled."""

    reading: Reading
    kept: list[pa.ChunkedArray]
    empty: np.ndarray


def read_table(
    path: FilePath,
    *,
    types: Mapping[str, str | Sequence[str]] | None = None,
    missing: Collection[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    year_first: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """Read a text, Excel, Parquet, Feather, Stata, SPSS or SAS file as ``brl fit`` reads it.

    Whatever is left unset is found out from the file.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed; "-" is standard input.
    types : dict, optional
        For some columns, "number" or "date" (cells that are neither are missing), "category"
        (cells stay as they are written), or the levels of an ordered category, lowest first.
    missing : collection of str
        More spellings of missing, such as "-999".
    decimal : {".", ","}, optional
    day_first : bool, optional
        Whether 01/02/2024 is in February.
    year_first : bool
        Whether 24/02/01 is in 2024.
    separator, encoding : str, optional
    sheet : str, optional
    header : bool, optional
        Whether the file has a row of names. Without one, the columns are x0, x1, ...

    Returns
    -------
    DataFrame
        Its ``attrs`` say how each column was written, which a model fitted to it remembers.

    Raises
    ------
    ValueError
        If the file is ambiguous or broken. The message names the cause.
    """
    codes = [str(code) for code in ([missing] if np.isscalar(missing) else missing)]
    order = date_order(day_first, year_first)
    options = FileOptions(types or {}, codes, decimal, order, separator, encoding, sheet, header)
    return read_file(path, options).frame


def read_file(
    path: FilePath,
    options: FileOptions,
    needed: Collection[str] = (),
    skip: Collection[str] = (),
    trained: Sequence[Column] = (),
) -> Reading:
    """Read a whole file. It must have the columns ``needed``; those in ``skip`` are not read.

    The columns of a model, ``trained``, are read as they were in training.
    """
    codes = [*options.missing, *(code for column in trained for code in column.notation.missing)]
    options = replace(options, missing=list(dict.fromkeys(codes)))
    with open_source(path, options, needed) as source:
        require_columns([*needed, *skip, *options.types], source.names)
        names = [name for name in source.names if name not in skip]
        table = _gather(source, names)
    refuse_repeated_header(table.select(names))
    has_totals, n_rows = totals_label(table), len(table)
    trained = [column for column in trained if column.name in names]
    reader = TextReader(options, source.separator, {c.name: c.notation for c in trained})
    values = {} if has_totals else _as_columns(table, trained, reader, options, 0)
    rest = [field for field in table.select(names).schema if field.name not in values]
    texts = {f.name: None for f in rest if is_text(f.type) or f.name in options.types}
    values |= {f.name: _typed(table[f.name], options) for f in rest if f.name not in texts}
    columns = {name: _text_column(table, name, options) for name in texts if not has_totals}
    del table  # so that each column's text is freed once it is converted
    values |= _convert(columns, reader, options)
    if has_totals or holds_sums([np.asarray(v) for v in values.values() if _is_numeric(v)]):
        raise ValueError(f"The last row, {n_rows:,}, holds totals and not data; remove it.")
    kept = [n for n in names if not (is_unnamed(n) and _is_filler(values[n], n in needed))]
    frame = pd.DataFrame({name: values[name] for name in kept}, copy=False)
    notations = _notations(frame, reader, texts)
    attach_notations(frame, notations)
    return Reading(frame, source.describe(), reader.notes, notations)


def stream_file(
    path: FilePath, options: FileOptions, columns: Sequence[Column], keep: Sequence[str] = ()
) -> Generator[Batch]:
    """Batches of a model's columns, read as in training, and of ``keep``, as text."""
    needed = [*(column.name for column in columns), *keep]
    with open_source(path, options, needed) as source:
        tidy = {name: _name_in_file(name, source.names) for name in needed}
        require_columns([*tidy.values(), *options.types], source.names)
        reader = TextReader(options, source.separator, {c.name: c.notation for c in columns})
        levels, before = {level for column in columns for level in column.levels}, 0
        for batch in source.batches(_with_label_columns(source, tidy.values())):
            if (label := totals_label(batch)) and label not in levels:
                raise ValueError(f"Row {before + len(batch):,} holds totals; remove it.")
            table = pa.table({name: batch[tidy[name]] for name in tidy})
            values = _as_columns(table, columns, reader, options, before)
            frame = pd.DataFrame(values, pd.RangeIndex(len(batch)), copy=False)
            notations = {name: reader.notation(name) for name in values}
            reading = Reading(frame, source.describe(), reader.notes, notations)
            kept = [untyped(as_text(table, name)) for name in keep]
            yield Batch(reading, kept, empty_rows(batch, source))
            before += len(batch)


def _name_in_file(name: str, names: list[str]) -> str:
    """The one name that differs from a model's only in case and spacing, or else the model's."""
    key = name.casefold().split()
    alike = [] if name in names else [other for other in names if other.casefold().split() == key]
    return alike[0] if len(alike) == 1 else name


def _with_label_columns(source: Source, names: Collection[str]) -> list[str]:
    wanted = {*source.names[:_LABEL_COLUMNS], *names}
    return [name for name in source.names if name in wanted]


def _gather(source: Source, names: list[str]) -> pa.Table:
    """Every row that is not empty, refusing as soon as a limit is passed."""
    batches, n_rows, n_bytes = [], 0, 0
    check_table_size(0, len(names))
    read = _with_label_columns(source, names)
    for batch in source.batches(read):
        batch = batch.select(read)
        batches.append(without_empty_rows(batch, names))
        n_rows += len(batches[-1])
        n_bytes += batch.nbytes
        check_table_size(n_rows, len(names))
        check_file_size(n_bytes)
    if not n_rows:
        raise ValueError("The file has a header but no rows.")
    return pa.concat_tables(batches)


def _convert(
    columns: dict[str, TextColumn], reader: TextReader, options: FileOptions
) -> dict[str, Any]:
    """The columns' values. ``columns`` is emptied on the way, to free its memory."""
    kinds = {name: options.types.get(name) or reader.guess_kind(c) for name, c in columns.items()}
    converters = {"number": reader.numbers, "date": reader.dates, "category": reader.categories}
    converted = {}
    for name in sorted(columns, key=lambda name: kinds[name] == "category"):
        kind, column = kinds[name], columns.pop(name)
        converted[name] = (
            converters[kind](column) if isinstance(kind, str) else reader.ordered(column, kind)
        )
    return converted


def _notations(
    frame: pd.DataFrame, reader: TextReader, texts: Collection[str]
) -> dict[str, Notation]:
    """A column of whole numbers shows no decimal mark, so it takes that of the rest of the file."""
    notations = {name: reader.notation(name) for name in frame.columns}
    marks = {notation.decimal for notation in notations.values()} - {None}
    if marks == {","}:
        notations |= {n: replace(notations[n], decimal=",") for n in texts if n in notations}
    return notations


def _as_columns(
    table: pa.Table,
    columns: Sequence[Column],
    reader: TextReader,
    options: FileOptions,
    before: int,
) -> dict[str, Any]:
    values, numbers = {}, []
    for column in columns:
        name = column.name
        codes = [*options.missing, *column.notation.missing]
        if not is_text(table[name].type):
            values[name] = _typed(table[name], options)
            continue
        text = TextColumn(name, table[name], codes, before)
        if column.kind == "date":
            values[name] = reader.dates(text)
        elif (column.kind == "number" and not column.duration) or column.has_numeric_levels:
            reader.look_at_numbers(text)  # any may show the decimal mark of the others
            numbers.append(text)
        else:
            is_level = among(text.raw, [level for level in column.levels if isinstance(level, str)])
            values[name] = text.as_categories(pc.if_else(is_level, text.raw, text.text))
    return values | {text.name: reader.numbers(text) for text in numbers}


def _text_column(table: pa.Table, name: str, options: FileOptions) -> TextColumn:
    kind = table[name].type
    text = table[name] if kind == pa.large_string() else as_text(table, name)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        mark, nothing = (pa.scalar(piece, text.type) for piece in (TYPED, ""))
        text = pc.binary_join_element_wise(mark, text, nothing)
    return TextColumn(name, text, options.missing)


def _typed(column: pa.ChunkedArray, options: FileOptions) -> pd.Series:
    """A column that the file gives a type, less the values that the user says are missing."""
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # the nearest float, as for text
    values = column.to_pandas(date_as_object=False)
    codes = [*options.missing, *Notation(missing=tuple(options.missing)).missing_numbers]
    if codes and values.dtype == "category":
        return values.cat.remove_categories([c for c in values.cat.categories if plain(c) in codes])
    if codes and _is_numeric(values):
        numbers = [code for code in codes if not isinstance(code, str)]
        return values.mask(
            values.isin(np.array(numbers, values.dtype if values.dtype.kind == "f" else float))
        )
    return values


def _is_numeric(values: Any) -> bool:
    return values.dtype.kind in "iuf"


def _is_filler(values: Any, needed: bool) -> bool:
    """Whether a column without a name is empty, or the row index that pandas and R write."""
    values = pd.Series(values)
    return values.isna().all() or (not needed and values.dtype.kind == "i" and values.is_unique)
