"""How much a model changes when it is fitted to other rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.bitsets import count
from ..data.conditions import describe
from ..data.percent import percent
from ..data.sampling import systematic_rows
from .refits import Refit
from .rows import Rows

TWIN_OVERLAP = 0.8
_COMPARED_ROWS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How the refits differ from the model that was fitted to all the rows.

    Attributes
    ----------
    rows : DataFrame
        Each row's ``prediction`` (of several classes, for its likeliest), the ``lowest`` and
        ``highest`` of the refits, their mean distance from it (``movement``), and the share of
        refits in which its ``decision_changes``.
    columns : DataFrame
        Whether each column is ``in_model``, and the share of the ``refits`` that use it.
    rules : DataFrame or None
        For each printed rule, the share of refits that print the ``same`` rule, and that print it
        or a ``twin``: a rule that shares 80% of the rows that either matches, or either decides.
    movement, decision_changes : float
        The means over the rows.
    summary : str
    """

    rows: pd.DataFrame
    columns: pd.DataFrame
    rules: pd.DataFrame | None
    movement: float
    decision_changes: float
    summary: str

    def __repr__(self) -> str:
        tables = [
            t.round(2).to_string() for t in (self.rules, self.columns) if t is not None and len(t)
        ]
        return "\n\n".join([self.summary, *tables])


class StabilityTally:
    """Compares one refit after another with the whole fit, in memory that does not grow."""

    def __init__(self, rows: Rows, whole: Refit) -> None:
        assert whole.predicted is not None
        self._rows, self._whole, self._n_refits = rows, whole, 0
        expected = rows.outcome.expected(whole.predicted)
        self._shown = np.arange(len(rows)), expected.argmax(axis=1)
        self._own, self._decisions = expected[self._shown], rows.outcome.decisions(whole.predicted)
        self._lowest, self._highest = np.full((2, len(rows)), np.nan)
        self._moved, self._changed = np.zeros((2, len(rows)))
        self._columns: Counter[str] = Counter()
        if whole.rules is not None:
            some = systematic_rows(np.ones(len(rows)), min(len(rows), _COMPARED_ROWS))
            self._probe = rows.grid.take(some, axis=0)
            self._sets = self._row_sets(whole.rules)
            self._same, self._twins = np.zeros((2, len(whole.rules)))

    def add(self, refit: Refit) -> None:
        """Take in a refit that succeeded."""
        assert refit.predicted is not None
        self._n_refits += 1
        now = self._rows.outcome.expected(refit.predicted)[self._shown]
        self._lowest, self._highest = np.fmin(self._lowest, now), np.fmax(self._highest, now)
        self._moved += np.abs(now - self._own)
        self._changed += self._rows.outcome.decisions(refit.predicted) != self._decisions
        self._columns.update(refit.columns or ())
        if self._whole.rules is not None:
            theirs = {_wording(rule) for rule in refit.rules.rules}
            same = np.array([_wording(rule) in theirs for rule in self._whole.rules.rules], bool)
            ours, others = self._sets[:, :, None], self._row_sets(refit.rules)[:, None]
            overlaps = count(ours & others) / np.maximum(count(ours | others), 1)
            self._same += same
            self._twins += same | (overlaps >= TWIN_OVERLAP).any(axis=(0, 2))

    def result(self, index: pd.Index) -> Stability:
        """The figures so far. `index` labels the rows of the user's table."""
        n_refits, rows, whole = self._n_refits or np.nan, self._rows, self._whole
        changes = self._changed / (np.nan if self._decisions is None else n_refits)
        by_row = pd.DataFrame({"prediction": self._own, "lowest": self._lowest})
        by_row = by_row.assign(
            highest=self._highest, movement=self._moved / n_refits, decision_changes=changes
        )
        movement, changed = np.average(by_row.iloc[:, 3:], axis=0, weights=rows.sampling.weights)
        places, first = np.unique(rows.places, return_index=True)

        names = pd.Index(dict.fromkeys([*(whole.columns or ()), *self._columns]), name="column")
        shares = [self._columns[name] / n_refits for name in names]
        columns = pd.DataFrame(
            {"in_model": names.isin(whole.columns or ()), "refits": shares}, names
        )
        rules = None
        if whole.rules is not None:
            rules = pd.DataFrame({"clause": whole.rules.clauses[:-1]}).rename_axis("rule")
            rules = rules.assign(same=self._same / n_refits, twin=self._twins / n_refits)
        return Stability(
            by_row.take(first).set_axis(index.take(places)),
            columns.sort_values("refits", ascending=False, kind="stable"),
            rules,
            float(movement),
            float(changed),
            self._summary(movement, changed, rules),
        )

    def _summary(self, movement: float, changed: float, rules: pd.DataFrame | None) -> str:
        if not self._n_refits:
            return "No refit succeeded, so stability is unknown."
        size = f"{movement:.3g}"
        if self._rows.outcome.are_probabilities:
            size = f"{100 * movement:.1f} percentage points"
        text = f"A refit moves a row's prediction by {size} on average"
        text += "." if np.isnan(changed) else f", and changes {percent(changed)} of the decisions."
        if rules is not None and len(rules):
            text += (
                f" Of the printed rules, {(rules['twin'] >= 0.5).sum()} of {len(rules)} come back, "
                "as they are or as a near twin, in at least half of the refits."
            )
        return text

    def _row_sets(self, rules: Any) -> np.ndarray:
        """The rows that each rule matches, and that it decides, as bits (2, rule, word)."""
        table = self._whole.model.encode_rows(self._probe, rules.columns, keep_gaps=True)
        matched = rules.antecedents.bits(table)
        decided = matched.copy()
        decided[1:] &= ~np.bitwise_or.accumulate(matched)[:-1]
        return np.array([matched, decided])


def _wording(rule: Any) -> frozenset[str]:
    return frozenset(describe([condition]) for condition in rule)
