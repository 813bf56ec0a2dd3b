"""What one more rule would do to the likelihood of a list, for many rules at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from .counting import Strata

_LONGEST_TABLE = 1 << 22


class Scores(NamedTuple):
    """Each is (parent, condition), for the rule that joins the two."""

    gain: np.ndarray  # in log likelihood, at the best position
    position: np.ndarray
    surprise: np.ndarray  # a chi-squared: how far its rows' labels are from the list's predictions


class Evidence:
    """The Dirichlet-multinomial log likelihood of counts (class, ...), with alpha 1."""

    def __init__(self, totals: np.ndarray) -> None:
        size = totals.sum() + len(totals)
        self._table = gammaln(np.arange(size) + 1) if size < _LONGEST_TABLE else None

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        others = len(counts) - 1
        total = self._log_factorial(counts.sum(axis=0) + others)
        return self._log_factorial(counts).sum(axis=0) - total + gammaln(others + 1)

    def _log_factorial(self, counts: np.ndarray) -> np.ndarray:
        return gammaln(counts + 1) if self._table is None else self._table.take(counts)


class Insertions:
    """One list, given as the rows that each rule matches. A rule's cell is the rows it decides."""

    def __init__(self, rules: Sequence[np.ndarray], strata: Strata, evidence: Evidence) -> None:
        left = np.bitwise_and.accumulate([strata.everyone, *(~rule for rule in rules)])
        self.cells = np.concatenate([left[:-1] ^ left[1:], left[-1:]])
        self.counts = strata.count(self.cells).T
        self._strata, self._evidence = strata, evidence

    def score(self, parents: np.ndarray, by_word: np.ndarray, least_counts: np.ndarray) -> Scores:
        """Score each parent joined to each condition; an infrequent rule gets minus infinity."""
        each = max(self.counts.size * by_word.shape[1], self.cells.size * len(self.counts))
        batches = np.array_split(parents, min(len(parents) * each // 100_000 + 1, len(parents)))
        parts = [self._score(batch, by_word, least_counts) for batch in batches]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def _score(self, parents: np.ndarray, by_word: np.ndarray, least_counts: np.ndarray) -> Scores:
        # (class, position, parent, condition)
        taken = self._strata.overlaps(self.cells[:, None] & parents, by_word)
        surprise = self._surprise(taken)
        whole = self.counts[..., None, None]
        losses = self._evidence(whole - taken) - self._evidence(whole)
        # A rule takes its rows from every later cell.
        for position in reversed(range(len(self.cells) - 1)):
            taken[:, position] += taken[:, position + 1]
            losses[position] += losses[position + 1]
        gains = losses + self._evidence(taken)
        rare = (taken[:, 0] < least_counts[:, None, None]).all(axis=0)
        gain, surprise = (np.where(rare, -np.inf, score) for score in (gains.max(axis=0), surprise))
        return Scores(gain, gains.argmax(axis=0), surprise)

    def _surprise(self, shared: np.ndarray) -> np.ndarray:
        shares = (self.counts + 0.5) / (self.counts + 0.5).sum(axis=0)
        sizes = shared.sum(axis=0).reshape(len(self.cells), -1).astype(float)
        residuals = shared.sum(axis=1).reshape(len(shared), -1) - shares @ sizes
        variances = shares * (1 - shares) @ sizes + 1
        return (residuals**2 / variances).sum(axis=0).reshape(shared.shape[2:])
