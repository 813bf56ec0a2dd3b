"""Excel workbooks and Parquet files as batches."""

import datetime as dt
from collections.abc import Collection, Iterator
from itertools import batched, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet
import python_calamine

from ..data.table import quoted
from .header import SAMPLE_ROWS, find_header, tidy_names
from .source import BATCH_CELLS, Source


def open_parquet(stream: IO[bytes]) -> Source:
    """A Parquet file, whose columns keep their types."""
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The Parquet file is damaged: {error}") from None
    stored = dict(zip(tidy_names(file.schema_arrow.names), file.schema_arrow.names, strict=True))

    def batches(names: list[str]) -> Iterator[pa.Table]:
        size = max(BATCH_CELLS // max(len(names), 4), 1)
        for batch in file.iter_batches(size, columns=[stored[n] for n in names], use_threads=False):
            yield pa.table({name: batch[stored[name]] for name in names})

    return Source(list(stored), batches, lambda: "Parquet")


def as_text(table: pa.Table, name: str) -> pa.ChunkedArray:
    """A column of any type as text."""
    try:
        return table[name].cast(pa.large_string())
    except pa.ArrowException:
        raise ValueError(f"Column {name!r} holds {table[name].type}, which is not text.") from None


def open_workbook(stream: IO[bytes], sheet: str | None, needed: Collection[str]) -> Source:
    """The named sheet, or the only one that holds a table with the needed columns."""
    try:
        workbook = python_calamine.load_workbook(stream)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ValueError(f"There is no sheet {sheet!r}, only {quoted(workbook.sheet_names)}.")
        names = [sheet] if sheet else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [found for found in sheets if found.height]
    except python_calamine.CalamineError as error:
        raise ValueError(f"The file cannot be read as an Excel workbook: {error}") from None
    if not filled:
        raise ValueError("The file is empty.")
    tables = [s for s in filled if s.height > 1 and _has_columns(s, needed)]
    if len(tables) > 1:
        raise ValueError(
            f"Several sheets hold a table: {quoted(s.name for s in tables)}; "
            "choose one with --sheet."
        )
    return _open_sheet(max(tables or filled, key=lambda found: found.height * found.width))


def _has_columns(sheet: Any, needed: Collection[str]) -> bool:
    cells = [{" ".join(cell.split()) for cell in row} - {""} for row in _first_rows(sheet)]
    return any(row.issuperset(needed) and (needed or len(row) > 1) for row in cells)


def _open_sheet(sheet: Any) -> Source:
    start = _first_rows(sheet)
    header = find_header(start)
    positions = {name: index for index, name in enumerate(tidy_names(start[header]))}

    def batches(names: list[str]) -> Iterator[pa.Table]:
        body = islice(sheet.iter_rows(), header + 1, None)
        for rows in batched(body, max(BATCH_CELLS // len(positions), 1)):
            yield pa.table({name: [_text(row[positions[name]]) for row in rows] for name in names})

    return Source(list(positions), batches, lambda: f"Excel, sheet {sheet.name!r}")


def _first_rows(sheet: Any) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in islice(sheet.iter_rows(), SAMPLE_ROWS)]


def _text(cell: Any) -> str:
    """A cell as text, because one column of a sheet may mix numbers, dates and words."""
    if isinstance(cell, dt.timedelta):
        cell = cell / dt.timedelta(days=1)
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
