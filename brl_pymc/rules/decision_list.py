"""What every printed list has, whatever it predicts: its rules, its reasons and its layout."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import Column
from ..data.conditions import Conjunction, describe
from ..data.gaps import gap_note
from ..data.percent import estimated_percent
from ..data.weights import Weighting
from .antecedents import Antecedents
from .capture import first_match

DEFAULT = "(default)"
_NOTE_WIDTH = 100


@dataclass(frozen=True, eq=False, repr=False)
class DecisionList:
    """An if / else-if / else list. The first rule that matches a row decides it.

    A subclass holds what each rule predicts, and writes that out in `_figures`.

    Attributes
    ----------
    rules : tuple of tuple of conditions
        Each rule's antecedent. The default rule has none, and ``len`` does not count it.
    target : str
    support : ndarray (rule,) or None
        The posterior probability that a rule's rows differ, in the direction printed, from what
        the list would say of them without it.
    remarks : tuple of str
        What a reader should know of how the list was made.
    weighting : Weighting or None
        How many rows the list was taken to rest on, if they were not plain independent rows.
    """

    rules: tuple[Conjunction, ...]
    target: str
    support: np.ndarray | None = field(default=None, kw_only=True)
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    weighting: Weighting | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.rules)

    @cached_property
    def antecedents(self) -> Antecedents:
        """The rules' antecedents as a pool, in order."""
        return Antecedents(self.rules)

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the list reads."""
        return self.antecedents.columns

    @property
    def texts(self) -> list[str]:
        """Each antecedent as text, in the form that ``with_rules`` reads."""
        return [describe(rule) for rule in self.rules]

    @property
    def keywords(self) -> list[str]:
        """The first words of the lines: "if", "else if", and last "else"."""
        return ["if", *["else if"] * (len(self) - 1), "else"] if self.rules else ["always"]

    @property
    def clauses(self) -> list[str]:
        """Each line's keyword with its antecedent."""
        *keywords, last = self.keywords
        return [*map(" ".join, zip(keywords, self.texts, strict=True)), last]

    @property
    def support_texts(self) -> list[str]:
        """Each line's support as it is printed; the default rule has none."""
        shares = () if self.support is None else self.support
        return [*(estimated_percent(share, 0) for share in shares), ""]

    @property
    def notes(self) -> list[str]:
        """The lines that are printed under the list."""
        notes = str(self.weighting or ""), *self._notes(), gap_note(self.columns), *self.remarks
        return [note for note in notes if note]

    def decision_rule(self, X: Any) -> np.ndarray:
        """For each row, the position of the rule that decides it; ``len(self)`` is the default."""
        bits, n_rows = self.antecedents.bits_and_length(X)
        return first_match(bits, range(len(self)), n_rows)

    def to_text_frame(self, stacked: bool = False) -> pd.DataFrame:
        """The list as it is printed, every cell text, indexed by rule.

        Parameters
        ----------
        stacked : bool
            Whether several classes stand one below another, and not side by side.
        """
        table = self._figures(stacked)
        first = ~table.index.duplicated()

        def once(texts: Iterable[str]) -> np.ndarray:
            return np.where(first, np.array([*texts], object)[table.index], "")

        table.insert(0, "rule", once(self.clauses))
        if self.support is not None and len(self):
            table["support"] = once(self.support_texts)
        return table

    def _figures(self, stacked: bool) -> pd.DataFrame:
        """What is printed beside the rules, indexed by rule; a rule may have several lines."""
        raise NotImplementedError

    def _notes(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        columns: list[list[str]] = []
        for heading, cells in self.to_text_frame(stacked=True).items():
            texts = [str(heading), *cells]
            align = str.rjust if columns else str.ljust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
        notes = [*map(_wrapped, self.notes)]
        return "\n".join([*lines, *[""] * bool(notes), *notes])

    def _repr_html_(self) -> str:
        html = self.to_text_frame().to_html(index=False, border=0, justify="left")
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return html.replace("<td>", '<td style="text-align: left">') + notes

    def to_dict(self) -> dict[str, Any]:
        """The list in JSON types."""
        return {
            "rules": self.antecedents.to_dict(),
            "target": self.target,
            "support": None if self.support is None else self.support.tolist(),
            "remarks": list(self.remarks),
            "weighting": self.weighting and self.weighting.to_dict(),
        }

    @staticmethod
    def _fields(plain: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that `DecisionList.to_dict` wrote."""
        return {
            "rules": Antecedents.from_dict(plain["rules"]).conjunctions,
            "target": plain["target"],
            "support": None if plain["support"] is None else np.array(plain["support"]),
            "remarks": tuple(plain["remarks"]),
            "weighting": plain["weighting"] and Weighting.from_dict(plain["weighting"]),
        }


def _wrapped(note: str) -> str:
    """A note in lines, none of which ends in the middle of "column = value"."""
    joined = note.replace(" = ", "\0=\0")
    return fill(joined, _NOTE_WIDTH, break_on_hyphens=False).replace("\0=\0", " = ")
