"""Predictions as lines of CSV that are safe to open in a spreadsheet."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

_TEXT = pa.large_string()
_FORMULA = r"^(\s*[=+\-@].|[\t\r])"
_NUMBER = r"^\s*[-+][0-9.,]+([eE][-+]?[0-9]+)?\s*$"


def csv_cells(values: object) -> pa.Array:
    """Values as CSV cells. Text that would be taken for a formula gets a leading apostrophe."""
    array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else pa.array(values)
    text = array.cast(_TEXT).fill_null("")
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return text
    formula = pc.and_not(_matches(text, f"(?s){_FORMULA}"), _matches(text, _NUMBER))
    text = pc.if_else(formula, _joined(["'", text], ""), text)
    # Where the separator is a semicolon or a tab, a spreadsheet would split the cell there.
    quoted = _joined(['"', pc.replace_substring(text, '"', '""'), '"'], "")
    return pc.if_else(_matches(text, '[",;\t\r\n]'), quoted, text)


def csv_rows(cells: Sequence[pa.Array]) -> pa.Array:
    """Columns of cells joined into rows."""
    return _joined(cells, ",")


def csv_bytes(rows: pa.Array) -> pa.Buffer:
    """Rows as UTF-8, each with its line end."""
    lines = pa.LargeListArray.from_arrays([0, len(rows)], _joined([rows, "\n"], ""))
    return pc.binary_join(lines, pa.scalar("", _TEXT))[0].as_buffer()


def csv_header(names: Iterable[str]) -> pa.Buffer:
    """The line of names."""
    return csv_bytes(csv_rows([csv_cells([name]) for name in names]))


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, pattern)


def _joined(parts: Sequence[pa.Array | str], between: str) -> pa.Array:
    typed = [pa.scalar(p, _TEXT) if isinstance(p, str) else p for p in [*parts, between]]
    return pc.binary_join_element_wise(*typed)
