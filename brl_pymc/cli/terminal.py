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


def tell_reading(name: str, reading: "Reading", target: str) -> None:
    """Say how a file and each of its columns were read, without a value that names a person."""
    frame = reading.frame
    tell(f"Read {len(frame):,} rows from {name} ({reading.description}):")
    width = min(max(map(len, frame.columns)), 30)
    classes = frame[target].factorize()[0]
    for column, values in frame.items():
        facts = _facts(values, None if column == target else classes)
        tell(f"  {column:{width}}  {'; '.join([*facts, *reading.notes.get(str(column), [])])}")
    tell("To read a column another way, use --type or --missing.\n")


def _facts(values: Any, classes: Any) -> Iterator[str]:
    import numpy as np

    from ..data.cells import quoted
    from ..data.columns import learn_column
    from ..data.identifiers import fewest_rows_to_name, why_personal

    column, encoded = learn_column(values.name, values)
    present = encoded[encoded == encoded]
    least = fewest_rows_to_name(len(values))
    if not len(present):
        yield "empty"
        return
    if why := why_personal(column, encoded, classes=classes):
        yield f"{column.kind:8}  looks like {why}"
    elif column.levels:
        rows = np.bincount(present.astype(np.intp), minlength=len(column.levels))
        common = [column.levels[level] for level in np.flatnonzero(rows >= least)]
        yield f"{column.kind:8}  {quoted(common, 5) if common else 'no common value'}"
        if n_rare := np.count_nonzero(rows) - len(common):
            yield f"{n_rare:,} rare"
    elif column.boolean or len(present) < least:
        yield "boolean" if column.boolean else column.kind
    else:
        ends = [present.min(), present.max()]
        if column.kind == "number":  # a value past a detection limit differs in its last digit
            ends = [float(f"{end:.15g}") for end in ends]
        yield f"{column.kind:8}  {' to '.join(map(column.show, ends))}"
    if not why and values.dtype.kind == "i" and len(values) >= _MANY_ROWS and values.is_unique:
        yield "differs in every row, so --exclude it if it is an identifier"
    if len(present) < len(encoded):
        yield f"{len(encoded) - len(present):,} missing"


def _printable(text: object) -> str:
    """A file's text must not be able to send commands to the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
