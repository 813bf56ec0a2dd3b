"""What a column holds, and its values as floats."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from . import arrays
from .arrays import Values
from .cells import (
    ALWAYS_MISSING,
    MAYBE_MISSING,
    Level,
    as_days,
    as_moment,
    as_number,
    distinct,
    is_missing,
    plain,
)
from .notation import Notation, fold
from .summary import Summary, summarize_levels, summarize_numbers
from .text.column import TextColumn
from .text.reader import StrayCellError, TextReader

type Kind = Literal["number", "date", "ordered", "category"]

UNSEEN = -1

_FEW_ROWS = 16  # up to here, a Python loop costs less than setting up a hash table
_MANY_NUMBERS = 20


@dataclass(frozen=True)
class Column:
    """A named input and the way its values are encoded.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "ordered", "category"}
        Booleans are the numbers 0 and 1, and durations are numbers of days.
    levels : tuple
        The values of an ordered or category column: all text, or all numbers.
    boolean, duration, zoned, float32 : bool
        Whether training held booleans, durations, moments with a time zone, or 32-bit floats.
        Moments are encoded in UTC, and one without a zone is taken to be in UTC.
    notation : Notation
        How text is read.
    typical : number, str or None
        What fills a gap: a level, or an encoded number or date. It is None if training had
        gaps, since conditions then deal with them, and in a network, which sums them out.
    summary : Summary or None
        How the training values were spread.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    boolean: bool = field(default=False, compare=False)
    duration: bool = field(default=False, compare=False, repr=False)
    zoned: bool = field(default=False, compare=False, repr=False)
    float32: bool = field(default=False, compare=False, repr=False)
    notation: Notation = field(default=Notation(), compare=False, repr=False)
    typical: Level | None = field(default=None, compare=False, repr=False)
    summary: Summary | None = field(default=None, compare=False, repr=False)

    @cached_property
    def fill(self) -> float | None:
        """`typical`, encoded."""
        if self.typical is None:
            return None
        return float(self._positions[self.typical] if self.levels else self.typical)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The level that text stands for once folded, if it is no level as it is written."""
        keys = [fold(level) if isinstance(level, str) else None for level in self.levels]
        times = Counter(keys)
        return {key: index for index, key in enumerate(keys) if key and times[key] == 1}

    @cached_property
    def missing_words(self) -> frozenset[str]:
        """The trimmed text that is missing among levels, unless it is a level as it is written."""
        return frozenset({*ALWAYS_MISSING, *MAYBE_MISSING, *self.notation.missing})

    def encode(self, values: Any) -> np.ndarray:
        """Raw values as `read` gives them, with `typical` in the gaps."""
        return self.filled(self.read(values))

    def filled(self, encoded: np.ndarray) -> np.ndarray:
        """Encoded values with `typical`, if there is one, in the gaps."""
        if self.fill is None or not (gaps := np.isnan(encoded)).any():
            return encoded
        return np.where(gaps, self.fill, encoded)

    def with_levels(self, kept: Sequence[int]) -> Self:
        """The column with only the levels at these positions; the others are then unseen."""
        levels, summary = tuple(self.levels[index] for index in kept), self.summary
        if summary:
            summary = replace(summary, shares=tuple(summary.shares[index] for index in kept))
        typical = self.typical if self.typical in levels else None
        return replace(self, levels=levels, typical=typical, summary=summary)

    def summarized(self, encoded: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """The column with the summary and the typical value of these training rows."""
        typical: Level | None
        if self.kind in ("number", "date"):
            summary, typical = summarize_numbers(encoded, weights, self.kind == "number")
        else:
            ordered = self.kind == "ordered"
            summary, index = summarize_levels(encoded, weights, len(self.levels), ordered)
            typical = None if index is None else self.levels[int(index)]
        return replace(self, summary=summary, typical=None if summary.missing else typical)

    def read(self, values: Any) -> np.ndarray:
        """Raw values as float64, NaN where one is missing.

        A number is itself, a date is days since 1970, and a level is its index or ``UNSEEN``.
        A value that cannot be of this column's kind raises a ValueError.
        """
        return self.read_with_unit(values)[0]

    def read_with_unit(self, values: Any) -> tuple[np.ndarray, str]:
        """`read`, and the unit that stood with the numbers, if they were text."""
        values, unit = arrays.as_values(values, self.name), ""
        if self.kind in ("category", "ordered"):
            if len(values) <= _FEW_ROWS and values.dtype.kind != "M":
                return np.array(self._encode_cells(values.tolist()), dtype=float), unit
            return self._decode(*distinct(values)), unit
        if self.kind == "date" and values.dtype.kind == "M":
            return arrays.days(values), unit
        if self.kind == "number" and arrays.holds_numbers(values):
            narrowed = arrays.is_float32(values) and self.summary and not self.float32
            encoded = arrays.as_printed(values) if narrowed else arrays.floats(values)
        elif (few := self._read_few(values)) is not None:
            encoded = few
        else:
            encoded, unit = self._read_text(values)
        if self.kind == "number" and self.notation.missing_numbers:
            encoded = np.where(np.isin(encoded, self.notation.missing_numbers), np.nan, encoded)
        return encoded, unit

    def _read_few(self, values: Values) -> np.ndarray | None:
        """A few plain cells, without the cost of setting up a reader."""
        if len(values) > _FEW_ROWS or self.notation.decimal == "," or self.notation.missing:
            return None
        parse = as_number if self.kind == "number" else as_days
        cells = [np.nan if is_missing(cell) else parse(cell) for cell in values]
        return None if None in cells else np.array(cells, dtype=float)

    def _read_text(self, values: Values) -> tuple[np.ndarray, str]:
        codes, cells = distinct(values)
        if self.duration:
            cells = [arrays.as_duration(cell) for cell in cells]
        text = arrays.text_column(self.name, codes, cells, self.notation.missing)
        reader = TextReader(trained={self.name: self.notation})
        try:
            parsed = reader.numbers(text) if self.kind == "number" else reader.dates(text)
        except StrayCellError as error:
            raise ValueError(
                f"Column {self.name!r} held {self.kind}s in training, but now holds {error.cell!r}."
            ) from None
        encoded = arrays.floats(parsed) if self.kind == "number" else arrays.days(parsed)
        return encoded, reader.notation(self.name).unit

    def recode(self, source: "Column", encoded: np.ndarray) -> np.ndarray:
        """Values that another column encoded, as this one encodes them."""
        if (source.kind, source.levels) == (self.kind, self.levels):
            return self.filled(encoded)
        if source.kind == "date":
            raise ValueError(f"Column {self.name!r} did not hold dates in training, but now does.")
        if source.kind == "number":
            return self.encode(encoded)
        lookup = np.append(self.read(source.levels), [np.nan, UNSEEN])
        return self.filled(lookup.take(np.where(np.isnan(encoded), -2, encoded).astype(np.intp)))

    def show(self, value: float) -> str:
        """An encoded value as a person writes it."""
        if np.isnan(value):
            return "missing"
        if self.kind == "number":
            return repr(float(value) + 0.0).removesuffix(".0")
        if self.kind == "date":
            return str(as_moment(value)).removesuffix(" 00:00:00")
        return "unseen" if value == UNSEEN else str(self.levels[int(value)])

    def to_dict(self) -> dict[str, Any]:
        """The column in JSON types."""
        return {
            "name": self.name,
            "kind": self.kind,
            "levels": [*self.levels],
            "boolean": self.boolean,
            "duration": self.duration,
            "zoned": self.zoned,
            "float32": self.float32,
            "notation": self.notation.to_dict(),
            "typical": self.typical,
            "summary": self.summary and self.summary.to_dict(),
        }

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The column that ``to_dict`` described."""
        parts: dict[str, Any] = {
            "levels": tuple(state["levels"]),
            "notation": Notation.from_dict(state["notation"]),
            "summary": state["summary"] and Summary.from_dict(state["summary"]),
        }
        return cls(**state | parts)

    def _decode(self, codes: np.ndarray, cells: list[Any]) -> np.ndarray:
        return np.array([*self._encode_cells(cells), np.nan], dtype=float).take(codes)

    def _encode_cells(self, cells: list[Any]) -> list[float]:
        among_text = any(isinstance(cell, str) for cell in cells)
        return [self._encode_cell(cell, among_text) for cell in cells]

    def _encode_cell(self, cell: Any, among_text: bool) -> float:
        if is_missing(cell):
            return np.nan
        value = self._level_index(plain(cell))
        if value is None and among_text and not self.has_numeric_levels:
            value = UNSEEN
        if value == UNSEEN and isinstance(cell, dt.date):
            value = self._positions_by_day.get(as_days(cell), UNSEEN)
        if value is None:
            held = "numbers" if self.has_numeric_levels else "text"
            raise ValueError(
                f"Column {self.name!r} held {held} in training, but now holds {plain(cell)!r}."
            )
        return value

    def _level_index(self, value: Level) -> float | None:
        """Where a value stands among the levels; None if its type rules every level out."""
        if value in self._positions:
            return self._positions[value]
        if isinstance(value, str):
            if value.strip() in self.missing_words:
                return self._positions.get(value.strip(), np.nan)
            if (index := self.spellings.get(fold(value))) is not None:
                return index
        if self.notation.missing_numbers and as_number(value) in self.notation.missing_numbers:
            return np.nan
        if not self.levels or isinstance(value, str) != self.has_numeric_levels:
            return UNSEEN
        number = as_number(value)
        if number is None or not self._positions_by_number:
            return None
        matches = self._positions_by_number.get(number, [UNSEEN])
        return matches[0] if len(matches) == 1 else None

    @property
    def has_numeric_levels(self) -> bool:
        """Whether the levels are numbers and not text."""
        return bool(self.levels) and not isinstance(self.levels[0], str)

    @cached_property
    def _positions(self) -> dict[Level, int]:
        return {level: index for index, level in enumerate(self.levels)}

    @cached_property
    def _positions_by_day(self) -> dict[float | None, int]:
        return {as_days(level): index for index, level in enumerate(self.levels)}

    @cached_property
    def _positions_by_number(self) -> dict[float, list[int]]:
        positions = defaultdict(list)
        for index, level in enumerate(self.levels):
            if (number := as_number(level)) is not None and not is_missing(number):
                positions[number].append(index)
        return dict(positions)


def learn_column(
    name: str, values: Any, notation: Notation | None = None
) -> tuple[Column, np.ndarray]:
    """Decide what a raw column holds, and encode it.

    `notation` is how the column was written in the file that it came from.
    """
    values, notation = arrays.as_values(values, name), notation or Notation()
    if isinstance(values, pd.Categorical) and values.categories.inferred_type == "boolean":
        values = pd.array(values, dtype="boolean")
    if isinstance(values, pd.Categorical) and values.ordered:
        column = Column(name, "ordered", tuple(dict.fromkeys(_levels(values.categories))))
    elif arrays.holds_numbers(values):
        column = Column(
            name,
            "number",
            boolean=infer_dtype(values) == "boolean",
            duration=values.dtype.kind == "m",
            float32=arrays.is_float32(values),
        )
    elif arrays.holds_dates(values):
        first = next((cell for cell in values if not is_missing(cell)), None)
        column = Column(name, "date", zoned=getattr(first, "tzinfo", None) is not None)
    else:
        codes, cells = distinct(values)
        # Text of few values is as useful as categories, and a categorical is the user's word.
        may_measure = len(cells) > _MANY_NUMBERS and not isinstance(values, pd.Categorical)
        if may_measure and (found := _measurements(arrays.text_column(name, codes, cells))):
            return found
        column = Column(name, "category", tuple(sorted(set(_levels(cells)))), notation=notation)
        return column, column._decode(codes, cells)
    encoded = column.read(values)
    if notation.missing_numbers and np.isin(encoded, notation.missing_numbers).any():
        notation = replace(notation, missing=())  # the user has since put the codes back
    return replace(column, notation=notation), encoded


def _measurements(text: TextColumn) -> tuple[Column, np.ndarray] | None:
    """Text as numbers or dates, if that is what it spells."""
    reader, name = TextReader(), text.name
    if (kind := reader.guess_kind(text)) == "category":
        return None
    try:
        encoded = (
            arrays.floats(reader.numbers(text))
            if kind == "number"
            else arrays.days(reader.dates(text))
        )
    except StrayCellError as error:
        raise ValueError(
            f"Column {name!r} holds {kind}s but also {error.cell!r}; mend that, or give the "
            "column the category dtype."
        ) from None
    except ValueError as error:
        raise ValueError(f"{error} In Python, convert it first, or use read_table.") from None
    return Column(name, cast(Kind, kind), notation=reader.notation(name)), encoded


def _levels(cells: Any) -> list[Any]:
    levels = [plain(cell) for cell in cells]
    if any(isinstance(level, str) for level in levels):
        return [str(level) for level in levels]
    return levels
