"""Finding the row of column names below titles and notes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ..data.table import quoted

SAMPLE_ROWS = 200
UNNAMED = "(unnamed {})"

_NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d")


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the header among the first rows of a file.

    Titles fill fewer cells than the table does. So the header is the first of the fullest
    rows, unless that one holds data: then the header lacks a name, and stands just above.
    """
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise ValueError("The file is empty.")
    lengths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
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


def tidy_names(cells: Sequence[str]) -> list[str]:
    """Names without the spaces around them; a blank one is named after its position."""
    names = [" ".join(unicodedata.normalize("NFC", c).strip("\ufeff").split()) for c in cells]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"The header has duplicate column names: {quoted(repeated)}.")
    return [name or UNNAMED.format(position) for position, name in enumerate(names, 1)]


def is_unnamed(name: str) -> bool:
    """Whether the header's cell was blank, or held what pandas writes for a blank."""
    return name.startswith((UNNAMED.partition("{")[0], "Unnamed: ", "__index_level_"))


def _holds_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are not numbers, and do not come again in their own column."""
    return any(
        _NUMERIC.fullmatch(cell) or any(cell in other[index : index + 1] for other in below)
        for index, cell in enumerate(row)
        if cell
    )
