"""Scores of a node's possible parent sets."""

from collections.abc import Iterable, Sequence

import numpy as np

from .counts import Sample
from .kernels import family_gains
from .network import PRIOR_ROWS
from .plan import MAX_STEP_CELLS, cells

type Family = frozenset[int]


def gains(sample: Sample, child: int, base: Iterable[int], extras: Sequence[int]) -> list[float]:
    """The log Bayes factor, against no parents, of `base` with each of `extras` in turn."""
    sizes, fixed, each = (np.array(a, np.int64) for a in (sample.sizes, sorted(base), extras))
    scores = family_gains(sample.states, sizes, sample.weights, child, fixed, each, PRIOR_ROWS)
    return scores.tolist()


class Families:
    """The parent sets tried so far for one node, with their log posterior scores.

    Parameters
    ----------
    sample : Sample
    child : int
    forced : frozenset of int
        Parents that are in every set.
    arc_cost : float
        The log prior odds against each arc.
    """

    def __init__(self, sample: Sample, child: int, forced: Family, arc_cost: float) -> None:
        self.sample, self.child, self.forced, self.arc_cost = sample, child, forced, arc_cost
        self.scores: dict[Family, float] = {forced: 0.0}
        if forced:
            last, *rest = forced
            self.scores[forced] = gains(sample, child, rest, [last])[0] - arc_cost * len(forced)

    def climb(self, start: Family, allowed: Iterable[int]) -> list[list[int]]:
        """Add the best parent while that helps; at each step, the parents from best to worst."""
        allowed, rankings = list(allowed), []
        while larger := self._extend(start, allowed, self.sample, range(len(self.sample.sizes))):
            larger.sort(key=self.scores.__getitem__, reverse=True)
            rankings.append([min(family - start) for family in larger])
            if start != self.forced and self.scores[larger[0]] <= self.scores.get(start, -np.inf):
                break
            start = larger[0]
        return rankings

    def explore(self, candidates: list[int], beam: Sequence[int]) -> None:
        """Score sets of the candidates by size, extending so many of the best of each size."""
        nodes = sorted({self.child, *self.forced, *candidates})
        sample = self.sample.select(nodes).merged()
        level = [self.forced]
        for width in beam:
            level.sort(key=self.scores.__getitem__, reverse=True)
            larger = (self._extend(family, candidates, sample, nodes) for family in level[:width])
            level = list(dict.fromkeys(family for found in larger for family in found))

    def useful(self) -> list[tuple[int, float]]:
        """The sets that beat all their subsets, as bits with their scores, best first."""
        kept: list[tuple[int, float]] = []
        for family in sorted(self.scores, key=self.scores.__getitem__, reverse=True):
            mask = sum(1 << parent for parent in family)
            if all(better & ~mask for better, _ in kept):
                kept.append((mask, self.scores[family]))
            if family == self.forced:
                break
        return kept

    def _extend(
        self, base: Family, extras: Iterable[int], sample: Sample, nodes: Sequence[int]
    ) -> list[Family]:
        """Score `base` with each extra parent that fits, on a sample of the given nodes."""
        sizes = self.sample.sizes
        room = MAX_STEP_CELLS * sizes[0] // cells([self.child, *base], sizes)
        larger = {
            extra: base | {extra}
            for extra in extras
            if extra != self.child and extra not in base and sizes[extra] <= room
        }
        if new := [extra for extra, family in larger.items() if family not in self.scores]:
            at = nodes.index
            found = gains(sample, at(self.child), map(at, base), list(map(at, new)))
            for extra, gain in zip(new, found, strict=True):
                self.scores[larger[extra]] = gain - self.arc_cost * (len(base) + 1)
        return list(larger.values())
