"""The functions with which an exported module reads cells; their source is copied into it.

They use only `fold` and the standard library, and so read less than `Column` does: at a cell such
as ``$1,200`` or ``25/03/2024`` they raise an error.
"""

import datetime as dt
import math
from typing import Any

from ...data.notation import fold


def _read(row: Any, name: str, readings: dict, convert: Any) -> Any:
    """A cell as the model's conditions see it; None if it is missing and nothing fills it."""
    cell, reading = row[name], readings[name]
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    try:
        value = None if _is_gap(cell, reading) else convert(cell, reading)
    except (TypeError, ValueError):
        raise ValueError(f"The model cannot read {name!r} from {cell!r}.") from None
    is_code = value in reading["missing_values"]
    return reading["fill"] if value is None or value != value or is_code else value


def _is_gap(cell: Any, reading: dict) -> bool:
    if not isinstance(cell, str):
        is_coded_date = isinstance(cell, dt.date) and str(cell) in reading["missing_text"]
        return is_coded_date or str(cell) in ("None", "nan", "NaN", "NaT", "<NA>")
    text, levels = cell.strip(), reading["levels"] or ()
    if cell in levels or text in levels:
        return False
    return text in reading["missing_text"] or text.lower() in reading["missing_lower_text"]


def _number(cell: Any, reading: dict) -> Any:
    dtype = str(getattr(cell, "dtype", ""))
    if dtype.startswith("timedelta"):
        return float(cell / type(cell)(1, "D"))
    if isinstance(cell, dt.timedelta):
        return cell / dt.timedelta(days=1)
    if dtype == "float32" and reading["round_float32"] and type(cell)(f"{cell:.6g}") == cell:
        return float(f"{cell:.6g}") if abs(cell) < 1e6 else float(cell)  # a 32-bit 0.1 is 0.1
    if isinstance(cell, str):
        if "_" in cell or (reading["decimal"] == "," and "." in cell):
            raise ValueError
        cell = {"true": "1", "false": "0"}.get(cell.strip().lower(), cell)
    is_whole = str(cell).strip().lstrip("+-").isdigit()
    return int(cell) if is_whole and reading["levels"] else float(cell)


def _date(cell: Any, reading: dict) -> dt.datetime:
    if not (isinstance(cell, (str, dt.date)) or str(getattr(cell, "dtype", "")).startswith("date")):
        raise TypeError
    moment = dt.datetime.fromisoformat(str(cell).strip())
    offset = moment.utcoffset() or dt.timedelta()
    return moment.replace(tzinfo=None) - offset


def _text(cell: Any, reading: dict) -> Any:
    """The level that a cell spells, or else the cell, which then equals no level."""
    levels = reading["levels"]
    if cell in levels:
        return cell
    if isinstance(cell, str) and cell.strip() in reading["missing_text"]:
        return cell.strip()
    key = fold if isinstance(cell, str) else _date_key if isinstance(cell, dt.date) else _number_key
    same = [level for level in levels if key(level) == key(cell)]
    if len(same) == 1:
        return same[0]
    if _number_key(cell) in reading["missing_values"]:
        return None
    if key is _number_key and (same or all(math.isnan(key(level)) for level in levels)):
        raise ValueError
    return cell


def _number_key(cell: Any) -> float:
    try:
        return _number(cell, {"decimal": ".", "round_float32": False, "levels": None})
    except (TypeError, ValueError):
        return math.nan


def _date_key(cell: Any) -> Any:
    try:
        return _date(cell, {})
    except ValueError:
        return None
