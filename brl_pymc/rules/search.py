"""Finding the conjunctions that pay, where there are too many to offer them all.

A rule's worth depends on the rules around it. So several lists are grown by noisy greedy search,
and a conjunction is kept if, somewhere in one of them, it raises the likelihood by about as much
as the prior would charge for it in a pool that held every conjunction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from .counting import Strata, transposed

type Itemset = tuple[int, ...]

BEAM = 8
SLACK = 4.0
KEPT_PER_STEP = 12
LISTS = 6
WORK = 4e7
LONGEST = 60


class Insertions:
    """What inserting a set of rows as a rule, at any position of one list, does to its fit."""

    def __init__(self, strata: Strata, rules: Sequence[np.ndarray], log_factorial: np.ndarray):
        left = np.bitwise_and.accumulate([strata.everyone, *(~rule for rule in rules)])
        self.cells = np.concatenate([left[:-1] ^ left[1:], left[-1:]])
        self.counts = strata.count(self.cells).T
        self._strata, self._table = strata, log_factorial
        self.evidence = self._evidence(self.counts)

    def _evidence(self, counts: np.ndarray) -> np.ndarray:
        """The Dirichlet-multinomial log likelihood of counts (class, ...), with alpha 1."""
        others = len(counts) - 1
        total = self._log_factorial(counts.sum(axis=0) + others)
        return self._log_factorial(counts).sum(axis=0) - total + gammaln(others + 1)

    def _log_factorial(self, counts: np.ndarray) -> np.ndarray:
        return self._table.take(counts) if len(self._table) else gammaln(counts + 1)

    def score(self, parents: np.ndarray, by_word: np.ndarray) -> tuple[np.ndarray, ...]:
        """Score the rows that each parent shares with each condition; all are (parent, condition).

        Returns the gain in log likelihood at the best position, that position, how far the rows'
        labels are from what the list predicts (a chi-squared), and their counts (class, ...).
        """
        shared = self._strata.overlaps(self.cells[:, None] & parents, by_word)
        losses = self._evidence(self.counts[..., None, None] - shared)
        losses -= self.evidence[:, None, None]
        shares = (self.counts + 0.5) / (self.counts + 0.5).sum(axis=0)
        sizes = shared.sum(axis=0).reshape(len(self.cells), -1).astype(float)
        for position in reversed(range(len(self.cells) - 1)):
            shared[:, position] += shared[:, position + 1]
            losses[position] += losses[position + 1]
        gains = losses + self._evidence(shared)
        counts = shared[:, 0]
        residuals = counts.reshape(len(counts), -1) - shares @ sizes
        surprise = (residuals**2 / (shares * (1 - shares) @ sizes + 1)).sum(axis=0)
        return gains.max(axis=0), gains.argmax(axis=0), surprise.reshape(gains.shape[1:]), counts


def log_factorials(strata: Strata) -> np.ndarray:
    """A table for every count that can occur; empty if it would be too long."""
    size = strata.totals.sum() + len(strata.totals)
    return gammaln(np.arange(size if size < 1 << 22 else 0) + 1)


@dataclass(frozen=True)
class _Find:
    profit: float
    itemset: Itemset
    position: int


class Search:
    """Noisy greedy lists over the conjunctions of the conditions `bits` (condition, word)."""

    def __init__(
        self, bits: np.ndarray, strata: Strata, min_support: float, max_cardinality: int
    ) -> None:
        self._bits, self._by_word, self._strata = bits, transposed(bits), strata
        self._least = strata.least_counts(min_support)[:, None, None]
        self._table = log_factorials(strata)
        sizes = np.arange(1, max_cardinality + 1)
        self._charges = sizes * np.log(len(bits)) - gammaln(sizes + 1)
        # The pool is a function of the data alone, whatever seed the sampler is given.
        self._rng = np.random.default_rng(0)
        self._work = 0.0
        self.profits: dict[Itemset, float] = {}

    def run(self) -> list[Itemset]:
        """The conjunctions that paid, the most nearly best in their place first."""
        for attempt in range(LISTS):
            if self._work < WORK:
                self._revise(self.grow([], noise=0.3 if attempt else 0.0, wide=not attempt))
        return sorted(self.profits, key=lambda itemset: -self.profits[itemset])

    def grow(self, rules: list[Itemset], noise: float = 0.0, wide: bool = False) -> list[Itemset]:
        """Insert rules while one pays; `noise` is the share of the best profit left to chance."""
        while len(rules) < LONGEST and self._work < 3 * WORK:
            finds = self._step(rules, (), wide and not rules)
            finds = [find for find in finds if find.profit > 0]
            if not finds:
                break
            luck = self._rng.gumbel(size=len(finds)) * noise * finds[0].profit
            chosen = finds[np.argmax([find.profit for find in finds] + luck)]
            rules.insert(chosen.position, chosen.itemset)
        return rules

    def _revise(self, rules: list[Itemset]) -> None:
        """Put in each rule's place the best one that pays, then grow again."""
        for rule in list(rules):
            if self._work > 3 * WORK:
                return
            rules.remove(rule)
            finds = self._step(rules, rule, False)
            if finds and finds[0].profit > 0:
                rules.insert(finds[0].position, finds[0].itemset)
        self.grow(rules)

    def _rows(self, itemset: Itemset) -> np.ndarray:
        return np.bitwise_and.reduce(self._bits[list(itemset)]) & self._strata.everyone

    def insertions(self, rules: list[Itemset]) -> Insertions:
        return Insertions(self._strata, [self._rows(rule) for rule in rules], self._table)

    def _step(self, rules: list[Itemset], removed: Itemset, wide: bool) -> list[_Find]:
        """The best rules to insert, by a beam search that also tries the variants of `removed`."""
        insertions = self.insertions(rules)
        finds: dict[Itemset, _Find] = {}
        parents: list[Itemset] = [()]
        best_shorter = np.array([-np.inf])
        for size, charge in enumerate(self._charges, 1):
            gains, positions, surprise = self._score(insertions, parents)
            order = _top(gains, KEPT_PER_STEP * 2)
            for parent, added in zip(*order, strict=True):
                itemset = tuple(sorted({*parents[parent], int(added)}))
                profit = gains[parent, added] - charge
                if (
                    len(itemset) == size
                    and profit > -SLACK
                    and gains[parent, added] > best_shorter[parent] + 1
                ):
                    finds[itemset] = _Find(profit, itemset, int(positions[parent, added]))
            beam = 200 if wide and size == 1 else BEAM
            chosen = {
                tuple(sorted({*parents[parent], int(added)})): gains[parent, added]
                for scores, width in ((gains, BEAM // 2), (surprise, beam))
                for parent, added in zip(*_top(scores, width), strict=True)
            }
            from itertools import combinations

            for part in combinations(removed, size):
                chosen.setdefault(part, -np.inf)
            parents = [itemset for itemset in chosen if len(itemset) == size]
            best_shorter = np.array([chosen[itemset] for itemset in parents])
            if not parents:
                break
        ranked = sorted(finds.values(), key=lambda find: -find.profit)
        for rank, find in enumerate([f for f in ranked if len(f.itemset) > 1][:KEPT_PER_STEP]):
            self.profits[find.itemset] = max(self.profits.get(find.itemset, -np.inf), -rank)
        return ranked

    def _score(self, insertions: Insertions, parents: list[Itemset]) -> list[np.ndarray]:
        """Gains, positions and surprises; an infrequent conjunction scores minus infinity."""
        each = insertions.counts.size * len(self._bits)
        self._work += len(parents) * each * (1 + self._strata.totals.sum() / 10_000)
        step = max((1 << 17) // max(each, insertions.cells.size), 1)
        rows = np.array([self._rows(parent) for parent in parents])
        parts = []
        for start in range(0, len(rows), step):
            gains, positions, surprise, counts = insertions.score(
                rows[start : start + step], self._by_word
            )
            rare = (counts < self._least).all(axis=0)
            gains[rare] = surprise[rare] = -np.inf
            parts.append((gains, positions, surprise))
        return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _top(scores: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """Where the highest finite scores are. Equal ones are mostly the same rows, and count once."""
    flat = scores.ravel().round(6)
    wanted = min(4 * most, len(flat))
    high = np.flatnonzero((flat >= np.partition(flat, -wanted)[-wanted]) & np.isfinite(flat))
    first = np.unique(-flat[high], return_index=True)[1][:most]
    return np.unravel_index(high[first], scores.shape)
