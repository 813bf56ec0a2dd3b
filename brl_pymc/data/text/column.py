"""A column of text as its distinct cells, which is all that has to be interpreted."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import NO_NUMBER, TRUTH
from ..notation import Notation, fold

# Put before a number that was never text, such as a spreadsheet's, so that no convention applies.
TYPED = "\ue000"

_INVISIBLE = " \t\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
_FIRST_LOOK = 1_000
_FEW_WORDS = 100
_STR = pd.StringDtype("pyarrow", np.nan)
_WORD = re.compile(r"[A-Za-z](?:[ -~]*[!-~])?")
_DATE_OR_AMOUNT = re.compile(
    r"(?i)(?:[a-z]{1,3}|[a-z]{3,9}[.,]?)[ $.-]*\d.*|inf.*|[a-z]{3,9},? .*\d.*"
)


class TextColumn:
    """The cells of one column, or of one batch of it that follows `rows_before` rows.

    Attributes
    ----------
    rows : ChunkedArray
        One cell for each row. `raw`, `text` and the arrays have one for each distinct cell.
    """

    def __init__(
        self, name: str, rows: pa.ChunkedArray, missing: Collection[str] = (), rows_before: int = 0
    ) -> None:
        self.name, self.rows = name, rows
        self.missing, self._rows_before = tuple(missing), rows_before

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, pa.Array]:
        rows = self.rows.fill_null("") if self.rows.null_count else self.rows
        if len(rows[:_FIRST_LOOK].unique()) > 0.99 * _FIRST_LOOK:  # each row stands for itself
            return np.arange(len(rows), dtype=np.int32), rows.combine_chunks()
        encoded = rows.dictionary_encode().combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary

    @cached_property
    def is_tidy(self) -> bool:
        """The usual case, quickly: a few words, with nothing to trim, merge or read as missing."""
        if len(self.rows) and not (self.rows[0].as_py() or "a")[0].isalpha():
            return False
        first = self.rows[:_FIRST_LOOK].unique().drop_null()
        if (
            self.missing
            or not 0 < len(first) <= _FEW_WORDS
            or not _WORD.fullmatch(first[0].as_py())
        ):
            return False
        words = (
            first if len(self.rows) <= _FIRST_LOOK else self.rows.unique().drop_null()
        ).to_pylist()
        keys = set(map(fold, words))
        return (
            len(keys) == len(words)
            and keys.isdisjoint([*NO_NUMBER, *TRUTH])
            and all(_WORD.fullmatch(word) and not _DATE_OR_AMOUNT.fullmatch(word) for word in words)
        )

    @property
    def codes(self) -> np.ndarray:
        """Each row's distinct cell."""
        return self._distinct[0]

    @cached_property
    def typed(self) -> np.ndarray:
        """Which cells were numbers before they were text."""
        return flags(pc.starts_with(self._distinct[1], TYPED))

    @cached_property
    def raw(self) -> pa.Array:
        """The cells as they were written."""
        return untyped(self._distinct[1]) if self.typed.any() else self._distinct[1]

    @cached_property
    def text(self) -> pa.Array:
        """The cells trimmed, and blank where the user says that they are missing."""
        text = pc.utf8_trim(self.raw, _INVISIBLE)
        text = self.raw if text.equals(self.raw) else text
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pa.array(text.to_pandas().str.normalize("NFC"), text.type)
        if not self.missing:
            return text
        numbers = Notation(missing=self.missing).missing_numbers
        codes = [
            *map(re.escape, self.missing),
            *(rf"{n:.0f}([.,]00?)?" for n in numbers if n % 1 == 0),
        ]
        return pc.if_else(matches(text, "|".join(codes)), "", text)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each cell."""
        return np.bincount(self.codes, minlength=len(self.raw))

    @cached_property
    def lower(self) -> pa.Array:
        """`text` with A to Z in lower case."""
        return pc.ascii_lower(self.text)

    @cached_property
    def no_number(self) -> np.ndarray:
        """Which cells would be missing in a column of numbers or dates."""
        return among(self.lower, NO_NUMBER)

    def spelled(self, which: np.ndarray) -> list[str]:
        """Some of the cells, each once."""
        return self.text.filter(which).unique().to_pylist()

    def example(self, which: np.ndarray) -> str:
        """The first of these cells and where it stands, for a message."""
        row = int(np.argmax(which[self.codes]))
        value = self.text[self.codes[row]].as_py()
        return f"{value[:40]!r} in data row {self._rows_before + row + 1:,}"

    def as_text(self, spellings: pa.Array) -> pa.ChunkedArray | pa.Array:
        """The rows, given what each cell stands for; null is missing."""
        return self.rows if spellings is self._distinct[1] else spellings.take(self.codes)

    def as_categories(self, spellings: pa.Array) -> pd.Categorical:
        """`as_text`, as a categorical."""
        encoded = spellings.dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy().take(self.codes)
        categories = pd.Index(as_pandas(encoded.dictionary))
        return pd.Categorical.from_codes(codes, categories, validate=False)


def as_pandas(text: Any) -> pd.api.extensions.ExtensionArray:
    """Arrow's text as that of pandas, without a copy."""
    return pd.arrays.ArrowStringArray(text, dtype=_STR)


def first_bytes(rows: pa.ChunkedArray) -> np.ndarray:
    """Each cell's first byte, or 0 if it is empty: many times quicker than a pattern."""
    parts = [np.empty(0, np.uint8)]
    for chunk in (rows if rows.type == pa.large_string() else rows.cast(pa.large_string())).chunks:
        _, offsets, data = chunk.buffers()
        starts = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        found = np.frombuffer(data or b"\0", np.uint8).take(starts[:-1], mode="clip")
        parts.append(found * (starts[1:] > starts[:-1]))
    return np.concatenate(parts)


def untyped(text: Any) -> Any:
    """Text without the mark of typed numbers."""
    return pc.utf8_ltrim(text, TYPED)


def flags(truths: Any) -> np.ndarray:
    """Arrow's booleans as NumPy's, with null as false."""
    return (truths.fill_null(False) if truths.null_count else truths).to_numpy(zero_copy_only=False)


def matches(text: Any, pattern: str) -> np.ndarray:
    """Which cells are wholly of this pattern."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def among(text: Any, words: Collection[str]) -> np.ndarray:
    """Which cells are one of these words."""
    return flags(pc.is_in(text, _as_array(frozenset(words), text.type)))


@lru_cache(maxsize=64)
def _as_array(words: frozenset[str], kind: pa.DataType) -> pa.Array:
    return pa.array(words, kind)


def nulled(text: pa.Array, which: np.ndarray) -> pa.Array:
    """The cells, with null in the place of some."""
    return pc.if_else(which, pa.scalar(None, text.type), text) if which.any() else text
