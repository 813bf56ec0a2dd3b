"""Dates as people write them. Each is parsed by the one format that has its shape."""

import datetime as dt
from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..notation import DateOrder
from .column import among, flags, matches, nulled

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
LAST_SHORT_YEAR = 2029  # as Excel has it

_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.*?)"
    r"(?:(?:,? +|T|:)(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?P<zone>[A-Z]{1,4})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?$"
)
_MONTH = (
    "(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:r?uary|t?ember|ober|ust|ch|il|[tey])?\.?"
)
_MONTHS_ONLY = ["%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b-%Y", "%b %Y", "%b%Y", "%Y-%b", "%b-%y"]
_ANY_ORDER = [
    *(f"%Y{mark}{month}{mark}%d" for mark in "-/. " for month in ("%m", "%b")),
    *(f"%d{mark}%b{mark}{year}" for mark in ["", *"-/ "] for year in ("%Y", "%y")),
    *["%Y年%m月%d日", "%Y年%m月%d", "%d %b, %Y", "%d. %b %Y", "%b %d, %Y", "%b %d %Y", "%b-%d-%Y"],
    *_MONTHS_ONLY,
]
_BY_ORDER = {
    "dmy": ["%d-%m-%Y", "%d-%m-%y"],
    "mdy": ["%m-%d-%Y", "%m-%d-%y"],
    "ymd": ["%y-%m-%d"],
}
_COMPACT = "%Y%m%d"  # looks like a number, so it is read only where a date is expected
_CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p", "%I:%M:%S.%f%p"]
_EXCEL_2100 = 73_051
_NEVER = np.datetime64("NaT", "us")


class Moments:
    """A column's cells as dates and times.

    Attributes
    ----------
    readings : dict
        For each order of day, month and year, each cell's moment in UTC, or NaT.
    shaped : ndarray of bool
        Which cells look like dates, whether or not there is such a day.
    named_zone : ndarray of bool
        Which cells have a zone such as CST, which means different things in different places.
    iso, dotted, short_years : bool
        Whether all are in ISO 8601; whether all are like 1.2.2024; whether a year has two digits.
    """

    def __init__(self, text: pa.Array) -> None:
        self.dotted = self.short_years = False
        self.named_zone = np.zeros(len(text), bool)
        values = _iso(text)
        self.iso = values is not None
        if values is not None:
            self.readings, self.shaped = dict.fromkeys(ORDERS, values), ~np.isnat(values)
            return
        found = pc.extract_regex(text, _PARTS)
        parts = dict(zip(found.type.names, found.flatten(), strict=True))
        encoded = parts["day"].fill_null("").dictionary_encode()
        codes = encoded.indices.to_numpy()
        days = pc.replace_substring_regex(encoded.dictionary, _MONTH, r"\1")
        shapes, times = _shapes(days), _times(parts)
        by_day = {order: _days(days, shapes, _formats(order)) for order in ORDERS}
        self.readings = {order: values[codes] + times for order, values in by_day.items()}
        shaped = among(shapes, _formats("dmy").keys() - {"YY"}) & ~matches(days, r"[\d.]{5,7}")
        # 2004-17 is a case number, and then so is 2004-03.
        two_parts = among(shapes, ["Y-9", "Y/9", "9/Y", "9-Y"])
        if np.isnat(by_day["dmy"][two_parts]).any():
            shaped &= ~two_parts
        self.shaped = shaped[codes]
        unplaced = ~matches(parts["zone"], "(?i:|Z|UTC|GMT)") & among(parts["sign"], [""])
        self.named_zone = self.shaped & unplaced
        self.dotted = bool(among(shapes, ["9.9.Y", ""]).all())
        self.short_years = bool((shaped & ~flags(pc.match_substring(shapes, "Y"))).any())


def shows_days(values: np.ndarray) -> bool:
    """Whether a reading has days that fill a month in few years, as the wrong one would not."""
    dates = pd.DatetimeIndex(values).dropna()
    return bool(dates.day.max() >= 28 and dates.day.nunique() >= 2 * dates.year.nunique())


def excel_days(text: pa.Array) -> np.ndarray:
    """Excel's day numbers as moments, for 1927 to 2099; any other cell is NaT."""
    digits = nulled(text, ~matches(text, r"[1-7]\d{4}(\.\d+)?"))
    days = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
    seconds = np.rint(np.where(days < _EXCEL_2100, days, np.nan) * 86_400)
    return np.datetime64("1899-12-30", "us") + seconds.astype("timedelta64[s]")


def _iso(text: pa.Array) -> np.ndarray | None:
    for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"):
        try:
            text[:100].cast(kind)  # a cast is slow to fail, so try a few cells first
            return text.cast(kind).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
    return None


def _shapes(days: pa.Array) -> pa.Array:
    """Such as 9-M-Y for 1-Mar-2004."""
    for pattern, sign in (("Y", "?"), (_MONTH, "M"), (r"\d{4}", "Y"), (r"\d\d?", "9")):
        days = pc.replace_substring_regex(days, pattern, sign)
    return days


@cache
def _formats(order: DateOrder) -> dict[str, str]:
    """Each shape's format."""
    ordered = [form.replace("-", mark) for form in _BY_ORDER[order] for mark in "-/."]
    forms = [*_ANY_ORDER, _COMPACT, *ordered]
    months = [form.replace("%b", "Mar") for form in forms]  # whatever the locale
    examples = pa.array([dt.date(2004, 3, 1).strftime(form) for form in months])
    return dict(zip(_shapes(examples).to_pylist(), forms, strict=True))


def _days(days: pa.Array, shapes: pa.Array, formats: dict[str, str]) -> np.ndarray:
    values, places = np.full(len(days), _NEVER), defaultdict(list)
    for place, shape in enumerate(shapes.to_pylist()):
        places[formats.get(shape)].append(place)
    for form, some in places.items():
        if form:
            dates = _parse(days.take(some), form)
            if "%y" in form:
                dates = dates.where(
                    ~(dates.year > LAST_SHORT_YEAR), dates - pd.DateOffset(years=100)
                )
            values[some] = dates.to_numpy("datetime64[us]")
    return values


def _times(parts: dict[str, pa.Array]) -> np.ndarray:
    """From the start of each cell's day in UTC to its moment."""
    nothing = pa.scalar("", parts["clock"].type)
    joined = pc.binary_join_element_wise(parts["clock"], parts["half"], nothing)
    encoded = joined.fill_null("").dictionary_encode()
    clocks, midnight = encoded.dictionary, np.datetime64("1900-01-01", "us")
    values = np.where(among(clocks, [""]), midnight, _NEVER)
    for form in _CLOCKS:
        if (unread := np.isnat(values)).any():
            values[unread] = _parse(clocks.filter(unread), form).to_numpy("datetime64[us]")
    hours, minutes = (
        nulled(part, among(part, [""])).cast(pa.int64()).fill_null(0).to_numpy()
        for part in (parts["hours"], parts["minutes"])
    )
    ahead = np.where(among(parts["sign"], ["-"]), -1, 1) * (60 * hours + minutes)
    return (values - midnight)[encoded.indices.to_numpy()] - ahead.astype("timedelta64[m]")


def _parse(text: pa.Array, form: str) -> pd.DatetimeIndex:
    return pd.to_datetime(text.to_numpy(zero_copy_only=False), format=form, errors="coerce")
