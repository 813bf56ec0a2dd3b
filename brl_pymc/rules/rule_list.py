"""One rule list with its probabilities: what is printed, exported and predicted with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.percent import with_interval
from .decision_list import DEFAULT, DecisionList

INTERVAL = (0.025, 0.975)
_ARRAYS = ("classes", "counts", "probabilities", "intervals")
_EVENTS = "events of rows"
_NEGLIGIBLE = 0.01
_FAR = 0.05  # between an estimate and the raw rate


@dataclass(frozen=True, eq=False, repr=False)
class RuleList(DecisionList):
    """An if / else-if / else list of class probabilities. The first rule that matches decides.

    Attributes
    ----------
    rules : tuple of tuple of conditions
        Each rule's antecedent. The default rule has none, and ``len`` does not count it.
    target : str
    classes : ndarray (class,)
    counts : ndarray (rule + 1, class)
        The training rows that each rule decides; the last row is the default rule's.
    probabilities : ndarray (rule + 1, class)
    intervals : ndarray (rule + 1, class, 2)
        Central 95% credible intervals of the probabilities.
    support : ndarray (rule,) or None
        The posterior probability that a rule's rows differ, in the direction printed, from what
        the list would say of them without it.
    positive : int or None
        The position in `classes` of the ``pos_label``, if one was given.
    """

    classes: np.ndarray
    counts: np.ndarray
    probabilities: np.ndarray
    intervals: np.ndarray
    positive: int | None = field(default=None, kw_only=True)

    @property
    def printed_classes(self) -> list[int]:
        """The positions of the classes that are printed. Of two, it is the second by default."""
        if self.positive is not None:
            return [self.positive]
        return [1] if len(self.classes) == 2 else list(range(len(self.classes)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The deciding rule's probabilities, as (row, class)."""
        return self.probabilities.take(self.decision_rule(X), axis=0)

    def predict_interval(self, X: Any) -> np.ndarray:
        """The deciding rule's 95% intervals, as (row, class, 2)."""
        return self.intervals.take(self.decision_rule(X), axis=0)

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule, the default last, indexed as `decision_rule` numbers them."""
        whole = np.all(self.counts % 1 == 0)
        counts = self.counts.astype(np.int64) if whole else self.counts
        table = {"antecedent": [*self.texts, DEFAULT], "rows": counts.sum(1)}
        for code, label in enumerate(self.classes):
            table[f"n({label})"] = counts[:, code]
            table[f"P({label})"] = self.probabilities[:, code]
            table[f"lower({label})"], table[f"upper({label})"] = self.intervals[:, code].T
        return pd.DataFrame(table).rename_axis("rule")

    def _figures(self, stacked: bool) -> pd.DataFrame:
        """When stacked, a class that a rule never saw and all but rules out has no line."""
        codes, lines = self.printed_classes, range(len(self) + 1)
        if stacked and len(codes) > 1:
            shown = np.argwhere((self.counts > 0) | (self.probabilities >= _NEGLIGIBLE))
            cells = [(str(self.classes[code]), *self._cells(line, code)) for line, code in shown]
            return pd.DataFrame(cells, shown[:, 0], ["outcome", _EVENTS, "P (95% interval)"])
        headings = []
        for label in self.classes[codes]:
            events = _EVENTS if len(codes) == 1 else f"{label}: {_EVENTS}"
            headings += [events, f"P({self.target} = {label}) (95% interval)"]
        texts = [[cell for code in codes for cell in self._cells(line, code)] for line in lines]
        return pd.DataFrame(texts, columns=headings)

    def _cells(self, line: int, code: int) -> tuple[str, str]:
        events = f"{self.counts[line, code]:,.0f} of {self.counts[line].sum():,.0f}"
        return events, with_interval(self.probabilities[line, code], *self.intervals[line, code])

    def _notes(self) -> list[str]:
        if self.weighting and (
            self.weighting.weight_type == "sampling" or self.weighting.prevalence
        ):
            return ["The counts are of observed rows, and the probabilities for the population."]
        codes, rows = self.printed_classes, self.counts.sum(axis=1, keepdims=True)
        estimates, rates = self.probabilities[:, codes], self.counts[:, codes] / rows.clip(1e-300)
        # For a rare outcome, a few points are a large part of the risk.
        far = np.clip(np.minimum(estimates, 1 - estimates) / 3, _NEGLIGIBLE, _FAR)
        if not ((np.abs(estimates - rates) > far) & (rows > 0)).any():
            return []
        return [
            "Where a probability is far from the raw rate, it is shrunk towards that of similar "
            "rows, since a few rows can be extreme by chance."
        ]

    def to_dict(self) -> dict[str, Any]:
        """The list in JSON types."""
        arrays = {name: getattr(self, name).tolist() for name in _ARRAYS}
        return super().to_dict() | arrays | {"positive": self.positive}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> RuleList:
        """The inverse of `to_dict`."""
        arrays: dict[str, Any] = {name: np.array(plain[name]) for name in _ARRAYS}
        return cls(**cls._fields(plain), **arrays, positive=plain["positive"])
