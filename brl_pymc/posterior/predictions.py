"""Predictions averaged over the posterior (the paper's BRL-post), and their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..data.bitsets import n_words, transpose
from ..rules.antecedents import Antecedents
from ..rules.capture import first_positions
from ..rules.grouped import GroupedRows, weight_digits
from ..rules.rule_list import INTERVAL
from .draws import Posterior, as_posterior

MOST_DRAWS = 1_000
_WORDS_AT_ONCE = 16
_FIGURES_IN_BLOCK = 1 << 21
_FIGURES_IN_CACHE = 1 << 16


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Evenly spaced draws, cut down to the antecedents that they use."""

    used: np.ndarray  # indices into the whole pool
    antecedents: Antecedents
    lists: np.ndarray  # (draw, slot): indices into `used`, padded with -1
    theta: np.ndarray  # (draw, slot + 1, class); the default rule follows the last rule at once

    @classmethod
    def of(cls, posterior: Posterior, also: Sequence[int] = ()) -> Self:
        """The ensemble of a posterior; `also` are antecedents to keep even if no draw has them."""
        n_chains, n_draws = posterior.lengths.shape
        total = n_chains * n_draws
        flat = np.linspace(0, total, min(total, MOST_DRAWS), endpoint=False).astype(np.intp)
        kept = np.divmod(flat, n_draws)
        lengths, theta = posterior.lengths[kept], posterior.theta[kept]
        theta[np.arange(len(flat)), lengths] = theta[:, -1]
        lists = posterior.lists[kept][:, : lengths.max()]
        used = np.union1d(lists[lists >= 0], also).astype(np.intp)
        lists = np.where(lists >= 0, np.searchsorted(used, lists), -1)
        theta = np.ascontiguousarray(theta[:, : lengths.max() + 1])
        return cls(used, posterior.antecedents.take(used), lists, theta)

    def positions(self, bits: np.ndarray, n_rows: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For the rows `bits` (used, word), in blocks, the deciding rule's position (draw, row)."""
        for start in range(0, n_rows, 64 * _WORDS_AT_ONCE):
            stop = min(start + 64 * _WORDS_AT_ONCE, n_rows)
            misses = _misses(bits[:, start // 64 : n_words(stop)])
            yield slice(start, stop), first_positions(misses.take(self.lists.T, 0), stop - start)

    def blocks(self, bits: np.ndarray, n_rows: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For the rows `bits` (used, word), in blocks, the probabilities (draw, row, class)."""
        step = max(_FIGURES_IN_BLOCK // self.theta[:, 0].size, 1)
        for rows, positions in self.positions(bits, n_rows):
            for start in range(0, positions.shape[1], step):
                drawn = _picked(self.theta, positions[:, start : start + step])
                yield slice(rows.start + start, rows.start + start + drawn.shape[1]), drawn

    def mean(self, patterns: np.ndarray, figures: np.ndarray) -> np.ndarray:
        """For rows from `distinct_rows`, their rules' mean `figures` (draw, rule, figure)."""
        sums = np.zeros((len(patterns), figures.shape[2]))
        for rows, positions in self.positions(transpose(patterns), len(patterns)):
            step = max(_FIGURES_IN_CACHE // sums[rows].size, 1)
            for start in range(0, len(figures), step):
                draws = slice(start, start + step)
                sums[rows] += _picked(figures[draws], positions[draws]).sum(axis=0)
        return sums / len(figures)

    def counts(
        self, patterns: np.ndarray, groups: np.ndarray, n_groups: int, weights: np.ndarray
    ) -> np.ndarray:
        """The weight of each group of these rows under each rule, as (draw, slot + 1, group)."""
        rows = GroupedRows(patterns, groups, n_groups, weight_digits(weights))
        misses = _misses(np.ascontiguousarray(rows.by_word.T))
        reaching = np.zeros((len(self.lists), self.lists.shape[1] + 2, n_groups), np.int64)
        reaching[:, 0] = rows.totals
        step = max(_FIGURES_IN_CACHE // len(rows.everyone), 1)
        for start in range(0, len(self.lists), step):
            lists = self.lists[start : start + step]
            left = np.tile(rows.everyone, (len(lists), 1))
            for slot, rules in enumerate(lists.T[(lists >= 0).any(axis=0)], 1):
                left &= misses.take(rules, axis=0)
                reaching[start : start + step, slot] = rows.count(left)
        return -np.diff(reaching, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior mean probabilities (row, class) for a table."""
        patterns, groups = distinct_rows(*self.antecedents.bits_and_length(X))
        return self.mean(patterns, self.theta)[groups]

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of the probabilities (row, class, 2) for a table."""
        patterns, groups = distinct_rows(*self.antecedents.bits_and_length(X))
        intervals = np.empty((len(patterns), self.theta.shape[2], 2))
        for rows, draws in self.blocks(transpose(patterns), len(patterns)):
            intervals[rows] = central_interval(draws)
        return intervals[groups]


def _misses(bits: np.ndarray) -> np.ndarray:
    """The rows that each antecedent misses; the padding, -1, picks one that no row gets past."""
    return np.vstack([~bits, np.zeros(bits.shape[1], np.uint64)])


def _picked(figures: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From `figures` (draw, rule, figure), those at `positions` (draw, row)."""
    n_draws, n_cells, width = figures.shape
    cells = positions + np.arange(0, n_draws * n_cells, n_cells)[:, None]
    return figures.reshape(-1, width).take(cells, axis=0)


def central_interval(draws: np.ndarray) -> np.ndarray:
    """The 95% interval of draws (draw, ...), as (..., 2)."""
    ordered = np.sort(np.moveaxis(draws, 0, -1), axis=-1)
    return ordered[..., np.round(np.multiply(INTERVAL, len(draws) - 1)).astype(np.intp)]


def distinct_rows(
    bits: np.ndarray, n_rows: int, sets: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that `sets` of `bits` do not tell apart, in an order of their own.

    Returns each group's pattern of matches as bits (group, word), and the group of each row.
    """
    patterns = transpose(bits, sets)[:n_rows]
    if not patterns.size:
        return patterns[:1], np.zeros(n_rows, np.intp)
    keys = patterns.view(f"V{8 * patterns.shape[1]}").ravel()
    distinct, groups = np.unique(keys, return_inverse=True)
    return distinct.view(np.uint64).reshape(-1, patterns.shape[1]), groups


def posterior_probabilities(source: Any, X: Any) -> np.ndarray:
    """Class probabilities averaged over the posterior, on up to 1,000 evenly spaced draws.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    X : DataFrame or array

    Returns
    -------
    ndarray of shape (rows, classes)
    """
    return Ensemble.of(as_posterior(source)).predict_proba(X)


def posterior_intervals(source: Any, X: Any) -> np.ndarray:
    """The 95% intervals around `posterior_probabilities`, as (rows, classes, 2)."""
    return Ensemble.of(as_posterior(source)).predict_interval(X)
