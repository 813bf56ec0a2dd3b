"""Predictions averaged over the posterior (the paper's BRL-post), and their intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..data.bitsets import pack, unpack
from ..rules.antecedents import Antecedents
from ..rules.rule_list import INTERVAL
from .draws import Posterior, as_posterior

MOST_DRAWS = 1_000
_CELLS_AT_ONCE = 1 << 21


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

    def blocks(self, matches: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """For rows with these `matches` (row, used), each draw's probabilities (draw, row, class).

        They come in blocks of rows, to bound the memory.
        """
        n_draws, n_cells, n_classes = self.theta.shape
        step = max(_CELLS_AT_ONCE // (n_draws * n_classes) // 64, 1) * 64
        for start in range(0, len(matches), step):
            block = matches[start : start + step]
            # The padding, -1, picks a last antecedent that no row gets past.
            misses = pack(np.vstack([~block.T, np.zeros(len(block), bool)]))
            positions = np.zeros((n_draws, len(block)), np.min_scalar_type(n_cells))
            for passed in np.bitwise_and.accumulate(misses[self.lists.T], axis=0):
                positions += unpack(passed, len(block)).view(np.uint8)
            cells = positions + np.arange(n_draws)[:, None] * n_cells
            yield slice(start, start + step), self.theta.reshape(-1, n_classes).take(cells, axis=0)

    def mean(self, matches: np.ndarray) -> np.ndarray:
        """The posterior mean probabilities (row, class)."""
        means = [draws.mean(axis=0) for _, draws in self.blocks(matches)]
        return np.concatenate([np.empty((0, self.theta.shape[2])), *means])

    def _interval(self, matches: np.ndarray) -> np.ndarray:
        intervals = [central_interval(draws) for _, draws in self.blocks(matches)]
        return np.concatenate([np.empty((0, self.theta.shape[2], 2)), *intervals])

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior mean probabilities (row, class) for a table."""
        return self._for_each_row(X, self.mean)

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of the probabilities (row, class, 2) for a table."""
        return self._for_each_row(X, self._interval)

    def _for_each_row(self, X: Any, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        packed, groups = distinct_rows(*self.antecedents.bits_and_length(X))
        parts = np.array_split(packed, len(packed) // 50_000 + 1)
        return np.concatenate([summarise(as_matches(p, len(self.used))) for p in parts])[groups]


def central_interval(draws: np.ndarray) -> np.ndarray:
    """The 95% interval of draws (draw, ...), as (..., 2)."""
    ordered = np.sort(np.moveaxis(draws, 0, -1), axis=-1)
    return ordered[..., np.round(np.multiply(INTERVAL, len(draws) - 1)).astype(np.intp)]


def distinct_rows(bits: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that these antecedents do not tell apart, in an order of their own.

    Returns each group's matches, packed eight to a byte, and the group of each row.
    """
    width = len(bits) // 8 + 1
    packed = np.zeros((bits.shape[1] * 64, width), np.uint8)
    for byte, start in enumerate(range(0, len(bits), 8)):
        flags = unpack(bits[start : start + 8], len(packed)).view(np.uint8)
        packed[:, byte] = sum(row << np.uint8(7 - bit) for bit, row in enumerate(flags))
    distinct, groups = np.unique(packed[:n_rows].view(f"V{width}").ravel(), return_inverse=True)
    return distinct.view(np.uint8).reshape(-1, width), groups


def as_matches(packed: np.ndarray, n_antecedents: int) -> np.ndarray:
    """Packed matches from `distinct_rows` as booleans (row, antecedent)."""
    return np.unpackbits(packed, axis=1, count=n_antecedents).view(bool)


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
