"""Converting the text columns of one table, by the conventions that it shows."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..cells import ALWAYS_MISSING, MAYBE_MISSING, TRUTH, quoted
from ..notation import DateOrder, Notation, fold, unit_key
from .column import TextColumn, among, as_pandas, matches, nulled
from .dates import LAST_SHORT_YEAR, Moments, excel_days, shows_days
from .guess import CODES, guess_kind
from .numbers import CURRENCY, Amounts, Plain, has_codes, plain_numbers
from .words import commonest_spellings

# Day 30,000 in Excel. SAS, Stata and R count from 1960 or 1970, and reach it only in 2042.
_BEYOND_OTHER_DAY_COUNTS = np.datetime64("1982-02-18")
_ORDER_WORDS = {"dmy": "day", "mdy": "month", "ymd": "year"}


@dataclass(frozen=True)
class Choices:
    """The user's word on how to read cells; whatever is left unset is found out."""

    types: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    missing: Collection[str] = ()
    decimal: str | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        for name, kind in self.types.items():
            if isinstance(kind, str) and kind not in ("number", "date", "category"):
                raise ValueError(
                    f"The type of {name!r} must be number, date, category or a list of levels, "
                    f"not {kind!r}."
                )


class StrayCellError(ValueError):
    """A cell that is not of its column's kind."""

    def __init__(self, message: str, cell: str = "") -> None:
        super().__init__(message)
        self.cell = cell


class TextReader:
    """Reads the columns of one table, a batch at a time, and holds to the conventions it finds.

    Parameters
    ----------
    choices : Choices
    separator : str, optional
        That of a text file.
    trained : dict of str to Notation, optional
        How a model's columns were written in training, which settles what the cells leave open.

    Attributes
    ----------
    notes : dict of str to list of str
        For each column, the decisions that the user should see.
    """

    def __init__(
        self,
        choices: Choices | None = None,
        separator: str | None = None,
        trained: Mapping[str, Notation] | None = None,
    ) -> None:
        self.notes: dict[str, list[str]] = defaultdict(list)
        self._choices, self._separator = choices or Choices(), separator
        self._trained = trained or {}
        choices = self._choices
        self._given = Notation(choices.decimal, "", choices.date_order, tuple(choices.missing))
        self._found: dict[str, Notation] = {}
        self._parsed: dict[str, Any] = {}
        self._gaps: set[str] = set()  # how columns of numbers and dates spell missing

    def notation(self, name: str) -> Notation:
        """How a column has been written so far."""
        return self._found.get(name, self._given)

    def guess_kind(self, column: TextColumn) -> str:
        """Number, date or category. Call it on every column before converting any."""
        if column.is_tidy:
            return "category"
        plain = self._plain_numbers(column)
        if plain and not has_codes(column.rows, plain.values):
            self._keep(column, plain)
            return "number"
        kind, note, parsed = CODES if plain else guess_kind(column)
        self._note(column, note)
        self._keep(column, parsed)
        return kind

    def look_at_numbers(self, column: TextColumn) -> None:
        """What `guess_kind` learns, for a column that is known to hold numbers."""
        self._keep(column, self._plain_numbers(column) or Amounts(column))

    def numbers(self, column: TextColumn) -> Any:
        """Booleans, integers or floats."""
        if column.name not in self._parsed:
            self.look_at_numbers(column)
        self._find(column, declared=self._is_declared(column.name, "number"))
        parsed = self._parsed.pop(column.name)
        if isinstance(parsed, Plain):
            values = parsed.values
            self._note_gaps(column, parsed.gaps)
        elif (present := self._present(column)).any() and among(column.lower, TRUTH)[present].all():
            truth = pd.arrays.BooleanArray(among(column.lower, ["true"]), ~present)[column.codes]
            return truth.to_numpy(bool) if present.all() else truth
        else:
            values = self._written_numbers(column, parsed, present).take(column.codes)
        decimal = self.notation(column.name).decimal
        if codes := column.missing and Notation(decimal, missing=column.missing).missing_numbers:
            values = np.where(np.isin(values, codes), np.nan, values)
        whole = _are_whole(values[:100]) and _are_whole(values)
        return values.astype(np.int64) if whole else values

    def dates(self, column: TextColumn) -> np.ndarray:
        """Moments in UTC."""
        present = self._present(column)
        moments = self._parsed.pop(column.name, None) or Moments(nulled(column.text, ~present))
        if moments.named_zone.any():
            raise ValueError(
                f"Column {column.name!r} has {column.example(moments.named_zone)}, and the name of "
                "a time zone can mean several; remove it, or write an offset such as -05:00."
            )
        order = self.notation(column.name).date_order or self._date_order(column, moments)
        self._find(column, date_order=order, plain=moments.iso)
        self._find(column, declared=self._is_declared(column.name, "date"))
        if moments.short_years:
            self._note(column, f"two-digit years are {LAST_SHORT_YEAR - 99} to {LAST_SHORT_YEAR}")
        values = moments.readings[order or "dmy"]
        if self._is_declared(column.name, "date"):
            values = self._with_excel_days(column, values)
        self._check_strays(column, present & np.isnat(values), "date")
        return values.take(column.codes)

    def categories(self, column: TextColumn) -> Any:
        """Words, tidied, or a categorical as it is written if the user gave the type.

        Convert numbers and dates first.
        """
        if column.name in self._choices.types:
            return column.as_categories(nulled(column.text, among(column.text, [""])))
        if column.is_tidy:
            return as_pandas(column.rows)
        missing = among(column.text, ALWAYS_MISSING | self._missing_among_words(column))
        self._note_missing(column, column.spelled(missing))
        if doubtful := column.spelled(among(column.text, MAYBE_MISSING | {"None"}) & ~missing):
            self._note(column, f"{quoted(sorted(doubtful))} kept as a category")
        text = nulled(column.text, missing)
        spellings = commonest_spellings(text, column.counts)
        if n_merged := spellings is not text and len(text.unique()) - len(spellings.unique()):
            self._note(column, f"{n_merged:,} spellings merged that differ in case or spacing")
        return as_pandas(column.as_text(spellings))

    def ordered(self, column: TextColumn, levels: Sequence[str]) -> pd.Categorical:
        """Words in the user's order."""
        levels = [str(level) for level in levels]
        known = {fold(level): level for level in levels} | {level: level for level in levels}
        found = [known.get(cell) or known.get(fold(cell)) for cell in column.text.to_pylist()]
        unlisted = pd.isna(np.array(found)) & ~among(column.text, ALWAYS_MISSING | MAYBE_MISSING)
        if unlisted.any():
            raise ValueError(
                f"Column {column.name!r} has {column.example(unlisted)}, which its order lacks."
            )
        words = column.as_categories(pa.array(found, pa.large_string()))
        return words.set_categories(levels, ordered=True)

    def _find(self, column: TextColumn, plain: bool = True, **facts: Any) -> None:
        known = self.notation(column.name)
        facts = {name: fact for name, fact in facts.items() if fact and not getattr(known, name)}
        if facts or not plain:
            known = replace(known, plain=plain and known.plain, **facts)
        self._found[column.name] = known

    def _note(self, column: TextColumn, note: str) -> None:
        if note and note not in self.notes[column.name]:
            self.notes[column.name].append(note)

    def _keep(self, column: TextColumn, parsed: Plain | Amounts | Moments | None) -> None:
        """Hold the parsed cells for conversion, and record any decimal mark that they show."""
        if parsed:
            self._parsed[column.name] = parsed
        if isinstance(parsed, Plain) and parsed.has_point:
            self._find(column, decimal=".")
        elif isinstance(parsed, Amounts) and len(marks := _fullest(parsed.readings)) == 1:
            self._find(column, decimal=marks[0])

    def _plain_numbers(self, column: TextColumn) -> Plain | None:
        plain = plain_numbers(column.rows)
        clashes = plain and plain.has_point and self.notation(column.name).decimal == ","
        return None if clashes else plain

    def _written_numbers(
        self, column: TextColumn, amounts: Amounts, present: np.ndarray
    ) -> np.ndarray:
        mark = self.notation(column.name).decimal
        if not mark and (differ := _differences(amounts.readings, ".,")).any():
            mark = self._likely_decimal(column, differ)
        values = amounts.readings[mark or "."]
        unit, foreign = self._unit(column, amounts, values)
        values = np.where(foreign, np.nan, values)
        read = ~np.isnan(values) & ~column.typed
        has_groups = matches(column.text, ".*,.*" if mark != "," else ".*[.,].*")[read].any()
        plain = not (has_groups or amounts.decorated[read].any())
        self._find(column, decimal=mark, unit=unit, plain=plain)
        self._note(column, unit and f"in {unit}")
        if has_groups:
            self._note(column, "decimal comma" if mark == "," else "commas in thousands")
        if n_limited := column.counts[amounts.limited & read].sum():
            self._note(column, f"{n_limited:,} values past a limit stand just beyond it")
        self._check_strays(column, present & np.isnan(values), "number")
        return values

    def _likely_decimal(self, column: TextColumn, differ: np.ndarray) -> str:
        """The mark of values like 1.234 or 1,234: by the other columns, training, or custom."""
        marks = {mark for mark in ".," if matches(column.text, f".*[{mark}].*")[differ].any()}
        trained = self._trained.get(column.name, Notation())
        # A column that is written as it was in training says nothing new about this one.
        others = {
            found.decimal
            for name, found in self._found.items()
            if found.decimal
            and not (
                trained.decimal and found.decimal == self._trained.get(name, Notation()).decimal
            )
        }
        if self._separator and len(others) == 1:
            return others.pop()
        if trained.decimal and not (trained.plain and "," in marks):
            return trained.decimal
        if marks == {usual := "," if self._separator == ";" else "."}:
            return usual
        raise ValueError(
            f"Column {column.name!r} has {column.example(differ)}, and no number shows whether "
            "the mark is for decimals or thousands; say --decimal . or --decimal ,"
        )

    def _unit(
        self, column: TextColumn, amounts: Amounts, values: np.ndarray
    ) -> tuple[str, np.ndarray]:
        """The column's unit, and the cells that cannot be taken to be in it."""
        read = ~np.isnan(values)
        written = read & ~among(amounts.units, [""])
        if not written.any():
            return "", written
        by_key: dict[str, str] = {}
        earlier = [unit] if (unit := self.notation(column.name).unit) else []
        for unit in [*earlier, *amounts.units.filter(written).unique().to_pylist()]:
            by_key.setdefault(unit_key(unit), unit)
        unit, trained = next(iter(by_key.values())), self._trained.get(column.name, Notation())
        is_money = matches(amounts.units, CURRENCY)[written].all()
        is_known = bool(earlier) or unit_key(trained.unit) in by_key
        if not (
            is_money or is_known or 2 * column.counts[written].sum() > column.counts[read].sum()
        ):
            return "", written
        if len(by_key) > 1:
            raise ValueError(
                f"Column {column.name!r} mixes the units {quoted(by_key.values())}; convert it to "
                f"one, or keep it as text with --type '{column.name}=category'."
            )
        return unit, read & ~written & (values != 0) & (not (is_money or is_known))

    def _date_order(self, column: TextColumn, moments: Moments) -> DateOrder | None:
        """The order of day, month and year, if it makes a difference."""
        orders, readings = _fullest(moments.readings), moments.readings
        differ = _differences(readings, orders)
        trained = self._trained.get(column.name, Notation()).date_order
        if not differ.any():  # 01/01/2024 suits two orders, and leaves a later batch free
            orders = orders[:1] if len(orders) == 1 else []
        elif trained in orders:
            orders = [trained]
        elif moments.dotted:
            orders = ["dmy"]
        elif "ymd" in orders and len(likely := [o for o in orders if shows_days(readings[o])]) == 1:
            orders = likely
        if len(orders) > 1:
            words = [_ORDER_WORDS[order] for order in orders]
            raise ValueError(
                f"Column {column.name!r} has {column.example(differ)}, and no date shows whether "
                f"the {' or the '.join(words)} is first; say --{'-first or --'.join(words)}-first."
            )
        for order in orders:
            self._note(column, f"{_ORDER_WORDS[order]} first")
        return orders[0] if orders else None

    def _with_excel_days(self, column: TextColumn, values: np.ndarray) -> np.ndarray:
        """A date that has lost its format is a number, which is Excel's if some are recent."""
        days = excel_days(column.text)
        if column.name not in self._trained and not (days >= _BEYOND_OTHER_DAY_COUNTS).any():
            return values
        if (numbered := ~np.isnat(days)).any():
            self._note(column, "numbers read as Excel's dates")
        return np.where(numbered, days, values)

    def _present(self, column: TextColumn) -> np.ndarray:
        self._note_gaps(column, column.spelled(column.no_number))
        return ~column.no_number

    def _missing_among_words(self, column: TextColumn) -> set[str]:
        """NA is missing if the file's numbers use it so, unless it stands among codes like EU."""
        if not (spellings := MAYBE_MISSING & self._gaps):
            return set()
        codes = matches(column.text, "|[+]+|[A-Z]{2,5}") & ~among(column.text, MAYBE_MISSING)
        return set() if codes.any() else spellings

    def _note_gaps(self, column: TextColumn, spellings: list[str]) -> None:
        self._gaps.update(spellings)
        self._note_missing(column, spellings)

    def _note_missing(self, column: TextColumn, spellings: list[str]) -> None:
        if spelled := sorted(set(spellings) - {""}):
            self._note(column, f"{quoted(spelled)} read as missing")

    def _is_declared(self, name: str, kind: str) -> bool:
        return self._choices.types.get(name) == kind or self._trained.get(name, Notation()).declared

    def _check_strays(self, column: TextColumn, strays: np.ndarray, kind: str) -> None:
        if not strays.any():
            return
        name, example = column.name, column.example(strays)
        if not self._is_declared(name, kind):
            raise StrayCellError(
                f"Column {name!r} should hold {kind}s but has {example}; mend it, or read such "
                f"cells as missing with --type '{name}={kind}'.",
                column.spelled(strays)[0],
            )
        if name not in self._trained and 2 * strays.sum() > (~column.no_number).sum():
            raise ValueError(
                f"Most of column {name!r} cannot be read as {kind}s, such as {example}, so that "
                "type would empty it."
            )
        warnings.warn(
            f"{column.counts[strays].sum():,} cells of {name!r} are not {kind}s and were read as "
            f"missing, such as {example}.",
            stacklevel=1,
        )


def _are_whole(values: np.ndarray) -> bool:
    return bool((values == np.floor(values)).all() and (np.abs(values) < 2**53).all())


def _fullest[T](readings: Mapping[T, np.ndarray]) -> list[T]:
    """The conventions that read the most cells."""
    unread = {convention: np.count_nonzero(v != v) for convention, v in readings.items()}
    return [convention for convention, count in unread.items() if count == min(unread.values())]


def _differences(readings: Mapping[Any, np.ndarray], conventions: Sequence[Any]) -> np.ndarray:
    """Which cells the conventions read differently."""
    first, *others = (readings[convention] for convention in conventions)
    differ = np.zeros(len(first), bool)
    for other in others:
        differ |= (first != other) & ((first == first) | (other == other))
    return differ
