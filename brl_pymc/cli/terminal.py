"""Writing for a person: results to standard output, all else to standard error."""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..files.reading import Reading

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MANY_ROWS = 100  # among so many, a count or a measurement has ties


def show(result: object) -> None:
    """Print a result."""
    print(_printable(result), flush=True)


def tell(message: object) -> None:
    """Print progress, a warning or an error."""
    print(_printable(message), file=sys.stderr, flush=True)


def tell_reading(name: str, reading: "Reading") -> None:
    """Say how a file and each of its columns were read."""
    frame = reading.frame
    tell(f"Read {len(frame):,} rows from {name} ({reading.description}):")
    width = min(max(map(len, frame.columns)), 30)
    for column, values in frame.items():
        facts = [*_facts(values), *reading.notes.get(str(column), [])]
        tell(f"  {column:{width}}  {'; '.join(facts)}")
    tell("To read a column another way, use --type or --missing.\n")


def _facts(values: Any) -> Iterator[str]:
    from ..data.columns import learn_column
    from ..data.table import quoted

    column, encoded = learn_column(values.name, values)
    present = encoded[encoded == encoded]
    if not len(present):
        yield "empty"
        return
    if column.levels:
        yield f"{column.kind:8}  {quoted(column.levels, 5)}"
    elif column.boolean:
        yield "boolean"
    else:
        yield f"{column.kind:8}  {column.show(present.min())} to {column.show(present.max())}"
    if values.dtype.kind == "i" and len(values) >= _MANY_ROWS and values.is_unique:
        yield "differs in every row, so --exclude it if it is an identifier"
    if len(present) < len(encoded):
        yield f"{len(encoded) - len(present):,} missing"


def _printable(text: object) -> str:
    """A file's text must not be able to send commands to the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
