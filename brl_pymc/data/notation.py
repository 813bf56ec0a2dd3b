"""How the cells of a column were written."""

import unicodedata
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

from .cells import as_number

type DateOrder = Literal["dmy", "mdy", "ymd"]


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
    """

    decimal: str | None = None
    unit: str = ""
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    plain: bool = True

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The values that stand for missing: -999 for "-999" and for "-999.0"."""
        spelled = (as_number(code.replace(self.decimal or ".", ".")) for code in self.missing)
        return tuple(float(n) for n in spelled if n is not None and n == n)

    def to_dict(self) -> dict[str, Any]:
        """The notation in JSON types."""
        return asdict(self) | {"missing": [*self.missing]}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The notation that `to_dict` described."""
        return cls(**state | {"missing": tuple(state["missing"])})


def fold(text: str) -> str:
    """Text without the differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).lower().replace("\u2019", "'").split())
