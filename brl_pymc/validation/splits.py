"""Which rows each refit learns from, and which it leaves out."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from .rows import Rows


class Split(NamedTuple):
    """Row numbers. A bootstrap repeats rows in `train`, and gives each copy of a group its own."""

    train: np.ndarray
    test: np.ndarray
    groups: np.ndarray | None = None


def fold_splits(rows: Rows, folds: Any, seed: int | None, fewest: int = 2) -> list[Split]:
    """Folds that are balanced in the outcome and keep groups whole, or those of a splitter.

    There are fewer than `folds`, down to the `fewest`, if there are too few groups or events.
    """
    strata, groups = rows.outcome.strata, rows.sampling.groups
    if not isinstance(folds, Integral):
        return [Split(*pair) for pair in folds.split(rows.grid, strata, groups)]
    most, what = rows.outcome.most_folds if groups is None else (int(groups.max()) + 1, "groups")
    if (n_folds := min(int(folds), most)) < fewest:
        raise ValueError(f"Cross-validation in {fewest} folds needs at least {fewest} {what}.")
    if groups is None:
        # With None, scikit-learn would advance NumPy's global state.
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=np.random.RandomState(seed))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a rare class
            return [Split(*pair) for pair in splitter.split(strata, strata)]
    # Dealing the groups in the order of their outcomes is what StratifiedGroupKFold does at length.
    means = np.bincount(groups, strata) / np.bincount(groups)
    order = np.lexsort([np.random.default_rng(seed).random(len(means)), means])
    fold = (np.argsort(order) % n_folds)[groups]
    return [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def time_splits(rows: Rows, times: np.ndarray, folds: int) -> list[Split]:
    """Periods of about equal size; each but the first is predicted from all before it.

    Equal times stay together, and a group that a refit has seen is not scored again.
    """
    counts = np.bincount(times)
    middles = (counts.cumsum() - counts / 2) / len(times)
    period = (middles * (folds + 1)).astype(np.intp)[times]
    splits = []
    for later in np.unique(period)[1:]:
        train, test = np.flatnonzero(period < later), np.flatnonzero(period == later)
        if (groups := rows.sampling.groups) is not None:
            test = test[~np.isin(groups[test], groups[train])]
        if len(test):
            splits.append(Split(train, test))
    if not splits:
        raise ValueError("No rows come later in time than others, apart from groups seen earlier.")
    return splits


def bootstrap_splits(rows: Rows, resamples: int, seed: int | None) -> list[Split]:
    """Rows or whole groups drawn with replacement; by class if the classes' sizes were set."""
    rng, sampling = np.random.default_rng(seed), rows.sampling
    units = np.arange(len(rows)) if sampling.groups is None else sampling.groups
    order, sizes = np.argsort(units, kind="stable"), np.bincount(units)
    pools = [np.arange(len(sizes))]
    if sampling.groups is None and sampling.strata is not None:
        pools = [np.flatnonzero(sampling.strata == code) for code in np.unique(sampling.strata)]
    splits = []
    for _ in range(resamples):
        drawn = np.concatenate([rng.choice(pool, len(pool)) for pool in pools])
        copies = np.repeat(np.arange(len(drawn)), sizes[drawn])
        train = order[
            np.arange(len(copies)) + (sizes.cumsum()[drawn] - sizes[drawn].cumsum())[copies]
        ]
        test = np.flatnonzero(np.bincount(drawn, minlength=len(sizes))[units] == 0)
        splits.append(Split(train, test, None if sampling.groups is None else copies))
    return splits
