"""Columns of text: their distinct cells, and their spellings."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.cells import ALWAYS_MISSING, MAYBE_MISSING, NO_NUMBER
from .numbers import plain_numbers

_INVISIBLE = " \t\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
_FIRST_LOOK = 1_000


@dataclass(frozen=True)
class Cells:
    """A column of text as its distinct cells, which is all that has to be interpreted.

    Where hardly any cell comes twice, each row stands for itself.
    """

    name: str
    codes: np.ndarray
    raw: pd.Series
    text: pd.Series  # trimmed, and blank where the user says that the cell is missing
    rows_before: int

    @classmethod
    def of(cls, name: str, column: pa.ChunkedArray, missing: Collection[str], before: int) -> Self:
        """The distinct cells of a batch that follows ``before`` rows."""
        codes, cells = _distinct(column.fill_null(""))
        raw, trimmed = cells.to_pandas(), pc.utf8_trim(cells, _INVISIBLE)
        text = raw if trimmed.equals(cells) else trimmed.to_pandas()
        if pc.any(pc.invert(pc.string_is_ascii(trimmed))).as_py():
            text = text.str.normalize("NFC")
        text = text.mask(text.isin(missing), "") if missing else text
        return cls(name, codes, raw, text, before)

    @property
    def counts(self) -> np.ndarray:
        """How many rows hold each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.text))

    @cached_property
    def plain_numbers(self) -> np.ndarray | None:
        """The cells as floats, if each is blank or a number as a program writes it."""
        return plain_numbers(self.text)

    @cached_property
    def no_number(self) -> np.ndarray:
        """Which cells would be missing in a column of numbers or dates."""
        return self.text.str.lower().isin(NO_NUMBER).to_numpy()

    def example(self, which: np.ndarray) -> str:
        """The first of these distinct cells and where it stands, for a message."""
        row = int(np.argmax(which[self.codes]))
        value = self.text.iloc[self.codes[row]]
        return f"{value[:40]!r} in data row {self.rows_before + row + 1:,}"

    def as_categories(self, spellings: pd.Series) -> pd.Categorical:
        """The rows, given what each distinct cell stands for."""
        codes, categories = pd.factorize(spellings)
        return pd.Categorical.from_codes(codes.take(self.codes), categories, validate=False)


def _distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    if len(column[:_FIRST_LOOK].unique()) > 0.99 * _FIRST_LOOK:
        return np.arange(len(column), dtype=np.int32), column.combine_chunks()
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def folded(text: pd.Series) -> pd.Series:
    """Text without the differences of case and spacing."""
    lower = text.str.lower().str.replace("\u2019", "'")
    return lower.str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()


def commonest_spellings(text: pd.Series, counts: np.ndarray) -> pd.Series:
    """Each cell in the commonest of the spellings that differ only in case and spacing."""
    keys = folded(text)
    if keys.nunique() == text.nunique():
        return text
    if all(len(key) == 2 and key[0] == key[1] for key in keys.dropna()):  # genotypes: AA, Aa, aa
        return text
    totals = pd.Series(counts).groupby(text).sum().sort_values(ascending=False, kind="stable")
    ranked = totals.index.to_series()
    commonest = ranked.groupby(folded(ranked)).first()
    return keys.map(commonest)


def known_spellings(cells: Cells, levels: Collection[object]) -> pd.Series:
    """Each cell as the level that it spells, or else missing or as it stands."""
    known = pd.Series([level for level in levels if isinstance(level, str)], dtype="str")
    by_key = known.set_axis(folded(known)).loc[lambda s: ~s.index.duplicated(keep=False)]
    other = cells.text.mask(cells.text.isin(ALWAYS_MISSING | MAYBE_MISSING))
    spelled = folded(cells.text).map(by_key).astype("str").where(other.notna()).fillna(other)
    spelled = spelled.mask(cells.text.isin(known), cells.text)
    return spelled.mask(cells.raw.isin(known), cells.raw)
