"""Single cells of a raw column as plain Python values."""

import datetime as dt
import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

type Level = str | int | float

EPOCH = dt.datetime(1970, 1, 1)
DAY = dt.timedelta(days=1)
_FIRST, _LAST = (
    (dt.datetime.min - EPOCH) / DAY,
    (dt.datetime(9999, 12, 31, 23, 59, 59) - EPOCH) / DAY,
)
TRUTH = {"true": 1, "false": 0}
CODE = r"0[0-9]+|0[0-9]{2}\.[0-9]+|[0-9]{16,}"  # as a number it would lose digits

_EXCEL_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
ALWAYS_MISSING = {"", "?", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"}
ALWAYS_MISSING |= _EXCEL_ERRORS
# Among words these may be categories: North America, or a negative test.
MAYBE_MISSING = {"NA", "na", "n.a.", "N.A.", "-", "--", ".", "\u2013", "\u2014"}
# Among numbers and dates nothing else can be meant.
NO_NUMBER = {word.lower() for word in ALWAYS_MISSING | MAYBE_MISSING}
NO_NUMBER |= {"none", "nil", "missing", "unknown"}


def quoted(values: Iterable[Any], most: int = 8) -> str:
    """Values listed for a message."""
    values = list(values)
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + rest or "none"


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, NaT or ``pd.NA``."""
    return not isinstance(cell, str) and pd.isna(cell) is True


def plain(cell: Any) -> Level:
    """A cell as a number or as text, so that ``True``, ``1`` and ``1.0`` are one value."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, Real | Decimal | np.bool_) and math.isfinite(cell):
        return int(cell) if cell == int(cell) else float(cell)  # type: ignore[arg-type]
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def as_number(cell: Any) -> int | float | None:
    """The number that a cell is or spells; NaN if it spells missing; else None."""
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return pd.Timedelta(cell) / DAY
    value = plain(cell)
    if not isinstance(value, str):
        return value
    if value.strip().lower() in NO_NUMBER:
        return math.nan
    for parse in (int, float):
        try:
            return None if "_" in value else parse(value)
        except ValueError:
            continue
    return TRUTH.get(value.strip().lower())


def as_days(cell: Any) -> float | None:
    """Days since 1970 (UTC) of a date, or of text in ISO 8601, or None."""
    if not isinstance(cell, str | dt.date | np.datetime64):
        return None
    try:
        moment = dt.datetime.fromisoformat(str(cell).strip())
    except ValueError:
        return None
    if moment.tzinfo:
        moment = moment.astimezone(dt.UTC).replace(tzinfo=None)
    return (moment - EPOCH) / DAY


def as_moment(days: float) -> dt.datetime:
    """The moment so many days after the start of 1970, to the millisecond."""
    return EPOCH + dt.timedelta(milliseconds=round(min(max(days, _FIRST), _LAST) * 86_400_000))


def distinct(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Each row's index among the distinct cells, -1 where it is missing, and those cells."""
    if isinstance(values, pd.Categorical):
        return _used_categories(values)
    try:
        codes, cells = pd.factorize(values)
    except (TypeError, NotImplementedError):  # lists and dicts cannot be hashed
        hashable = [c if pd.api.types.is_scalar(c) else str(c) for c in values]
        codes, cells = pd.factorize(np.array(hashable, dtype=object))
    return codes, cells.tolist()


def _used_categories(values: pd.Categorical) -> tuple[np.ndarray, list[Any]]:
    codes, used = values.codes.astype(np.intp), np.zeros(len(values.categories) + 1, bool)
    used[codes] = True  # the missing code, -1, marks the spare last place
    if used[:-1].all():
        return codes, values.categories.tolist()
    renumbered = np.append(used[:-1].cumsum() - 1, -1)
    return renumbered.take(codes), values.categories[used[:-1]].tolist()
