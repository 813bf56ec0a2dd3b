"""Excel and OpenDocument workbooks as batches of text."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import batched, islice
from typing import IO, Any

import pyarrow as pa
import python_calamine

from ..data.cells import DAY, quoted
from ..data.text.column import TYPED
from .header import SAMPLE_ROWS, find_names
from .source import BATCH_CELLS, FileOptions, Source


def open_workbook(stream: IO[bytes], options: FileOptions, needed: Collection[str]) -> Source:
    """The named sheet, or the only one that holds a table with the needed columns."""
    sheet = options.sheet
    try:
        workbook = python_calamine.load_workbook(stream)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ValueError(f"There is no sheet {sheet!r}, only {quoted(workbook.sheet_names)}.")
        titles = [sheet] if sheet else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(title, load_merged_cells=True) for title in titles)
        filled = [found for found in sheets if found.height]
    except python_calamine.CalamineError as error:
        raise ValueError(f"The file cannot be read as an Excel workbook: {error}") from None
    if not filled:
        raise ValueError("The file is empty.")
    tables = [s for s in filled if len(filled) > 1 and s.height > 1 and _has_columns(s, needed)]
    if len(tables) > 1:
        raise ValueError(
            f"Several sheets hold a table: {quoted(s.name for s in tables)}; "
            "choose one with --sheet."
        )
    chosen = max(tables or filled, key=lambda found: found.height * found.width)
    names, n_above = find_names(_first_rows(chosen), options.header, needed)
    positions = {name: index for index, name in enumerate(names)}

    def batches(names: list[str]) -> Iterator[pa.Table]:
        body = islice(_rows(chosen, n_above), n_above, None)
        for rows in batched(body, max(BATCH_CELLS // len(positions), 1)):
            columns = list(zip(*rows, strict=True))
            read = list(positions) if any(row.count("") == len(row) for row in rows) else names
            yield pa.table([_text_column(columns[positions[name]]) for name in read], read)

    return Source(names, batches, lambda: f"Excel, sheet {chosen.name!r}", is_sheet=True)


def _has_columns(sheet: Any, needed: Collection[str]) -> bool:
    cells = [{" ".join(cell.split()) for cell in row} - {""} for row in _first_rows(sheet)]
    return any(row.issuperset(needed) and (needed or len(row) > 1) for row in cells)


def _first_rows(sheet: Any) -> list[list[str]]:
    rows = islice(_rows(sheet, SAMPLE_ROWS), SAMPLE_ROWS)
    return [[_text(cell).removeprefix(TYPED) for cell in row] for row in rows]


def _rows(sheet: Any, n_above: int) -> Iterator[list[Any]]:
    """The rows, with a merged cell's value in each cell that it covers.

    One that starts in the first `n_above` rows fills only its first column, so that a title
    across the table does not pass for a header.
    """
    starting, left = defaultdict(list), sheet.start[1]
    for (top, first), (bottom, last) in sheet.merged_cell_ranges or ():
        if 0 <= first - left < sheet.width:
            end = min(last - left + 1, sheet.width) if top >= n_above else first - left + 1
            starting[top].append((bottom, first - left, end))
    open_ranges: list[tuple[int, int, int, Any]] = []
    for number, row in enumerate(sheet.iter_rows()):
        if open_ranges or number in starting:
            open_ranges = [found for found in open_ranges if found[0] >= number]
            open_ranges += [(*found, row[found[1]]) for found in starting.get(number, ())]
            for _, start, end, value in open_ranges:
                row[start:end] = [value] * (end - start)
        yield row


def _text_column(cells: Sequence[Any]) -> pa.Array:
    if set(map(type, cells)) <= {
        str,
        float,
    }:  # equal cells are then the same text, which is made once
        texts = {cell: _text(cell) or None for cell in set(cells)}
        return pa.array(list(map(texts.get, cells)), pa.large_string())
    return pa.array([_text(cell) or None for cell in cells], pa.large_string())


def _text(cell: Any) -> str:
    """A cell as text, because one column of a sheet may mix numbers, dates and words."""
    if type(cell) is float:
        return f"{TYPED}{cell!r}" if cell % 1 else repr(cell).removesuffix(".0")
    return _text(cell / DAY) if type(cell) is dt.timedelta else str(cell)
