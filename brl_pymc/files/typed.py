"""Parquet and Feather files, whose columns keep their types."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from ..data.table import is_enum
from .header import tidy_names
from .source import BATCH_CELLS, Source

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


def open_parquet(stream: IO[bytes]) -> Source:
    """A Parquet file, read a batch at a time."""
    with _named_damage("Parquet"):
        file = pyarrow.parquet.ParquetFile(
            stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        stored = file.schema_arrow.names
    stored = dict(zip(tidy_names(stored), stored, strict=True))

    def batches(names: list[str]) -> Iterator[pa.Table]:
        wanted = [stored[name] for name in names]
        with _named_damage("Parquet"):
            for batch in file.iter_batches(_batch_rows(names), columns=wanted, use_threads=False):
                yield _plain(pa.table(batch).select(wanted).rename_columns(names))

    return Source(list(stored), batches, lambda: "Parquet")


def open_feather(stream: IO[bytes]) -> Source:
    """A Feather (Arrow) file."""
    with _named_damage("Feather"):
        table = pyarrow.feather.read_table(stream, use_threads=False)
        table.validate(full=True)
        return table_source(table, "Feather")


def table_source(table: pa.Table, description: str) -> Source:
    """A table that has been read whole."""
    table = table.rename_columns(tidy_names(table.column_names))

    def batches(names: list[str]) -> Iterator[pa.Table]:
        for start in range(0, len(table), size := _batch_rows(names)):
            yield _plain(table.select(names).slice(start, size))

    return Source(table.column_names, batches, lambda: description)


def as_text(table: pa.Table, name: str) -> pa.ChunkedArray:
    """A column of any type as text."""
    try:
        return table[name].cast(pa.large_string())
    except pa.ArrowException:
        raise ValueError(f"Column {name!r} holds {table[name].type}, which is not text.") from None


def _batch_rows(names: list[str]) -> int:
    return max(BATCH_CELLS // max(len(names), 4), 1)


def _plain(table: pa.Table) -> pa.Table:
    """Bytes as text, and the enums of Polars, which only claim an order, without one."""
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if field.type in _BYTES or field.type == pa.string_view():
            try:
                column = column.cast(pa.large_string())
            except pa.ArrowInvalid:
                raise ValueError(f"Column {field.name!r} holds bytes that are not text.") from None
        elif is_enum(field):
            column = column.cast(pa.large_string()).dictionary_encode()
        column.validate(full=True)
        columns[field.name] = column
    return pa.table(columns)


@contextmanager
def _named_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"The {kind} file is damaged: {error}") from None
