"""A raw column of any dtype as an array of numbers, days or text."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from .cells import as_number, plain
from .text.column import TYPED, TextColumn

type Values = np.ndarray | ExtensionArray

_NUMBERS = {"integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}
_CACHED_VALUES = 16_384
# For each binary exponent of a 32-bit float, the next power of ten, and what makes six digits whole
# below it and from it on. Looking these up is several times quicker than taking logarithms.
_DECADES = np.floor(np.log10(2.0 ** np.arange(-127, 129)))
_NEXT_DECADE = 10.0 ** (_DECADES + 1)
_SIX_DIGITS = 10.0 ** np.maximum([5, 4] - _DECADES[:, None], 0).ravel()


def as_values(values: Any, name: str) -> Values:
    if isinstance(values, pd.Series | pd.Index):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    elif not isinstance(values, np.ndarray | ExtensionArray):
        values = np.fromiter(values, dtype=object)
    if values.dtype == object and infer_dtype(values) == "timedelta":
        values = pd.to_timedelta(values).to_numpy()
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r} holds complex numbers.")
    return values.to_timestamp() if isinstance(values, pd.arrays.PeriodArray) else values


def holds_numbers(values: Values) -> bool:
    if values.dtype == object:
        return infer_dtype(values) in _NUMBERS
    return values.dtype.kind in "biufm"


def holds_dates(values: Values) -> bool:
    return infer_dtype(values) in _DATES if values.dtype == object else values.dtype.kind == "M"


def floats(values: Values) -> np.ndarray:
    if values.dtype.kind == "m":
        return np.asarray(pd.TimedeltaIndex(values)) / np.timedelta64(1, "D")
    if isinstance(values, ExtensionArray):
        return values.to_numpy(dtype=float, na_value=np.nan)
    if values.dtype == object:
        values = np.where(pd.isna(values), np.nan, values)
    return np.ascontiguousarray(values, dtype=float)


def days(values: Values) -> np.ndarray:
    if isinstance(values, ExtensionArray):
        values = pd.to_datetime(pd.Series(values), utc=True).to_numpy(dtype="datetime64[us]")
    try:
        return (values.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    except OverflowError:
        raise ValueError("A column holds a date that is thousands of years away.") from None


def text_column(
    name: str, codes: np.ndarray, cells: list[Any], missing: tuple[str, ...] = ()
) -> TextColumn:
    text = pa.array([c if type(c) is str else _as_text(c) for c in cells], pa.large_string())
    return TextColumn(name, pa.chunked_array([text.take(pa.array(codes, mask=codes < 0))]), missing)


def _as_text(cell: Any) -> str:
    value = as_number(cell) if isinstance(cell, dt.timedelta | np.timedelta64) else plain(cell)
    return f"{TYPED}{value}" if isinstance(value, float) else str(value)


def as_duration(cell: Any) -> Any:
    """Text such as "2 days 03:00:00" as a duration; a bare number is days already."""
    if not isinstance(cell, str) or as_number(cell) is not None:
        return cell
    parsed = pd.to_timedelta(cell, errors="coerce")
    return cell if pd.isna(parsed) else parsed


def is_float32(values: Values) -> bool:
    return values.dtype.kind == "f" and values.dtype.itemsize == 4


def as_printed(values: Values) -> np.ndarray:
    """32-bit floats as the short decimals that they stand for, so that their 0.1 is 0.1."""
    printed = floats(values)
    narrow = printed.astype(np.float32)
    for start in range(0, len(values), _CACHED_VALUES):
        part, short = narrow[start:][:_CACHED_VALUES], printed[start:][:_CACHED_VALUES]
        exponents = (part.view(np.uint32) >> 23 & 255).astype(np.intp)
        larger = np.abs(short) >= _NEXT_DECADE.take(exponents, mode="wrap")
        scale = _SIX_DIGITS.take(2 * exponents + larger, mode="wrap")
        short *= scale
        np.rint(short, out=short)
        short /= scale
        np.copyto(short, part, where=short.astype(np.float32) != part)
    return printed
