"""Finding the row of column names below titles and notes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, islice, pairwise, zip_longest

from ..data.cells import NO_NUMBER, quoted

SAMPLE_ROWS = 200
UNNAMED = "(unnamed {})"

_NUMERIC = re.compile(r"[-+<>$€£( ]*[\d.,:/ -]*\d(?:[eE][-+]?\d+|[%).])?")
_ROWS_BELOW = 40
_SAMPLE_CELLS = 2_000
_COLUMNS = 30  # so many show what a row is

type Rows = Sequence[Sequence[str]]


def find_names(rows: Rows, header: bool | None, needed: Collection[str]) -> tuple[list[str], int]:
    """The names of the columns, and how many of a file's first rows stand above the data."""
    n_cells = accumulate(map(len, rows))
    rows = [
        list(map(str.strip, row))
        for number, (row, total) in enumerate(zip(rows, n_cells, strict=True))
        if number < _ROWS_BELOW or total < _SAMPLE_CELLS
    ]
    index = _find_header(rows)
    body = [row for row in rows[index + 1 :] if any(row)]
    width = max(Counter(map(len, body)).most_common(1), default=(len(rows[index]),))[0]
    # A spare separator at the end is no column.
    cells = rows[index] if any(rows[index][width:]) else rows[index][:width]
    if header is False:
        return [f"x{position}" for position in range(len(cells))], index
    if header is None:
        _check_header(cells, [row for row in body if row != rows[index]], needed)
    return tidy_names(cells), index + 1


def tidy_names(cells: Sequence[str]) -> list[str]:
    """Names without the spaces around them; a blank one is named after its position."""
    names = [" ".join(unicodedata.normalize("NFC", c).strip("\ufeff").split()) for c in cells]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"The header has duplicate column names: {quoted(repeated)}.")
    return [name or UNNAMED.format(position) for position, name in enumerate(names, 1)]


def is_unnamed(name: str) -> bool:
    """Whether the header's cell was blank, or held what pandas writes for a blank."""
    return name.startswith((UNNAMED.partition("{")[0], "Unnamed: ", "__index_level_"))


def _find_header(rows: Rows) -> int:
    """Titles fill fewer cells than the table does, so the header is the first of the fullest rows.

    If that one holds data, the header lacks a name, and stands just above.
    """
    filled = [len(row) - list(row).count("") for row in rows]
    if not any(filled):
        raise ValueError("The file is empty.")
    lengths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count > 1)
    width = max(lengths, key=lambda length: (lengths[length], length), default=1)
    fullest = min(max(filled), width)
    first = next(index for index, count in enumerate(filled) if count >= fullest)
    all_numbers = all(map(_NUMERIC.fullmatch, rows[first]))
    above = [
        index
        for index in range(first)
        if 2 * filled[index] >= fullest and (any(rows[index][1:]) or all_numbers)
    ]
    if above and _holds_data(rows[first], rows[first + 1 :]):
        return max(above, key=lambda i: (not _holds_data(rows[i], rows[i + 1 :]), filled[i], -i))
    return first


def _holds_data(row: Sequence[str], below: Rows) -> bool:
    return "data" in _roles(row, below)


def _check_header(cells: Sequence[str], body: Rows, needed: Collection[str]) -> None:
    roles = _roles(cells, body)
    named = bool(needed) and set(needed) <= set(cells)
    all_data = "name" not in roles and 2 * roles.count("data") > len(roles)
    if all_data and not named and not _is_series(cells):
        raise ValueError(
            f"The file seems to have no header: its first row, {quoted(cells, 4)}, looks like "
            "data. Add a row of names, or say --no-header to call the columns x0, x1, ..., or "
            "--header if these are names."
        )
    roles = _roles(body[0], body[1:]) if body else []
    n_words = roles.count("name") + roles.count("wording")
    no_units = bool(body) and set(body[0]) == {"", "-"}  # what a row of units has for counts
    if no_units or ("data" not in roles and n_words > 1 and 2 * n_words >= len(roles)):
        raise ValueError(
            "The row below the names is a second header, of wordings or units: "
            f"{quoted([cell[:40] for cell in body[0] if cell], 3)}. Remove it, or say --header "
            "if it is data."
        )


def _roles(row: Sequence[str], below: Rows) -> list[str]:
    """What each filled cell looks like beside the rest of its column."""
    columns = zip_longest(row[:_COLUMNS], *(other[:_COLUMNS] for other in below), fillvalue="")
    return [_role(cell, rest) for cell, *rest in columns if cell.lower() not in NO_NUMBER]


def _role(cell: str, below: list[str]) -> str:
    if _NUMERIC.fullmatch(cell) or cell in below:
        return "data"
    values = list(islice((other for other in below if other.lower() not in NO_NUMBER), 12))
    if 4 * sum(bool(_NUMERIC.fullmatch(value)) for value in values) > 3 * len(values):
        return "name"
    is_wording = len(cell.split()) > 2 and 2 * len(set(values)) < len(values)
    return "wording" if is_wording else "other"


def _is_series(cells: Sequence[str]) -> bool:
    """Whether the numbers in a row count up, as positions, years and wavelengths do."""
    numbers = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
    steps = [second - first for first, second in pairwise(numbers)]
    if not steps or min(steps) <= 0:
        return False
    return len(steps) > 6 or (
        set(steps) == {1} and (numbers[0] == 0 or numbers[0] > 1900 or len(steps) > 1)
    )
