"""Rows that are not data: empty ones, a repeated header and totals."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.text.column import first_bytes, flags, matches
from .source import Source, is_text

_BLANK = r"\s*([-=]{3,})?\s*"
_TOTAL = re.compile(
    r"(?i)(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|mean|average|合计|总计|合計)"
    r"( général| \(.*\))?:?"
)
_STARTS_BLANK = np.isin(np.arange(256), list(b"\0 \t\n="))
_FEWEST_SUMMED = 5


def without_empty_rows(batch: pa.Table, names: list[str]) -> pa.Table:
    """The rows that have one of these columns filled, other than with a ruled line."""
    if not names or not all(is_text(batch[name].type) for name in names):
        return batch
    empty: Any = None
    for column in batch.select(names).columns:
        cells = column if empty is None else column.take(empty)
        may_be_ruled = len(cells) and pc.any(pc.starts_with(cells, "--")).as_py()
        blank = np.flatnonzero(_STARTS_BLANK[first_bytes(cells)] | bool(may_be_ruled))
        blank = blank[matches(cells.take(blank).fill_null(""), _BLANK)]
        empty = blank if empty is None else empty[blank]
        if not len(empty):
            return batch
    return batch.filter(np.isin(np.arange(len(batch)), empty, invert=True))


def empty_rows(batch: pa.Table, source: Source) -> np.ndarray:
    """Which rows are empty cells from end to end. With one column, such a row is a gap."""
    empty = np.full(len(batch), source.is_sheet and batch.num_columns == len(source.names) > 1)
    for column in batch.columns:
        if empty.any():
            empty &= flags(column.is_null())
    return empty


def refuse_repeated_header(table: pa.Table) -> None:
    """Files that were joined end to end repeat their names, which would pass for data."""
    texts = [field.name for field in table.schema if is_text(field.type)]
    again = np.full(len(table), len(texts) > 1)
    for name in texts:
        again &= flags(pc.match_substring(table[name], name))
        if not again.any():
            return
    for row in np.flatnonzero(again)[:100]:
        if all(table[name][row].as_py().strip(" \ufeff") == name for name in texts):
            raise ValueError(f"Data row {row + 1:,} repeats the header; remove it.")


def totals_label(table: pa.Table) -> str | None:
    """The first filled cell of the last row, if it says that the row holds totals."""
    for column in table.columns if table.num_columns > 1 and len(table) else ():
        if is_text(column.type) and (cell := column[-1].as_py() or "").strip():
            is_label = (
                _TOTAL.fullmatch(cell.strip()) and pc.sum(pc.equal(column, cell)).as_py() == 1
            )
            return cell if is_label else None
    return None


def holds_sums(columns: list[np.ndarray]) -> bool:
    """Whether, in most columns of numbers that it fills, the last row is the sum of the rest."""
    filled = [values for values in columns if np.isfinite(values[-1])]
    return 2 * sum(map(_ends_in_sum, filled)) > len(filled)


def _ends_in_sum(values: np.ndarray) -> bool:
    if not (values[-1] > np.fmax.reduce(values[:-1][:100], initial=0)):
        return False
    rest = values[:-1][np.isfinite(values[:-1])]
    return bool(np.count_nonzero(rest) >= _FEWEST_SUMMED and np.isclose(rest.sum(), values[-1]))
