"""Scores of a node's possible parent sets."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .counts import Sample
from .kernels import family_gains
from .network import PRIOR_ROWS
from .plan import MAX_STEP_CELLS, cells

type Family = int  # a set of parents, as bits


def members(family: Family) -> tuple[int, ...]:
    """The nodes in a set."""
    return tuple(node for node in range(family.bit_length()) if family >> node & 1)


def gains(sample: Sample, child: int, base: Iterable[int], extras: Sequence[int]) -> list[float]:
    """The log Bayes factor, against no parents, of `base` with each of `extras` in turn."""
    sizes, fixed, each = (np.array(a, np.int64) for a in (sample.sizes, sorted(base), extras))
    states, weights, known = sample.states, sample.weights, sample.known[child]
    return family_gains(states, sizes, weights, child, known, fixed, each, PRIOR_ROWS).tolist()


class Families:
    """The parent sets tried so far for one node, with their log posterior scores.

    Parameters
    ----------
    sample : Sample
    child : int
    forced : Family
        Parents that are in every set.
    arc_cost : float
        The log prior odds against each arc.
    """

    def __init__(self, sample: Sample, child: int, forced: Family, arc_cost: float) -> None:
        self.sample, self.child, self.forced, self.arc_cost = sample, child, forced, arc_cost
        self.scores: dict[Family, float] = {forced: 0.0}
        if forced:
            last, *rest = members(forced)
            self.scores[forced] = (
                gains(sample, child, rest, [last])[0] - arc_cost * forced.bit_count()
            )

    def climb(self, start: Family, allowed: Sequence[int]) -> Iterator[list[int]]:
        """Add the best parent while that helps; at each step, the parents from best to worst."""
        while larger := self._extend(start, allowed, self.sample, range(len(self.sample.sizes))):
            larger.sort(key=self.scores.__getitem__, reverse=True)
            yield [(family ^ start).bit_length() - 1 for family in larger]
            # The first step is always taken, since two parents may matter only together.
            if start != self.forced and self.scores[larger[0]] <= self.scores.get(start, -np.inf):
                return
            start = larger[0]

    def improve(self, current: Family, allowed: Sequence[int]) -> None:
        """Score the sets met in climbing from a set, and from it less each parent."""
        for start in [current, *(current ^ 1 << p for p in members(current & ~self.forced))]:
            list(self.climb(start, allowed))

    def explore(self, candidates: list[int], beam: Sequence[int]) -> None:
        """Score sets of the candidates by size, extending so many of the best of each size."""
        nodes = sorted({self.child, *members(self.forced), *candidates})
        sample = self.sample.select(nodes).merged()
        level = [self.forced]
        for width in beam:
            level.sort(key=self.scores.__getitem__, reverse=True)
            larger = (self._extend(family, candidates, sample, nodes) for family in level[:width])
            level = list(dict.fromkeys(family for found in larger for family in found))

    def useful(self) -> list[tuple[int, float]]:
        """The sets that beat all their subsets, with their scores, best first."""
        families, scores = np.array(list(self.scores)), np.array(list(self.scores.values()))
        left, kept = families[np.argsort(-scores, kind="stable")], []
        while len(left):
            best = int(left[0])
            kept.append((best, self.scores[best]))
            left = left[left & best != best]
        return kept

    def _extend(
        self, base: Family, extras: Iterable[int], sample: Sample, nodes: Sequence[int]
    ) -> list[Family]:
        """Score `base` with each extra parent that fits, on a sample of the given nodes."""
        sizes, parents = self.sample.sizes, members(base)
        room = MAX_STEP_CELLS * sizes[0] // cells([self.child, *parents], sizes)
        larger = {
            extra: base | 1 << extra
            for extra in extras
            if extra != self.child and extra not in parents and sizes[extra] <= room
        }
        if new := [extra for extra, family in larger.items() if family not in self.scores]:
            at = nodes.index
            found = gains(sample, at(self.child), map(at, parents), list(map(at, new)))
            for extra, gain in zip(new, found, strict=True):
                self.scores[larger[extra]] = gain - self.arc_cost * (len(parents) + 1)
        return list(larger.values())
