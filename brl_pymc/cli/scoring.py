"""Scoring a file a batch at a time."""

import re
import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.columns import UNSEEN, Column
from ..data.notation import unit_key
from ..data.table import Table, filled, read_rows
from ..data.text.numbers import CURRENCY
from ..data.unfamiliar import Tally, check_unit, refuse, row_flags
from ..files import FileOptions
from ..files.reading import Reading, stream_file
from ..output.spreadsheet import csv_bytes, csv_cells, csv_header, csv_rows
from .scorers import Scorer

_OUTPUT_CELLS = 500_000
_HELD_IN_MEMORY = 1 << 24


def write_predictions(
    sink: IO[bytes],
    scorer: Scorer,
    data: str,
    options: FileOptions,
    keep: list[str],
) -> None:
    """Write the CSV, then warn of values that the model could not use.

    While the rows so far are unlike the training rows, their predictions are held back: the
    rest of a sorted file may yet make up for them.
    """
    doubts, tally, columns = _Doubts(), Tally(), scorer.model.input_columns_
    flagged = not columns or any(column.summary for column in columns)
    header = csv_header([*keep, *scorer.names, *["flags"] * flagged])
    blank = "," * (len(keep) + len(scorer.names) - 1) + ",empty row" * flagged
    batches = stream_file(data, options, [*columns, *scorer.given], keep)
    with closing(batches), SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
        held.write(header)
        for reading, kept, empty in batches:
            table = read_rows(reading.frame, columns)
            given = read_rows(reading.frame, tuple(scorer.given)).values
            given = tuple(np.where(empty, 1, values) for values in given)
            written = table.take(~empty) if empty.any() else table
            for column, values in zip(columns, written.values, strict=True):
                tally.add(column, values)
            doubts.add(reading, table, empty)
            target = held if tally.objection() else _release(held, sink)
            for rows in _slices(table.n_rows, _OUTPUT_CELLS // len(scorer.names)):
                part = table.take(rows)
                scored = scorer.rows(filled(part), *(values[rows] for values in given))
                cells = [*(csv_cells(c[rows]) for c in kept), scored]
                lines = csv_rows([*cells, *[_flags(part)] * flagged])
                target.write(csv_bytes(pc.if_else(empty[rows], blank, lines)))
        if cause := tally.objection():
            refuse(cause)
        _release(held, sink).flush()
    for message in doubts.messages():
        warnings.warn(message, stacklevel=1)


def _release(held: IO[bytes], sink: IO[bytes]) -> IO[bytes]:
    held.seek(0)
    shutil.copyfileobj(held, sink)
    held.seek(0)
    held.truncate()
    return sink


def _flags(table: Table) -> pa.Array:
    texts, codes = row_flags(table.columns, table.values, table.n_rows)
    return csv_cells(texts).take(codes)


class _Doubts:
    """Counts what may be a mistake in the file, though it gets a prediction."""

    def __init__(self) -> None:
        self._units: dict[Column, str] = {}
        self._unseen: Counter[str] = Counter()
        self._examples: dict[str, object] = {}
        self._filled: Counter[Column] = Counter()
        self._n_empty = self._n_unknown = 0

    def add(self, reading: Reading, table: Table, empty: np.ndarray) -> None:
        frame, unknown = reading.frame, ~empty & bool(table.columns)
        for column, values in zip(table.columns, table.values, strict=True):
            missing = np.isnan(values)
            unknown &= missing
            if column.kind == "number" and not missing.all():
                self._units[column] = reading.notations[column.name].unit
                if column.summary:
                    check_unit(column, self._units[column])
            if column.fill is not None:
                self._filled[column] += int(np.count_nonzero(missing & ~empty))
            if column.levels and (unseen := values == UNSEEN).any():
                self._unseen[column.name] += int(unseen.sum())
                self._examples.setdefault(column.name, frame[column.name].iloc[unseen.argmax()])
        self._n_empty += int(empty.sum())
        self._n_unknown += int(unknown.sum())

    def messages(self) -> Iterator[str]:
        for column, now in self._units.items():
            then = column.notation.unit
            if unit_key(then) != unit_key(now) and not re.fullmatch(CURRENCY, then + now):
                yield (
                    f"{column.name!r} had {then or 'no unit'} after its numbers in training, but "
                    f"has {now or 'no unit'} here. Nothing is converted (5% is 5), so the "
                    "predictions are wrong unless the scale is the same."
                )
        for name, count in self._unseen.items():
            yield (
                f"In {count:,} rows, {name!r} has a value that was rare or absent in training, "
                f"such as {str(self._examples[name])!r}."
            )
        for column, count in (+self._filled).items():
            yield (
                f"In {count:,} rows, {column.name!r} is missing, as it never was in training; "
                f"it was taken as {column.show(column.fill or 0)}."
            )
        if self._n_unknown:
            yield f"In {self._n_unknown:,} rows, every column that the model uses is missing."
        if self._n_empty:
            yield f"{self._n_empty:,} rows are empty, and have no prediction."


def _slices(n_rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, n_rows, size))
