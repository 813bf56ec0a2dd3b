"""The single conditions that one column offers.

Most are placed without the labels. One that is placed with them must explain the labels better
than the best of so many tries would by chance.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..data.columns import Column
from ..data.conditions import Condition, Missing, OneOf, Range
from ..data.labels import Labels
from ..data.thresholds import Scale, read_scale
from .capture import class_counts, log_fit

_FEWEST_IN_TAIL = 20
_FINE_GAPS = 256  # the places tried for a cut that follows the labels
_MOST_PAYING_SPLITS = 8
_FEW_LEVELS = 5  # up to here, every set of levels is offered
_MANY_LEVELS = 20  # past here, a level needs _FEWEST_IN_LEVEL rows to be named
_FEWEST_IN_LEVEL = 5


def is_identifier(column: Column, total_weight: float) -> bool:
    """Whether nearly every row has a level of its own."""
    return column.kind == "category" and len(column.levels) > max(_MANY_LEVELS, total_weight / 2)


def column_conditions(
    column: Column,
    values: np.ndarray,
    labels: Labels,
    least_counts: np.ndarray,
    n_bins: int,
    cuts: np.ndarray | None = None,
) -> list[Condition]:
    """The conditions on one encoded column, the plainest first; `cuts` replace learned ones."""
    missing = np.isnan(values)
    conditions: list[Condition] = []
    if missing.any():
        conditions = [Missing(column), Missing(column, negated=True)]
        values, labels = values[~missing], labels.take(~missing)
    if cuts is not None:
        return [*_both_sides(column, cuts), *conditions]
    if column.kind == "number" and np.all((values == 0) | (values == 1)):
        return [OneOf(column, (1.0,)), OneOf(column, (0.0,)), *conditions]
    if column.kind == "category":
        counts = class_counts(values.astype(np.intp), len(column.levels), labels)
        return [*_level_conditions(column, counts, least_counts), *conditions]
    scale, places = read_scale(column, values)
    counts = class_counts(places, len(scale.values), labels)
    return [*_both_sides(column, _cuts(scale, counts, n_bins)), *conditions]


def _both_sides(column: Column, cuts: np.ndarray) -> Iterator[Condition]:
    for cut in cuts.tolist():
        yield Range(column, high=cut)
        yield Range(column, low=cut)


def _cuts(scale: Scale, counts: np.ndarray, n_bins: int) -> np.ndarray:
    """Cuts at quantiles, in the tails, and where the labels change."""
    weights = counts @ np.ones(counts.shape[1])  # far quicker than a sum along a short axis
    if len(weights) <= n_bins + 2:
        return np.array([scale.cut(gap, gap, gap) for gap in range(len(weights) - 1)])
    # Capping the weight of a value keeps one that dominates from taking every quantile.
    capped = np.minimum(weights, weights.sum() / n_bins)
    n_bins = int(np.clip(capped.sum() // _FEWEST_IN_TAIL, min(n_bins, 4), n_bins))
    tail = 1 / (3 * n_bins)
    tails = [tail, 1 - tail] if tail * capped.sum() >= _FEWEST_IN_TAIL else []
    even = scale.quantile_cuts(capped, np.sort([*np.arange(1, n_bins) / n_bins, *tails]))
    return scale.distinct([*_paying_cuts(scale, counts, weights), *even])


def _paying_cuts(scale: Scale, counts: np.ndarray, weights: np.ndarray) -> Iterator[float]:
    starts = np.arange(len(counts))
    if len(starts) > 2 * _FINE_GAPS:
        running = np.cumsum(weights)
        even = np.searchsorted(running, np.linspace(0, running[-1], _FINE_GAPS + 1)[:-1])
        starts = np.union1d(
            even, np.linspace(0, len(counts), _FINE_GAPS, endpoint=False, dtype=int)
        )
    gaps = starts[1:] - 1
    cost = np.log(len(starts)) + counts.shape[1] / 2 * np.log(counts.sum()) / 2
    for split in _paying_splits(np.add.reduceat(counts, starts), cost):
        yield scale.cut(*gaps[list(split)])


def _paying_splits(counts: np.ndarray, cost: float) -> Iterator[tuple[int, int, int]]:
    """Split ordered groups (group, class) in two, again and again, while that gains `cost` nats.

    Gives each split's gap, and the first and last gap around it that are nearly as good.
    """
    pieces = {0: _split_gains(counts)}
    for _ in range(_MOST_PAYING_SPLITS):
        start = max(pieces, key=lambda start: pieces[start].max(initial=0))
        gains = pieces[start]
        if gains.max(initial=0) <= cost:
            return
        best = int(gains.argmax())
        worse = np.flatnonzero(gains < gains[best] - 0.5)
        first = worse[worse < best].max(initial=-1) + 1
        last = worse[worse > best].min(initial=len(gains)) - 1
        yield start + best, start + int(first), start + int(last)
        middle, stop = start + best + 1, start + len(gains) + 1
        pieces[start] = _split_gains(counts[start:middle])
        pieces[middle] = _split_gains(counts[middle:stop])


def _split_gains(counts: np.ndarray) -> np.ndarray:
    below, total = np.cumsum(counts, axis=0)[:-1].T, counts.sum(axis=0)[:, None]
    return log_fit(below) + log_fit(total - below) - log_fit(total)


def _level_conditions(
    column: Column, counts: np.ndarray, least_counts: np.ndarray
) -> Iterator[Condition]:
    named = counts.sum(axis=1) >= (_FEWEST_IN_LEVEL if len(counts) > _MANY_LEVELS else 1)
    frequent = np.flatnonzero(named & (counts >= least_counts).any(axis=1)).tolist()
    groups: list[tuple[int, ...]] = [(level,) for level in frequent]
    if 3 < len(frequent) <= _FEW_LEVELS:  # of three levels, a pair is the negation of the third
        groups += combinations(frequent, 2)
    if named.sum() > _FEW_LEVELS:
        groups += _paying_groups(np.flatnonzero(named), counts[named])
    for negated in (False, True):
        yield from (OneOf(column, tuple(map(float, group)), negated) for group in groups)


def _paying_groups(levels: np.ndarray, counts: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Sets of levels in which one class is more common than in all the other levels."""
    totals = counts.sum(axis=1)
    for members in counts.T[: 1 if counts.shape[1] == 2 else None]:
        order = np.argsort((members + members.sum() / totals.sum()) / (totals + 1), kind="stable")
        against_rest = np.column_stack([members, totals - members])[order]
        for gap, *_ in _paying_splits(against_rest, cost=len(levels) * np.log(2)):
            smaller = min(order[: gap + 1], order[gap + 1 :], key=len)
            yield tuple(np.sort(levels[smaller]).tolist())
