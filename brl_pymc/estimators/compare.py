"""Cross-validation of the four classifiers beside a decision tree."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from ..data.parameters import check_whole
from ..data.table import quoted
from ..validation.classes import Classes
from ..validation.references import ReferenceTree
from ..validation.refits import Refit, Task, run_refits
from ..validation.rows import Rows
from ..validation.splits import Split, fold_splits
from .networks import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from .rule_list import BayesianRuleListClassifier

_SCORES = ["auc", "accuracy", "log_loss"]


def compare(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    weight_type: str = "auto",
    models: Iterable[str] | Mapping[str, Any] | None = None,
    folds: int = 5,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> pd.DataFrame:
    """Score classifiers on the same stratified folds, refitting everything in each.

    Parameters
    ----------
    X, y, sample_weight, groups, weight_type
        As for a fit. Weights count in the scores too. A row or a group is never split between
        folds.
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
    check_whole("folds", folds, 2)
    chosen = _choose(models, random_state)
    outcome = Classes.read(y)
    rows = Rows.read(X, outcome, sample_weight, groups, weight_type, None)
    splits = fold_splits(rows, folds, random_state, fewest=folds)
    pairs = [(name, split) for name in chosen for split in splits]
    refits = run_refits([Task(chosen[name], split) for name, split in pairs], rows, n_jobs)
    records, troubles = defaultdict(list), dict[str, object]()
    errors = []
    for (name, split), refit in zip(pairs, refits, strict=True):
        records[name].append(_scores(rows, split, refit))
        if refit.error is not None:
            errors.append(refit.error)
            troubles[name] = f"a fold failed and is left out: {refit.error}"
        elif refit.warnings:
            troubles.setdefault(name, refit.warnings[0])
        if progress:
            progress(name)
    if errors and len(errors) == len(pairs):
        raise errors[0]
    for name, trouble in troubles.items():
        warnings.warn(f"{name}: {trouble}", stacklevel=2)
    columns = [*_SCORES, "inputs"]
    summaries = [_summary(pd.DataFrame(r, columns=columns, dtype=float)) for r in records.values()]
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


def _scores(rows: Rows, split: Split, refit: Refit) -> dict[str, float]:
    """One model's scores on one fold; none if its fit failed."""
    if refit.predicted is None:
        return {}
    outcome, weights = rows.outcome.take(split.test), rows.sampling.weights[split.test]
    scores = dict(outcome.all_scores(refit.predicted[split.test], weights))
    n_inputs = rows.grid.shape[1] if refit.columns is None else len(refit.columns)
    return {name: scores[name].value for name in _SCORES} | {"inputs": n_inputs}


def _summary(by_fold: pd.DataFrame) -> dict[str, float]:
    summary: dict[str, float] = {}
    for score in _SCORES:
        summary |= {score: by_fold[score].mean(), f"{score}_se": by_fold[score].sem()}
    return summary | {"inputs": by_fold["inputs"].mean()}
