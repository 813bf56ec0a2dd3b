"""Deciding whether a column of text holds numbers, dates or categories."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import ALWAYS_MISSING, TRUTH
from ..notation import unit_key
from .column import TextColumn, among, matches, nulled
from .dates import Moments
from .numbers import CURRENCY, Amounts, has_codes

_MANY_VALUES = 10
_STRAY_SHARE = 0.02
_FEW_UNITS = 3
_SAMPLE = 2_000


class Guess(NamedTuple):
    """A kind, a note on it for the user, and the cells as they were parsed on the way."""

    kind: str
    note: str = ""
    parsed: Amounts | Moments | None = None


CODES = Guess("category", "kept as text, so that no digit is lost")


def guess_kind(column: TextColumn) -> Guess:
    """What a column holds, given that it is not plain numbers."""
    if len(column.raw) > _SAMPLE and _is_words(column):
        return Guess("category")
    present = ~column.no_number
    if not present.any():
        return Guess("number" if among(column.text, ALWAYS_MISSING | {"NA"}).all() else "category")
    if not any(
        matches(some, r"(?s).*[0-9\x{ff10}-\x{ff19}].*").any()
        for some in (column.text[:9], column.text)
    ):
        return Guess("number" if among(column.lower, TRUTH)[present].all() else "category")
    if matches(column.text[:_SAMPLE], r".*\d[-/.年 ].*\d.*|(?i:.*[a-z]{3}.*\d\d.*)").any():
        moments = Moments(nulled(column.text, ~present))
        n_read = max(column.counts[~np.isnat(v)].sum() for v in moments.readings.values())
        if _mostly(moments.shaped, column) and 2 * n_read >= column.counts[present].sum():
            return Guess("date", parsed=moments)
    return _number_or_category(column, Amounts(column))


def _is_words(column: TextColumn) -> bool:
    """Whether a sample of many distinct cells settles that they are no numbers or dates."""
    some = pa.chunked_array(
        [column.text.take(np.linspace(0, len(column.text) - 1, 200, dtype=int))]
    )
    guess = guess_kind(TextColumn(column.name, some))
    return guess == Guess("category")


def _number_or_category(column: TextColumn, amounts: Amounts) -> Guess:
    point = amounts.readings["."]
    fits = ~(np.isnan(point) & np.isnan(amounts.readings[","]))
    worded = ~matches(amounts.units, f"|%|{CURRENCY}")
    if worded.any() and (
        fits.sum() <= 2 * _MANY_VALUES or _are_codes(amounts.units.filter(worded))
    ):
        fits &= ~worded  # 1st, 2nd; 36 months, 60 months; seat 12A
    if (fits & ~amounts.limited).sum() <= _MANY_VALUES:
        fits &= ~amounts.limited  # <=50K, >50K; 1, 2, >2
    if not _mostly(fits, column):
        return Guess("category", "mixes numbers and words" * bool(fits.sum() > _MANY_VALUES))
    if has_codes(pa.chunked_array([column.text]), point):
        return CODES
    if among(column.lower, ["none", "nil"]).any() and (~column.no_number).sum() <= _MANY_VALUES:
        return Guess("category")  # none, 1, 2: more likely a zero than a gap
    return Guess("number", parsed=amounts)


def _are_codes(units: pa.Array) -> bool:
    keys = {unit_key(unit) for unit in units.unique().to_pylist()}
    return len(keys) > _FEW_UNITS or (len(keys) > 1 and keys <= set("abcdef"))


def _mostly(fits: np.ndarray, column: TextColumn) -> bool:
    """Whether the cells that do not fit are slips, and not levels like the last of 1, 2, 3+."""
    present = ~column.no_number
    n_rows, strays = column.counts[present].sum(), column.counts[present & ~fits].sum()
    if 2 * strays >= n_rows:
        return False
    if fits.sum() > _MANY_VALUES:
        n_words = pc.count_distinct(column.text.filter(present & ~fits)).as_py()
        return bool(n_words <= _MANY_VALUES or strays <= 5 * _STRAY_SHARE * n_rows)
    return bool(strays <= max(1, _STRAY_SHARE * n_rows))
