"""Cross-validation of the four classifiers beside a decision tree."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_scalar

from ..data.labels import Labels, as_target, as_weights, learn_labels
from ..data.table import Grid, as_grid, quoted
from .networks import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from .reference_tree import ReferenceTree
from .rule_list import BayesianRuleListClassifier

_SCORES = ["auc", "accuracy", "log_loss"]


def compare(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    folds: int = 5,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> pd.DataFrame:
    """Score classifiers on the same stratified folds, refitting everything in each.

    Parameters
    ----------
    X, y, sample_weight
        As for ``fit``. Weights count in the scores too, and a row is never split between folds.
    models : list of str, or dict of name to classifier, optional
        By default "rule-list", "naive-bayes", "tan", "markov-blanket" and "decision-tree".
    folds : int
    random_state : int, optional
        Seeds the folds and the rule list.
    n_jobs : int, optional
        How many fits run at once.
    progress : callable, optional
        Called with a model's name after each of its folds.

    Returns
    -------
    DataFrame
        For each model, the mean and standard error over the folds of the AUC (with more than two
        classes, the mean of one against the rest), the accuracy and the log loss in nats; and the
        mean number of ``inputs`` that it uses.
    """
    check_scalar(folds, "folds", Integral, min_val=2)
    chosen = _choose(models, random_state)
    grid, target, weights = _weighted_rows(as_grid(X), as_target(y), sample_weight)
    labels = learn_labels(target, weights)
    splits = _splits(labels, folds, random_state)
    tasks = [(name, split) for name in chosen for split in splits]
    results = Parallel(n_jobs, return_as="generator")(
        delayed(_fold)(chosen[name], grid, target, labels, *split) for name, split in tasks
    )
    records, first_warnings = defaultdict(list), dict[str, Warning]()
    for (name, _), (record, raised) in zip(tasks, results, strict=True):
        records[name].append(record)
        if raised:
            first_warnings.setdefault(name, raised[0])
        if progress:
            progress(name)
    for name, warning in first_warnings.items():
        warnings.warn(f"{name}: {warning}", stacklevel=2)
    summaries = [_summary(pd.DataFrame(of_model)) for of_model in records.values()]
    return pd.DataFrame(summaries, pd.Index(list(records), name="model"))


def _choose(models: Any, random_state: int | None) -> Mapping[str, Any]:
    known = {
        "rule-list": BayesianRuleListClassifier(random_state=random_state),
        "naive-bayes": NaiveBayesClassifier(),
        "tan": TANClassifier(),
        "markov-blanket": MarkovBlanketClassifier(),
        "decision-tree": ReferenceTree(),
    }
    if models is None or isinstance(models, Mapping):
        return known if models is None else models
    names = [models] if isinstance(models, str) else list(models)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no model {quoted(unknown)}; choose from {quoted(known)}.")
    return {name: known[name] for name in names}


def _weighted_rows(
    grid: Grid, target: pd.Series, sample_weight: Any
) -> tuple[Grid, pd.Series, np.ndarray]:
    if len(grid) != len(target):
        raise ValueError(f"X has {len(grid):,} rows, but y has {len(target):,}.")
    weights = as_weights(sample_weight, len(grid))
    rows = np.flatnonzero(weights)
    return grid.take(rows, axis=0), target.take(rows), weights[rows]


def _splits(labels: Labels, folds: int, seed: int | None) -> list[tuple[np.ndarray, np.ndarray]]:
    if np.sort(np.bincount(labels.codes))[-2] < folds:
        raise ValueError(f"With {folds} folds, two classes need at least {folds} rows each.")
    # With None, scikit-learn would advance NumPy's global state.
    splitter = StratifiedKFold(folds, shuffle=True, random_state=np.random.RandomState(seed))
    return list(splitter.split(labels.codes, labels.codes))


def _fold(
    model: Any, grid: Grid, target: pd.Series, labels: Labels, train: np.ndarray, test: np.ndarray
) -> tuple[dict[str, float], list[Any]]:
    """One model's scores on one fold, and the warnings of its fit."""
    weights = {} if (labels.weights == 1).all() else {"sample_weight": labels.weights[train]}
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        model = clone(model).fit(grid.take(train, axis=0), target.take(train), **weights)
    probabilities = np.zeros((len(test), len(labels.classes)))  # a rare class may be absent
    seen = pd.Index(labels.classes).get_indexer(model.classes_)
    probabilities[:, seen] = model.predict_proba(grid.take(test, axis=0))
    n_inputs = len(model.columns_used_) if hasattr(model, "columns_used_") else grid.shape[1]
    record = _score(probabilities, labels.take(test)) | {"inputs": n_inputs}
    return record, [warning.message for warning in raised]


def _score(probabilities: np.ndarray, truth: Labels) -> dict[str, float]:
    codes, weights = truth.codes, truth.weights
    aucs = [
        roc_auc_score(codes == code, probabilities[:, code], sample_weight=weights)
        for code in np.unique(codes)
    ]
    of_truth = np.maximum(probabilities[np.arange(len(codes)), codes], np.finfo(float).eps)
    return {
        "auc": float(np.mean(aucs)),
        "accuracy": np.average(probabilities.argmax(axis=1) == codes, weights=weights),
        "log_loss": np.average(-np.log(of_truth), weights=weights),
    }


def _summary(by_fold: pd.DataFrame) -> dict[str, float]:
    summary: dict[str, float] = {}
    for score in _SCORES:
        summary |= {score: by_fold[score].mean(), f"{score}_se": by_fold[score].sem()}
    return summary | {"inputs": by_fold["inputs"].mean()}
