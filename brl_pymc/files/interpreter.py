"""Deciding what each column of text holds, and converting it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.cells import ALWAYS_MISSING, MAYBE_MISSING, TRUTH
from ..data.table import quoted
from .dates import has_short_years, looks_like_dates, parse_dates
from .numbers import bare, has_digits, looks_like_codes, parse_numbers, without_unit
from .source import FileOptions
from .words import Cells, commonest_spellings, known_spellings

_MANY_VALUES = 10
_STRAY_SHARE = 0.02


class Interpreter:
    """Converts the columns of one file, and holds to the conventions that it finds there.

    Attributes
    ----------
    notes : dict of str to list of str
        For each column, the decisions that the user should see.
    units : dict of str to str
        The unit that was taken off the numbers of a column, such as %.
    """

    def __init__(self, options: FileOptions, separator: str | None) -> None:
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.units: dict[str, str] = {}
        self._options = options
        self._separator = separator
        self._decimals: dict[str, str] = {}
        self._day_first: dict[str, bool] = {}
        self._gaps: set[str] = set()  # how columns of numbers and dates spell missing

    def guess_kind(self, cells: Cells) -> str:
        """Number, date or category. Call it on every column before converting any."""
        if self._plain_numbers(cells) is not None and not looks_like_codes(cells.text):
            return "number"
        present = ~cells.no_number
        text, counts = cells.text[present], cells.counts[present]
        if text.empty:
            return "number" if cells.text.isin(ALWAYS_MISSING | {"NA"}).all() else "category"
        if text.str.lower().isin(TRUTH).all():
            return "number"
        if not has_digits(text):
            return "category"
        if _mostly(looks_like_dates(text), text, counts):
            return "date"
        amounts, unit = without_unit(text)
        text = bare(amounts if unit == "%" or len(text) > 2 * _MANY_VALUES else text)
        point, comma = (~np.isnan(parse_numbers(text, mark)) for mark in ".,")
        if not _mostly(point | comma, text, counts):
            if (point | comma).sum() > _MANY_VALUES:
                self._note(cells, "mixes numbers and words")
            return "category"
        if looks_like_codes(text):
            self._note(cells, "kept as text, so that no digit is lost")
            return "category"
        if cells.text.str.lower().isin(["none", "nil"]).any() and len(text) <= _MANY_VALUES:
            return "category"  # none, 1, 2: more likely a zero than a gap
        if point.sum() != comma.sum():
            self._decimals[cells.name] = "." if point.sum() > comma.sum() else ","
        return "number"

    def numbers(self, cells: Cells) -> Any:
        """Booleans, integers or floats."""
        values = self._plain_numbers(cells)
        if values is None:
            present = self._present(cells)
            if present.any() and cells.text[present].str.lower().isin(TRUTH).all():
                truth = pd.array(cells.text.str.lower().map(TRUTH), "boolean").take(cells.codes)
                return truth.to_numpy(bool) if present.all() else truth
            values = self._written_numbers(cells, present)
        whole = np.all(np.abs(values) < 2**53) and not _has_fractions(values)
        return (values.astype(np.int64) if whole else values).take(cells.codes)

    def dates(self, cells: Cells) -> np.ndarray:
        """Moments in UTC."""
        present = self._present(cells)
        settled = self._day_first.get(cells.name, self._options.day_first)
        values, day_first = _better_reading(
            lambda first: parse_dates(cells.text, first),
            (True, False) if settled is None else (settled,),
            lambda differ: _refuse(
                f"Column {cells.name!r} has {cells.example(differ)}, and no date shows whether "
                "the day or the month is first; say --day-first or --month-first."
            ),
        )
        if day_first is not None and settled is None:
            self._day_first[cells.name] = day_first
            self._note(cells, "day first" if day_first else "month first")
        if has_short_years(cells.text):
            self._note(cells, "two-digit years are 1930 to 2029")
        self._check_strays(cells, present & np.isnat(values), "date")
        return values.take(cells.codes)

    def categories(self, cells: Cells) -> pd.Categorical:
        """Words, tidied unless the user gave the type. Convert numbers and dates first."""
        if cells.name in self._options.types:
            return cells.as_categories(cells.text.mask(cells.text == ""))
        missing = cells.text.isin(ALWAYS_MISSING | self._missing_among_words(cells)).to_numpy()
        self._note_missing(cells, missing)
        text = cells.text.mask(missing)
        if doubtful := sorted(set(text[text.isin(MAYBE_MISSING | {"None"})])):
            self._note(cells, f"{quoted(doubtful)} kept as a category")
        spellings = commonest_spellings(text, cells.counts)
        if len(merged := text[~missing & (spellings != text)]):
            wanted = spellings[merged.index].unique()
            self._note(cells, f"{quoted(merged.unique(), 3)} read as {quoted(wanted, 3)}")
        return cells.as_categories(spellings)

    def ordered(self, cells: Cells, levels: Sequence[str]) -> pd.Categorical:
        """Words in the user's order."""
        spellings = known_spellings(cells, levels)
        if (unlisted := (spellings.notna() & ~spellings.isin(levels)).to_numpy()).any():
            _refuse(f"Column {cells.name!r} has {cells.example(unlisted)}, which its order lacks.")
        return cells.as_categories(spellings).set_categories(levels, ordered=True)

    def _note(self, cells: Cells, note: str) -> None:
        if note not in self.notes[cells.name]:
            self.notes[cells.name].append(note)

    def _plain_numbers(self, cells: Cells) -> np.ndarray | None:
        if (self._options.decimal or self._decimals.get(cells.name)) == ",":
            return None
        values = cells.plain_numbers
        if values is not None and _has_fractions(values):
            self._decimals[cells.name] = "."
        return values

    def _written_numbers(self, cells: Cells, present: np.ndarray) -> np.ndarray:
        text, unit = without_unit(cells.text[present])
        if unit:
            self._note(cells, f"in {unit}")
            self.units[cells.name] = unit
        values = np.full(len(present), np.nan)
        values[present] = self._parse_numbers(cells, bare(text), present)
        self._check_strays(cells, present & np.isnan(values), "number")
        return values

    def _parse_numbers(self, cells: Cells, text: pd.Series, present: np.ndarray) -> np.ndarray:
        def settle(differ: np.ndarray) -> str:
            where = np.zeros_like(present)
            where[present] = differ
            return self._likely_decimal(text[differ]) or _refuse(
                f"Column {cells.name!r} has {cells.example(where)}, and no number shows whether "
                "the mark is for decimals or thousands; say --decimal . or --decimal ,"
            )

        settled = self._options.decimal or self._decimals.get(cells.name)
        values, mark = _better_reading(lambda m: parse_numbers(text, m), settled or ".,", settle)
        if mark and text.str.contains(",", regex=False).any():
            self._note(cells, "decimal comma" if mark == "," else "commas in thousands")
        if mark:
            self._decimals[cells.name] = mark
        return values

    def _likely_decimal(self, text: pd.Series) -> str | None:
        """The decimal mark of values like 1.234 or 1,234, from the rest of the file."""
        if self._separator and len(others := set(self._decimals.values())) == 1:
            return others.pop()
        marks = {mark for mark in ".," if text.str.contains(mark, regex=False).any()}
        usual = "," if self._separator == ";" else "."
        return usual if marks == {usual} else None

    def _present(self, cells: Cells) -> np.ndarray:
        missing = cells.no_number
        self._gaps.update(cells.text[missing])
        self._note_missing(cells, missing)
        return ~missing

    def _missing_among_words(self, cells: Cells) -> set[str]:
        """NA is missing if the file's numbers use it so, unless it stands among codes like EU."""
        words = cells.text[~cells.text.isin(MAYBE_MISSING)]
        if words.str.fullmatch("|[+]+|[A-Z]{2,5}").any():
            return set()
        return MAYBE_MISSING & self._gaps

    def _note_missing(self, cells: Cells, missing: np.ndarray) -> None:
        if spelled := sorted(set(cells.text[missing]) - {""}):
            self._note(cells, f"{quoted(spelled)} read as missing")

    def _check_strays(self, cells: Cells, strays: np.ndarray, kind: str) -> None:
        if not strays.any():
            return
        if self._options.types.get(cells.name) == kind:
            self._note_missing(cells, strays)
            return
        _refuse(
            f"Column {cells.name!r} should hold {kind}s but has {cells.example(strays)}; mend "
            f"it, or read such cells as missing with --type '{cells.name}={kind}'."
        )


def _has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def _mostly(fits: np.ndarray, text: pd.Series, counts: np.ndarray) -> bool:
    """Whether the cells that do not fit are slips, and not levels like the last of 1, 2, 3+."""
    n_rows, strays = counts.sum(), counts[~fits].sum()
    if 2 * strays >= n_rows:
        return False
    if fits.sum() > _MANY_VALUES:
        return bool(text[~fits].nunique() <= _MANY_VALUES or strays <= 5 * _STRAY_SHARE * n_rows)
    return bool(strays <= max(1, _STRAY_SHARE * n_rows))


def _better_reading[T](
    parse: Callable[[T], np.ndarray], conventions: Sequence[T], settle: Callable[[np.ndarray], T]
) -> tuple[np.ndarray, T | None]:
    """The values by the convention that reads more cells, and that convention if it mattered.

    Where two read as many cells but disagree, ``settle`` is told which cells, and chooses.
    """
    readings = {convention: parse(convention) for convention in conventions}
    unread = {convention: pd.isna(values).sum() for convention, values in readings.items()}
    best = min(unread, key=unread.__getitem__)
    if len(set(unread.values())) < len(unread):
        first, second = readings.values()
        differ = (first != second) & ~(pd.isna(first) & pd.isna(second))
        if not differ.any():
            return first, None
        best = settle(differ)
    return readings[best], best


def _refuse(message: str) -> Any:
    raise ValueError(message)
