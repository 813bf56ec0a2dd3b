"""Dates as people write them."""

import numpy as np
import pandas as pd

_TIME = r"(?:,?[ T]\d{1,2}:\d\d.*)?"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_YEAR_FIRST = r"^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?"
_YEAR_LAST = (
    rf"(?:\d\d?[-/]\d\d?[-/](?:\d\d|\d{{4}})|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d){_TIME}"
)
_NAMED = rf"(?i:\d\d?[ -]{_MONTH},?[ -](?:\d\d|\d{{4}})|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
_BEFORE_YEAR = r"^(\d\d?[-/. ](?:\d\d?|[A-Za-z]+)[-/. ])"


def has_short_years(text: pd.Series) -> bool:
    """Whether some year has two digits. Its century is then the one that Excel gives it."""
    return bool(text.str.match(rf"{_BEFORE_YEAR}\d\d\b").any())


def looks_like_dates(text: pd.Series) -> np.ndarray:
    """Which values have the shape of a date."""
    return text.str.fullmatch(f"{_YEAR_FIRST[1:]}{_TIME}|{_YEAR_LAST}|{_NAMED}").to_numpy()


def parse_dates(text: pd.Series, day_first: bool) -> np.ndarray:
    """Dates in UTC without a zone; NaT for anything else. Dots mean that the day is first."""
    shaped = text.where(looks_like_dates(text))
    iso = shaped.str.replace(_YEAR_FIRST, r"\1-\2-\3", regex=True)
    iso = iso.str.replace(rf"{_BEFORE_YEAR}([0-2]\d)\b", r"\1 20\2", regex=True)
    iso = iso.str.replace(rf"{_BEFORE_YEAR}([3-9]\d)\b", r"\1 19\2", regex=True)
    iso = iso.str.replace(r"([-/.]) (\d{4})", r"\1\2", regex=True)
    iso = iso.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", regex=True)
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    iso = iso.str.replace(r"^(\d\d?)[-/](\d\d?)[-/](\d{4})", order, regex=True)
    dates = _to_dates(iso, "ISO8601")
    worded = np.isnat(dates) & iso.str.contains("[A-SU-Ya-z]").to_numpy()  # month names, AM, PM
    dates[worded] = _to_dates(iso[worded], "mixed")
    return dates


def _to_dates(text: pd.Series, form: str) -> np.ndarray:
    dates = pd.to_datetime(text, format=form, utc=True, errors="coerce")
    return dates.to_numpy(dtype="datetime64[us]", copy=True)
