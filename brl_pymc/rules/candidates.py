"""The single conditions that one column offers, and how plain each is. The labels play no part."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from ..data.columns import Column
from ..data.conditions import Condition, Missing, OneOf, Range
from ..data.identifiers import fewest_rows_to_name, head_counts
from ..data.tally import tally
from ..data.thresholds import Scale

_FEWEST_IN_TAIL = 20
_FINER = 3  # times as many cuts as the next coarser grid has
_MISSING_SHARE = 0.1  # of a column's prior, for `is missing`, and as much for its opposite
# A condition that leaves out less than this share of the rows hardly changes a rule, and could
# join any at no cost. Its prior shrinks with what it leaves out.
_TELLING = 0.1

type Weighted = Iterator[tuple[Condition, float]]


def column_conditions(
    column: Column,
    values: np.ndarray,
    weights: np.ndarray,
    splits: int,
    cuts: np.ndarray | None = None,
    *,
    even: bool = False,
) -> dict[Condition, float]:
    """The distinct conditions on one encoded column, each beside its opposite, with prior weights.

    `splits` is about how many ways to split the column are offered. With `even`, numbers are cut
    into that many equal parts. `cuts` replace any others.
    """
    missing = np.isnan(values)
    present, counts = tally(values, weights)
    scale = Scale.of(column, present)
    if cuts is not None:
        offered = _both_sides(column, dict.fromkeys(cuts.tolist(), 1 / max(len(cuts), 1)))
    elif column.kind == "category":
        heads = head_counts(weights)
        named = tally(values, heads)[1] >= fewest_rows_to_name(heads.sum())
        offered = _level_sets(column, scale.values[named].tolist(), splits)
    elif column.kind == "number" and np.isin(scale.values, (0, 1)).all():
        offered = iter([(OneOf(column, (1.0,)), 0.5), (OneOf(column, (0.0,)), 0.5)])
    else:
        offered = _both_sides(column, (_even_cuts if even else _nested_cuts)(scale, counts, splits))
    gaps = [(Missing(column, negated), _MISSING_SHARE) for negated in (False, True)]
    distinct, counts = np.append(scale.values, np.nan), np.append(counts, weights[missing].sum())
    return _distinct([*offered, *gaps], distinct[counts > 0], counts[counts > 0])


def _distinct(
    offered: list[tuple[Condition, float]], values: np.ndarray, counts: np.ndarray
) -> dict[Condition, float]:
    """One condition for each set of rows but none and all, with the weight of all its wordings."""
    first: dict[bytes, Condition] = {}
    found: dict[Condition, float] = {}
    for condition, weight in offered:
        holds = condition.holds(values)
        if holds.any() and not holds.all():
            condition = first.setdefault(np.packbits(holds).tobytes(), condition)
            left_out = counts.sum(where=~holds) / counts.sum()
            found[condition] = found.get(condition, 0) + weight * min(left_out / _TELLING, 1)
    return found


def _both_sides(column: Column, cuts: dict[float, float]) -> Weighted:
    for cut, weight in sorted(cuts.items()):
        yield Range(column, high=cut), weight / 2
        yield Range(column, low=cut), weight / 2


def _even_cuts(scale: Scale, counts: np.ndarray, n_bins: int) -> dict[float, float]:
    """Cuts at quantiles and in the tails."""
    if len(counts) <= n_bins + 2:
        cuts = [scale.cut(gap, gap, gap) for gap in range(len(counts) - 1)]
    else:
        capped = _capped(counts, n_bins)
        n_bins = int(np.clip(capped.sum() // _FEWEST_IN_TAIL, min(n_bins, 4), n_bins))
        tail = 1 / (3 * n_bins)
        tails = [tail, 1 - tail] if tail * capped.sum() >= _FEWEST_IN_TAIL else []
        levels = np.sort([*np.arange(1, n_bins) / n_bins, *tails])
        cuts = scale.quantile_cuts(capped, levels).tolist()
    return {cut: 1 / len(cuts) for cut in cuts}


def _nested_cuts(scale: Scale, counts: np.ndarray, finest: int) -> dict[float, float]:
    """The roundest cut in each of some equal parts of the rows, on grids from coarse to fine.

    Each grid has the same prior weight. A round number is on many grids, so it gets the most.
    """
    cuts: dict[int, float] = {}  # by the gap between values that they fall in
    weights: dict[float, float] = {}
    grids = [finest // _FINER**power for power in range(5)]
    grids = [parts for parts in reversed(grids) if parts >= _FINER] or [finest]
    for parts in grids if len(counts) > 1 else ():
        capped = _capped(counts, parts)
        part_of_gap = (np.cumsum(capped)[:-1] * (parts / capped.sum())).astype(int)
        if len(counts) <= parts + 1:
            part_of_gap = np.arange(len(counts) - 1)
        firsts = np.flatnonzero(np.diff(part_of_gap, prepend=-1))
        lasts = np.append(firsts[1:], len(part_of_gap)) - 1
        found = [
            scale.cut((a + b) // 2, a, b) for a, b in np.column_stack([firsts, lasts]).tolist()
        ]
        for cut, gap in zip(found, np.searchsorted(scale.values, found, "right"), strict=True):
            cut = cuts.setdefault(gap, cut)
            weights[cut] = weights.get(cut, 0) + 1 / len(found) / len(grids)
    return weights


def _capped(counts: np.ndarray, parts: int) -> np.ndarray:
    """Capping the weight of a value keeps one that dominates from taking every part."""
    return np.minimum(counts, counts.sum() / parts)


def _level_sets(column: Column, levels: list[float], splits: int) -> Weighted:
    """Each level, and all sets of each size that `splits` allows. Larger sets weigh less."""
    sizes, offered = [1], len(levels)
    while 2 * (size := sizes[-1] + 1) <= len(levels):
        if (offered := offered + comb(len(levels), size)) > 1.5 * splits:
            break
        sizes.append(size)
    for size in sizes:
        sets = list(combinations(levels, size))
        # Of two wordings for the same rows the first is kept, so the positive ones come first.
        for negated in (False, True):
            for chosen in sets:
                yield OneOf(column, chosen, negated), 0.5 ** (size + 1) / len(sets)
