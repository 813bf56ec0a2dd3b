"""Scores of a node's possible parent sets."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod

import numpy as np

from .counts import Packing, Sample
from .kernels import extension_gains, family_gains
from .network import PRIOR_ROWS
from .orders import without_supersets
from .plan import MAX_STEP_CELLS

type Family = int  # a set of parents, as bits

_PACK_CODES = 128
# With about one row for each combination of parents, a table memorises the rows, and BDeu can
# prefer that to having no parents.
_ROWS_PER_LINE = 2


def members(family: Family) -> tuple[int, ...]:
    """The nodes in a set."""
    return tuple(node for node in range(family.bit_length()) if family >> node & 1)


def gains(sample: Sample, child: int, base: Iterable[int], extras: Sequence[int]) -> list[float]:
    """The log Bayes factor, against no parents, of `base` with each of `extras` in turn."""
    fixed, each = np.array(sorted(base), np.int64), np.array(extras, np.int64)
    n_cells = prod(sample.sizes[node] for node in (child, *fixed))
    return family_gains(*_counted(sample, child, n_cells), fixed, each, PRIOR_ROWS).tolist()


def _counted(
    sample: Sample, child: int, n_cells: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Packing, int, float]:
    """The kernels' first arguments. Packs save passes over the rows, but have larger tables."""
    packing = sample.packed(_PACK_CODES if n_cells * _PACK_CODES < len(sample.weights) else 1)
    sizes, known = np.array(sample.sizes), sample.known[child]
    return sample.states, sizes, sample.weights, packing, child, known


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
        nodes = np.arange(len(self.sample.sizes))
        is_allowed = np.zeros(len(nodes), bool)
        is_allowed[allowed] = True
        while larger := self._extend([start], is_allowed, self.sample, nodes):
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
        nodes = np.array(sorted({self.child, *members(self.forced), *candidates}))
        sample = self.sample.select(nodes.tolist()).merged()
        level, is_allowed = [self.forced], np.ones(len(nodes), bool)
        for width in beam:
            if level:
                level = self._extend(level[:width], is_allowed, sample, nodes)

    def useful(self) -> tuple[np.ndarray, np.ndarray]:
        """The sets that beat all their subsets, and their scores, best first."""
        families = np.fromiter(self.scores, np.int64, len(self.scores))
        scores = np.fromiter(self.scores.values(), float, len(self.scores))
        ranked = np.argsort(-scores, kind="stable")
        kept = ranked[without_supersets(families[ranked])]
        return families[kept], scores[kept]

    def _extend(
        self, bases: list[Family], is_allowed: np.ndarray, sample: Sample, nodes: np.ndarray
    ) -> list[Family]:
        """Bases of one size with each allowed parent that fits, best first.

        They are scored on a sample of the given `nodes`.
        """
        sizes, child = np.array(sample.sizes), int(nodes.searchsorted(self.child))
        column, bits = np.array(bases)[:, None], 1 << nodes
        within = column & bits != 0
        n_cells = sizes[child] * np.where(within, sizes, 1).prod(axis=1, keepdims=True)
        fits = is_allowed & ~within & (sizes * n_cells <= MAX_STEP_CELLS * self.sample.sizes[0])
        fits &= _ROWS_PER_LINE * sizes * n_cells <= self.sample.total * sizes[child]
        fits[:, child] = False
        larger = dict(
            zip((column | bits)[fits].tolist(), np.flatnonzero(fits).tolist(), strict=True)
        )
        if new := [family for family in larger if family not in self.scores]:
            places = [larger[family] for family in new]
            wanted = np.zeros(fits.shape, bool)
            wanted.flat[places] = True
            counted = _counted(sample, child, n_cells.max())
            found = extension_gains(*counted, within, wanted, PRIOR_ROWS).take(places)
            cost = self.arc_cost * (bases[0].bit_count() + 1)
            self.scores.update(zip(new, (found - cost).tolist(), strict=True))
        return sorted(larger, key=self.scores.__getitem__, reverse=True)
