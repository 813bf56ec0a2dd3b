"""Finding the conjunctions that pay, where there are too many to offer them all.

A rule's worth depends on the rules around it. So several lists are grown by greedy search, and a
conjunction is kept if, somewhere in one of them, it raises the likelihood by about as much as the
prior would charge for it in a pool that held every conjunction. Each of its conditions must also
add something to what the others gain.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import batched, combinations, compress, islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from ..data.bitsets import as_members, intersections
from ..data.labels import Labels
from .counting import Strata
from .insertions import Insertions, Scores

type Itemset = tuple[int, ...]

LISTS = 12
LONGEST = 60
BEAM = 8
FIRST_BEAM = 200  # at the very first step, so that pairs show whose parts alone do not
KEPT_PER_STEP = 40
CHOICES = 24  # the best rules, among which a list's next one is drawn
SLACK = 3.0  # nats by which a conjunction may miss its charge and yet be kept
MARGIN = 1.0  # nats by which the first must exceed it
LEAST_ADDED, ADDED_SHARE = 2.0, 0.1  # by a condition: nats, and a share of what the others gain
CROWD = 1_000
LONG_RULE_CHARGE = 8.0  # nats for each condition past the third, which is hard to read
WORK = 4e7  # counts scored, after which no new list is begun
NOISE = 0.3


class _Find(NamedTuple):
    profit: float
    itemset: Itemset
    position: int


class Search:
    """Greedy lists over the conjunctions of the conditions `bits` (condition, word)."""

    def __init__(
        self, bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
    ) -> None:
        self._bits, self._strata = bits, Strata(labels)
        self._least_counts = self._strata.least_counts(min_support)
        self._insertions = Insertions(bits, labels, self._least_counts)
        sizes = np.arange(1, max_cardinality + 1)
        self._charges = sizes * np.log(len(bits)) - gammaln(sizes + 1)
        self._charges += LONG_RULE_CHARGE * (sizes - 3).clip(min=0)
        # The pool is a function of the data alone, whatever seed the sampler is given.
        self._rng = np.random.default_rng(0)
        self._work = 0.0
        self._has_signal = False
        self._ranks: dict[Itemset, int] = {}

    def run(self) -> list[Itemset]:
        """The conjunctions that paid, those that came nearest to being chosen first."""
        self._step([], beam=FIRST_BEAM)
        for attempt in range(LISTS):
            if self._work > WORK:
                break
            rules: list[Itemset] = []
            self._grow(rules, NOISE if attempt else 0.0)
            self._revise(rules)
            self._grow(rules, 0.0)
        return sorted(self._ranks, key=self._ranks.__getitem__)

    def crowd(self, found: list[Itemset]) -> list[Itemset]:
        """Frequent pairs and triples drawn blindly, to bring each kind that was found up to CROWD.

        The prior charges a rule the log of the number of its cardinality in the pool. Among a few
        picked for their fit that would be next to nothing, and chance patterns would look real.
        """
        sizes = Counter(map(len, found))
        drawn: list[Itemset] = []
        for size in sizes.keys() & {2, 3}:
            tries = np.sort(self._rng.integers(len(self._bits), size=(2 * CROWD, size)), axis=1)
            distinct = dict.fromkeys(map(tuple, tries[np.diff(tries).all(axis=1)].tolist()))
            frequent = (
                itemset for batch in batched(distinct, 100) for itemset in self._frequent(batch)
            )
            drawn += islice(frequent, max(CROWD - sizes[size], 0))
        return drawn

    def _frequent(self, itemsets: tuple[Itemset, ...]) -> Iterator[Itemset]:
        counts = self._strata.count(intersections(self._bits, as_members(itemsets)))
        return compress(itemsets, (counts >= self._least_counts).any(axis=1))

    def _grow(self, rules: list[Itemset], noise: float) -> None:
        """Insert rules while one pays; `noise` is the share of the best profit left to chance."""
        while len(rules) < LONGEST and self._work < 3 * WORK and (finds := self._step(rules)):
            luck = self._rng.gumbel(size=len(finds)) * noise * finds[0].profit
            chosen = finds[np.argmax([find.profit for find in finds] + luck)]
            rules.insert(chosen.position, chosen.itemset)

    def _revise(self, rules: list[Itemset]) -> None:
        """Take out each rule in turn, and put in the best one that pays."""
        for rule in list(rules):
            if self._work < 3 * WORK:
                rules.remove(rule)
                for best in self._step(rules, removed=rule)[:1]:
                    rules.insert(best.position, best.itemset)

    def _step(self, rules: list[Itemset], removed: Itemset = (), beam: int = BEAM) -> list[_Find]:
        """The rules that it pays to insert, best first; those that come near are noted too."""
        self._insertions.set_list(intersections(self._bits, as_members(rules)))
        finds = {find.itemset: find for find in self._beam_search(removed, beam)}
        for size in range(len(self._charges), 1, -1):
            self._shorten(finds, size)
        ranked = sorted(finds.values(), key=lambda find: -find.profit)
        longer = [find.itemset for find in ranked if len(find.itemset) > 1]
        for rank, itemset in enumerate(longer[:KEPT_PER_STEP]):
            self._ranks[itemset] = min(self._ranks.get(itemset, rank), rank)
        self._has_signal |= bool(ranked) and ranked[0].profit > MARGIN
        return [find for find in ranked[:CHOICES] if find.profit > 0]

    def _worth_a_condition(self, gain: Any) -> Any:
        """What a rule with this gain must rise to, for one more condition.

        On a strong rule, a condition is as sure to be included as the rule is. So it must add
        log(conditions) nats, about what the luckiest of so many useless ones would. Weak rules
        stay in doubt, and the posterior predicts better for having many of them.
        """
        most = max(np.log(len(self._bits)), LEAST_ADDED)
        return gain + np.clip(ADDED_SHARE * gain, LEAST_ADDED, most)

    def _shorten(self, finds: dict[Itemset, _Find], size: int) -> None:
        """Take the weakest condition out of each find of this size, if it adds too little."""
        itemsets = [itemset for itemset in finds if len(itemset) == size]
        if not itemsets:
            return
        parts = [part for itemset in itemsets for part in combinations(itemset, size - 1)]
        gains, positions = self._insertions.gains(np.array(parts))
        best_parts = gains.reshape(-1, size).argmax(axis=1) + np.arange(0, len(parts), size)
        part_charge, charge = self._charges[size - 2 : size].tolist()
        for itemset, at in zip(itemsets, best_parts.tolist(), strict=True):
            gain = gains.item(at)
            if finds[itemset].profit + charge < self._worth_a_condition(gain):
                del finds[itemset]
                finds[parts[at]] = _Find(gain - part_charge, parts[at], positions.item(at))

    def _beam_search(self, removed: Itemset, beam: int) -> Iterator[_Find]:
        """The rules that nearly pay, by cardinality; variants of `removed` are tried too."""
        # Until one rule has paid in full, the table may hold nothing but noise.
        slack = SLACK if self._has_signal else -MARGIN
        gain_of_parent: dict[Itemset, float] = {(): -np.inf}
        for size, charge in enumerate(self._charges.tolist(), 1):
            parents = list(gain_of_parent)
            gain, position, surprise = self._score(parents)
            least = charge - slack
            if size == 1:
                alone = gain[0]
            else:
                parts = np.maximum.outer(list(gain_of_parent.values()), alone)
                least = np.maximum(self._worth_a_condition(parts), least)
            for itemset, at in _best(gain, parents, KEPT_PER_STEP, least):
                yield _Find(gain.item(at) - charge, itemset, position.item(at))
            if size == len(self._charges):
                return
            gain_of_parent = {
                part: alone.item(part[0]) if size == 1 else -np.inf
                for part in combinations(removed, size)
            }
            leaders = _best(gain, parents, BEAM // 2)
            leaders += _best(surprise, parents, beam if size == 1 else BEAM)
            gain_of_parent |= {itemset: gain.item(at) for itemset, at in leaders}
            if not gain_of_parent:
                return

    def _score(self, parents: list[Itemset]) -> Scores:
        counts = len(parents) * self._insertions.counts.size * len(self._bits)
        self._work += counts * (1 + self._strata.totals.sum() / 200_000)
        return self._insertions.score(np.array(parents, np.intp))


def _best(
    scores: np.ndarray, parents: list[Itemset], most: int, floor: np.ndarray | float = -np.inf
) -> list[tuple[Itemset, int]]:
    """The itemsets with the highest `scores` (parent, condition) above `floor`, with flat indices.

    Equal scores mostly come from the same rows, and count once.
    """
    indices = (scores > floor).ravel().nonzero()[0][::-1]
    rounded = np.rint(scores.take(indices) * 1e6)
    if len(indices) > 4 * most:
        high = rounded >= np.partition(rounded, -4 * most)[-4 * most]
        indices, rounded = indices[high], rounded[high]
    first_with_score = dict(zip(rounded.tolist(), indices.tolist(), strict=True))
    best = []
    for score in sorted(first_with_score, reverse=True)[:most]:
        row, added = divmod(index := first_with_score[score], scores.shape[1])
        if added not in parents[row]:
            best.append((tuple(sorted((*parents[row], added))), index))
    return best
