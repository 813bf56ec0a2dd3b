"""One rule list with its probabilities: what is printed, exported and predicted with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import Column
from ..data.conditions import Conjunction, describe
from ..data.percent import with_interval
from .antecedents import Antecedents
from .capture import first_match

INTERVAL = (0.025, 0.975)
_NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class RuleList:
    """An if / else-if / else list. The first rule that matches a row decides it.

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
    """

    rules: tuple[Conjunction, ...]
    target: str
    classes: np.ndarray
    counts: np.ndarray
    probabilities: np.ndarray
    intervals: np.ndarray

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
    def clauses(self) -> list[str]:
        """The lines' beginnings: "if ...", "else if ...", and last "else"."""
        openings = ["if", *["else if"] * len(self)]
        tests = [f"{word} {describe(rule)}" for word, rule in zip(openings, self.rules)]  # noqa: B905
        return [*tests, "else" if tests else "always"]

    def decision_rule(self, X: Any) -> np.ndarray:
        """For each row, the position of the rule that decides it; ``len(self)`` is the default."""
        bits, n_rows = self.antecedents.bits_and_length(X)
        return first_match(bits, range(len(self)), n_rows)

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
        table = {"antecedent": [*map(describe, self.rules), "(default)"], "rows": counts.sum(1)}
        for code, label in enumerate(self.classes):
            table[f"n({label})"] = counts[:, code]
            table[f"P({label})"] = self.probabilities[:, code]
            table[f"lower({label})"], table[f"upper({label})"] = self.intervals[:, code].T
        return pd.DataFrame(table).rename_axis("rule")

    def to_text_frame(self) -> pd.DataFrame:
        """The list as it is printed, every cell text. Of two classes only the second is shown."""
        rows = self.counts.sum(axis=1)
        table = {"rule": self.clauses, "rows": [f"{total:,.0f}" for total in rows]}
        for code in [1] if len(self.classes) == 2 else range(len(self.classes)):
            label = f"{self.target} = {self.classes[code]}"
            table[f"n({self.classes[code]})"] = [f"{n:,.0f}" for n in self.counts[:, code]]
            estimates = map(with_interval, self.probabilities[:, code], *self.intervals[:, code].T)
            table[f"P({label}) (95% interval)"] = list(estimates)
        return pd.DataFrame(table)

    def _by_line(self) -> pd.DataFrame:
        """With many classes, side by side is too wide for a terminal: so a line for each.

        A class that a rule never saw and all but rules out is left out.
        """
        lines = []
        for clause, *figures in zip(
            self.clauses, self.counts, self.probabilities, self.intervals, strict=True
        ):
            opening = [clause, f"{figures[0].sum():,.0f}"]
            for label, count, probability, interval in zip(self.classes, *figures, strict=True):
                if count or probability >= _NEGLIGIBLE:
                    estimate = with_interval(probability, *interval)
                    lines.append([*opening, str(label), f"{count:,.0f}", estimate])
                    opening = ["", ""]
        return pd.DataFrame(lines, columns=["rule", "rows", self.target, "n", "P (95% interval)"])

    def __repr__(self) -> str:
        table = self.to_text_frame() if len(self.classes) == 2 else self._by_line()
        columns = []
        for heading, cells in table.items():
            texts = [str(heading), *cells]
            align = str.ljust if heading == "rule" else str.rjust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        return "\n".join("  ".join(line) for line in zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        html = self.to_text_frame().to_html(index=False, border=0, justify="left")
        return html.replace("<td>", '<td style="text-align: left">')

    def to_dict(self) -> dict[str, Any]:
        """The list in JSON types."""
        return {
            "rules": self.antecedents.to_dict(),
            "target": self.target,
            "classes": self.classes.tolist(),
            "counts": self.counts.tolist(),
            "probabilities": self.probabilities.tolist(),
            "intervals": self.intervals.tolist(),
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> RuleList:
        """The inverse of `to_dict`."""
        arrays = (np.array(plain[k]) for k in ("classes", "counts", "probabilities", "intervals"))
        return cls(Antecedents.from_dict(plain["rules"]).conjunctions, plain["target"], *arrays)
