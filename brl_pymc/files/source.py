"""What every kind of file has in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from ..data.text.reader import Choices

BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class FileOptions(Choices):
    """The user's word on a file; whatever is left unset is found out. See ``read_table``."""

    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Source:
    """An open file whose header has been found.

    ``batches(names)`` yields those columns a few rows at a time. A sheet, which is a workbook or
    delimited text, may have empty rows that are no data; a batch that may have one has all the
    columns. ``describe()`` says how the file was read so far.
    """

    names: list[str]
    batches: Callable[[list[str]], Iterator[pa.Table]]
    describe: Callable[[], str]
    separator: str | None = None
    is_sheet: bool = False


def is_text(kind: pa.DataType) -> bool:
    """Whether cells of this type have yet to be interpreted."""
    return kind in (pa.string(), pa.large_string(), pa.string_view())
