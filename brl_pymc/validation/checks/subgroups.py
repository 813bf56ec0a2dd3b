"""Outcomes within subgroups, against those that are drawn from the model."""

from functools import cached_property

import numpy as np
import pandas as pd

from ...data.bitsets import count, pack, unpack
from ...data.conditions import describe
from ...rules.counting import overlaps
from ...rules.wording import reworded
from .cases import Cases
from .surprise import largest, p_values, rate_table, z_scores

FEWEST_ROWS = 10
MOST_PAIRS = 20_000
WORST_SHOWN = 20
_MOST_TERMS = 40_000_000  # pairs x rows
_TIE_BREAK = 0.001
_COUNTS_AT_ONCE = 1 << 19


class Subgroups:
    """Scores subgroups, each given as two antecedents that must both hold; they may be the same."""

    def __init__(self, cases: Cases, outcomes: np.ndarray) -> None:
        """`outcomes` are the real and the replicated ones, as (1 + draw, figure, row)."""
        self._cases, self._shape, self._n_rows = cases, outcomes.shape[:2], outcomes.shape[2]
        flat = outcomes.reshape(-1, self._n_rows)
        self._summed = (pack(flat) if cases.are_probabilities else flat).T.copy()
        self._singles = np.flatnonzero([len(each) == 1 for each in cases.pool.conjunctions])
        names = [each[0].column.name for each in cases.pool.conjunctions]
        self._column = np.unique(names, return_inverse=True)[1]

    def unused(self) -> tuple[float, pd.DataFrame]:
        """The p-value and the table of the single conditions that the model does not use."""
        unused = self._singles[~self._cases.used[self._singles]]
        return self._score(np.column_stack([unused, unused]), len(unused))

    def search(self, rng: np.random.Generator) -> tuple[float, pd.DataFrame]:
        """The p-value of the worst fit among the pool and pairs of conditions, and the worst."""
        whole = np.arange(len(self._cases.pool))
        most = MOST_PAIRS * 3 // max(self._shape[1], 3)
        if not self._cases.are_probabilities:  # numbers cannot be summed 64 at a time
            most = min(most, _MOST_TERMS // self._n_rows)
        pairs = self._singles[_pairs(len(self._singles), most, rng)]
        p_value, table = self._score(np.vstack([whole[:, None].repeat(2, 1), pairs]), 500)
        distinct = table.drop_duplicates(["rows", "observed", "predicted"])
        distinct = distinct.drop_duplicates("columns", ignore_index=True)
        return p_value, distinct.head(WORST_SHOWN)

    def _score(self, groups: np.ndarray, n_kept: int) -> tuple[float, pd.DataFrame]:
        extremes = np.zeros(self._shape[0], np.float32)
        real = np.zeros((len(groups), self._shape[1]), np.float32)
        sizes = np.zeros(len(groups), np.int64)
        for block in self._blocks(len(groups)):
            counts, sizes[block] = self._count(groups[block])
            z = self._z_scores(groups[block], counts) * (sizes[block, None] >= FEWEST_ROWS)
            extremes, real[block] = np.maximum(extremes, largest(z)), z[0]

        order = np.argsort(-np.abs(real).max(axis=1), kind="stable")
        kept = order[sizes[order] >= FEWEST_ROWS][:n_kept]
        place = np.abs(real[kept]).argmax(axis=1)
        counts = np.empty((self._shape[0], len(kept)))
        exposures = sizes[kept].astype(float)
        for block in self._blocks(len(kept)):
            if (of_rows := self._cases.exposures) is not None:
                exposures[block] = unpack(self._rows(groups[kept[block]]), self._n_rows) @ of_rows
            by_class = self._count(groups[kept[block]])[0]
            counts[:, block] = by_class[:, np.arange(by_class.shape[1]), place[block]]
        z = real[kept, place]
        table = rate_table(self._cases.rates(counts, exposures), sizes[kept])
        table.insert(0, "subgroup", pd.Series(map(self._name, groups[kept]), dtype=str))
        table.insert(1, "outcome", self._cases.figures[place])
        table = table.assign(z=z.astype(float), p_value=p_values(np.abs(z)[:, None], extremes[1:]))
        table["columns"] = pd.Series(map(self._columns, groups[kept]), dtype=str)
        return float(p_values(extremes[0], extremes[1:])), table

    def _z_scores(self, groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Of a group's count or, if more extreme, of the interaction of its two columns.

        A pair's count varies with what the posterior leaves open about each of its conditions,
        which would hide an interaction. The contrast between its four cells does not.
        """
        z, paired = z_scores(counts), self._column[groups[:, 0]] != self._column[groups[:, 1]]
        if paired.any():
            alone, shares, totals = self._margins
            a, b = np.searchsorted(self._singles, groups[paired].T)
            beyond_a = alone[:, a] - shares[a] * totals
            contrast = z_scores(counts[:, paired] - shares[a] * alone[:, b] - shares[b] * beyond_a)
            own = z[:, paired]
            contrast += _TIE_BREAK * own  # the four cells share a contrast; name the worst of them
            z[:, paired] = np.where(np.abs(contrast) > np.abs(own), contrast, own)
        return z

    @cached_property
    def _margins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The single conditions' counts and shares of the rows, and the counts in all rows."""
        counts, sizes = self._count(self._singles[:, None].repeat(2, 1))
        totals = self._sums(pack(np.ones((1, self._n_rows), bool)))
        shares = sizes[:, None] / self._n_rows
        return counts.astype(np.float32), shares.astype(np.float32), totals.astype(np.float32)

    def _blocks(self, n_groups: int) -> list[slice]:
        step = max(_COUNTS_AT_ONCE // max(self._summed.shape), 1)
        return [slice(start, start + step) for start in range(0, n_groups, step)]

    def _count(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The groups' sums (outcomes, group, figure) and their sizes."""
        return self._sums(rows := self._rows(groups)), count(rows)

    def _rows(self, groups: np.ndarray) -> np.ndarray:
        return self._cases.bits[groups[:, 0]] & self._cases.bits[groups[:, 1]]

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        if self._cases.are_probabilities:
            sums = overlaps(rows, self._summed)
        else:
            sums = unpack(rows, self._n_rows).astype(np.float32) @ self._summed
        return sums.reshape(-1, *self._shape).swapaxes(0, 1)

    def _columns(self, group: np.ndarray) -> str:
        return ", ".join(sorted({c.column.name for each in group for c in self._cases.pool[each]}))

    def _name(self, group: np.ndarray) -> str:
        pool = self._cases.pool
        return describe(dict.fromkeys(map(reworded, [*pool[group[0]], *pool[group[1]]])))


def _pairs(n: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All pairs of n things, or a random `most`: a choice by the labels would bias the p-value."""
    if n * (n - 1) // 2 <= most:
        return np.column_stack(np.triu_indices(n, 1))
    return rng.integers(n, size=(most, 2))
