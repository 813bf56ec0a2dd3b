"""A first look at numbers and counts: which values are wild, and what the noise is like."""

from itertools import product
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..data.responses import Response
from ..data.sampling import systematic_rows
from ..data.table import Table
from .ranks import learn_knots, scores_of

_FEWEST_ROWS = 20  # for any value to be called wild
_FEW, _FEW_SHARE = 3, 0.005  # more than both are a part of the distribution
_APART = 3.0  # times as far from the median as any other value
_PURE = 0.75  # of a leaf's rows
_LEAST_ROOT = 3.0  # of a count that is wild
_MOST_ROWS, _LEAVES, _LEAF = 20_000, 16, 30  # of a tree
_PLAIN = 2.0  # nats by which the exact model of counts may fit worse
_KURTOSIS, _FARTHEST = 3.5, 5.0  # that normal noise may show; and its standard deviations


def wild_rows(table: Table, response: Response, *, counts: bool) -> np.ndarray:
    """The few rows whose values lie far beyond all others, unless a rule could unite them."""
    (y, sizes), weights = response.values.T, response.weights
    centre = np.quantile(y / sizes, 0.5, weights=weights, method="inverted_cdf") * sizes
    distances = np.abs(np.sqrt(y) - np.sqrt(centre) if counts else y - centre)
    order = np.argsort(-distances, kind="stable")
    ranked, reached = distances[order], weights[order].cumsum()
    few = reached[:-1] <= max(_FEW, _FEW_SHARE * reached[-1])
    apart = few & (ranked[1:] > 0) & (ranked[:-1] > _APART * ranked[1:])
    wild = np.zeros(len(y), bool)
    if apart.any() and reached[-1] >= _FEWEST_ROWS:
        wild[order[: np.flatnonzero(apart)[-1] + 1]] = True
        wild &= distances > _LEAST_ROOT * counts
    return wild & ~_united(table, wild, weights)


def _united(table: Table, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Those of the chosen rows that a rule could take, three or more at once, with few others."""
    if weights[chosen].sum() < _FEW:
        return np.zeros(len(chosen), bool)
    leaves = _leaves(table, chosen, weights, np.arange(len(chosen)), _FEW, max_depth=3)
    held, among = (np.bincount(leaves, each)[leaves] for each in (weights, weights * chosen))
    return chosen & (among >= _FEW) & (among > _PURE * held)


def has_long_tails(table: Table, response: Response) -> bool:
    """Whether what a small tree leaves of the numbers has longer tails than normal noise has."""
    y, weights = response.values[:, 0], response.weights
    low, median, high = np.quantile(y, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
    if low < median < high:  # a small group far from the rest is a rule, and no tail
        kept = ~_united(table, np.abs(y - median) > _APART * (high - low), weights)
        table, y, weights = table.take(kept), y[kept], weights[kept]
    rows = _some_rows(weights)
    scores, total = scores_of(learn_knots(y, weights), y)[0], weights.sum()
    leaves = _leaves(table, scores, weights, rows, max(_LEAF, total / 50), max_leaf_nodes=_LEAVES)
    held, y = np.bincount(leaves, weights)[leaves], (y - y[0]) / np.ptp(y)
    squares = (y - np.bincount(leaves, weights * y)[leaves] / held) ** 2
    pooled = np.average(squares, weights=weights) + 1e-12
    of_leaf = np.bincount(leaves, weights * squares)[leaves] + pooled
    kurtosis = np.average((squares * (held + 1) / of_leaf) ** 2, weights=weights)
    # A value would hide itself in its own leaf's variance.
    farthest = np.max(squares * held / (of_leaf - np.minimum(weights, 1) * squares))
    return bool(kurtosis > _KURTOSIS + 2 * np.sqrt(24 / total) or farthest > _FARTHEST**2)


def frailty_of(table: Table, response: Response) -> float:
    """How fast the counts' variance over their mean grows with exposure; see `Poisson`.

    About a small tree's rates, a part of the overdispersion is taken to grow in step with exposure.
    """
    (counts, exposures), weights = response.values.T, response.weights
    if np.ptp(exposures) == 0:
        return 0.0
    rate, unit = weights @ counts / (weights @ exposures), np.average(exposures, weights=weights)
    rows, fewest = _some_rows(weights), max(_LEAF, weights.sum() / 50)
    leaves = _leaves(
        table, np.sqrt(counts / exposures), weights, rows, fewest, max_leaf_nodes=_LEAVES
    )
    seen, exposed = (np.bincount(leaves, weights * each)[leaves] for each in (counts, exposures))
    counts, exposures, rates = (
        counts[rows],
        exposures[rows],
        ((seen + 1) / (exposed + 1 / rate))[rows],
    )
    weights = weights if len(rows) == len(weights) else np.ones(len(rows))

    def fit(part: float, excess: float) -> float:
        odds = excess * rates / rate * (1 - part + part * exposures / unit)
        size = rates * exposures / odds
        logs = gammaln(counts + size) - gammaln(size) + counts * np.log(odds)
        return weights @ (logs - (counts + size) * np.log1p(odds)) - _PLAIN * (part > 0)

    excesses = np.geomspace(0.03, 10 * max(rate * unit, 3), 20)
    part, excess = max(product(np.linspace(0, 1, 5), excesses), key=lambda pair: fit(*pair))
    return float(excess * part / unit / (1 + excess * (1 - part)))


def _some_rows(weights: np.ndarray) -> np.ndarray:
    many = len(weights) > _MOST_ROWS
    return systematic_rows(weights, _MOST_ROWS) if many else np.arange(len(weights))


def _leaves(
    table: Table, y: np.ndarray, weights: np.ndarray, rows: np.ndarray, fewest: float, **size: Any
) -> np.ndarray:
    """Each row's leaf in a regression tree that is grown on some `rows`."""
    from sklearn.tree import DecisionTreeRegressor

    ranks = np.empty((table.n_rows, len(table.values)), np.float32, order="F")
    for column, values in zip(ranks.T, table.values, strict=True):
        column[:] = np.unique(values, return_inverse=True)[1]
    share = min((fewest - 0.5) / weights.sum(), 0.5)
    tree = DecisionTreeRegressor(min_weight_fraction_leaf=share, random_state=0, **size)
    sampled = None if len(rows) < len(y) else weights
    return tree.fit(ranks[rows], y[rows], sampled).apply(ranks)
