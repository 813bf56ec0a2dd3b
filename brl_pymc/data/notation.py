"""How the cells of a column were written."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .cells import as_number

type DateOrder = Literal["dmy", "mdy", "ymd"]

_ATTRIBUTE = "brl_pymc.notation"
_SAME_UNITS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "rs": "₹"}


@dataclass(frozen=True)
class Notation:
    """What training showed about a column's text, so that new text is read alike.

    Attributes
    ----------
    decimal : {".", ",", None}
        The decimal mark, if training showed one.
    unit : str
        The unit or currency that stood with the numbers, such as "kg", "%" or "$".
    date_order : {"dmy", "mdy", "ymd", None}
        How to read 01/02/03, if training showed it.
    missing : tuple of str
        The user's own spellings of missing. One that spells a number stands for that value.
    plain : bool
        False if some number or date was not written as a program writes it, as in ``1,5``,
        ``$12``, ``<0.5`` and ``25/03/2024``. A database cannot cast such text.
    declared : bool
        Whether the user gave the column its type, so that a cell of another type is missing.
    """

    decimal: str | None = None
    unit: str = ""
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    plain: bool = True
    declared: bool = False

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The values that stand for missing: -999 for "-999" and for "-999.0"."""
        spelled = (as_number(code.replace(self.decimal or ".", ".")) for code in self.missing)
        return tuple(float(n) for n in spelled if n is not None and n == n)

    def to_dict(self) -> dict[str, Any]:
        """The notation in JSON types."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"missing": [*self.missing]}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The notation that `to_dict` described."""
        parts: dict[str, Any] = {"missing": tuple(state["missing"])}
        return cls(**state | parts)


def fold(text: str) -> str:
    """Text without the differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).lower().replace("\u2019", "'").split())


def unit_key(unit: str) -> str:
    """What the spellings of one unit have in common, such as lb and LBS, or $ and USD."""
    key = unit.lower().removesuffix(".")
    return _SAME_UNITS.get(key, key.removesuffix("s") if len(key) > 2 else key)


def date_order(day_first: bool | None, year_first: bool) -> DateOrder | None:
    """The order that the user's options name."""
    if year_first:
        return "ymd"
    return None if day_first is None else "dmy" if day_first else "mdy"


def attach_notations(frame: pd.DataFrame, notations: Mapping[str, Notation]) -> None:
    """Keep in a frame how its columns were written, as one text, which pandas copies quickly."""
    entries = {
        name: [notation.to_dict(), _span(frame[name]) if notation.unit else None]
        for name, notation in notations.items()
        if notation != Notation()
    }
    if entries:
        frame.attrs[_ATTRIBUTE] = json.dumps(entries)


def attached_notation(frame: object, name: str) -> Notation:
    """What `attach_notations` kept. A unit is dropped if the numbers have since been converted."""
    text = frame.attrs.get(_ATTRIBUTE) if isinstance(frame, pd.DataFrame) else None
    if not text or name not in _entries(text):
        return Notation()
    state, span = _entries(text)[name]
    if span and isinstance(frame, pd.DataFrame):
        low, high = _span(frame[name])
        state = state if span[0] <= low <= high <= span[1] else state | {"unit": ""}
    return Notation.from_dict(state)


@lru_cache(maxsize=4)
def _entries(text: str) -> dict[str, Any]:
    return json.loads(text)


def _span(values: pd.Series) -> list[float]:
    if values.dtype.kind not in "iuf" or values.isna().all():
        return [np.nan, np.nan]
    return [float(values.min()), float(values.max())]
