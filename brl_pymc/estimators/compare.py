"""Cross-validation of this package's models beside a decision tree."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from ..data.cells import quoted
from ..data.parameters import check_choice, check_whole
from ..data.responses import read_response
from ..families import FAMILIES
from ..validation.classes import Classes
from ..validation.kinds import family_outcome
from ..validation.outcome import Outcome
from ..validation.refits import Refit, Task, run_refits
from ..validation.rows import Rows
from ..validation.splits import Split, fold_splits
from .networks import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from .regressor import BayesianRuleListRegressor
from .rule_list import BayesianRuleListClassifier
from .survival import BayesianRuleListSurvival


def compare(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    weight_type: str = "auto",
    family: str = "classes",
    models: Iterable[str] | Mapping[str, Any] | None = None,
    folds: int = 5,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score models on the same stratified folds, refitting everything in each.

    Parameters
    ----------
    X, y, sample_weight, groups, weight_type
        As for a fit. Weights count in the scores too. A row or a group is never split between
        folds.
    family : {"classes", "normal", "poisson", "survival"}
        What `y` holds.
    models : list of str, or dict of name to estimator, optional
        By default "rule-list", "naive-bayes", "tan", "markov-blanket" and "decision-tree". For
        the other families they are "rule-list", "decision-tree", and "linear", "poisson" or "cox".
    folds : int
    random_state : int, optional
        Seeds the folds and the rule list.
    n_jobs : int, optional
        How many fits run at once.
    progress : callable, optional
        Called with a model's name after each of its folds.
    **options
        As for `evaluate`, such as ``exposure`` or ``horizon``.

    Returns
    -------
    DataFrame
        For each model, the mean and standard error over the folds of the AUC (with more than two
        classes, the mean of one against the rest), the accuracy and the log loss in nats; and the
        mean number of ``inputs`` that it uses. The other families have three scores of their own.
    """
    check_whole("folds", folds, 2)
    options = {name: value for name, value in options.items() if value is not None}
    check_choice("family", family, ("classes", *FAMILIES))
    if family == "classes":
        outcome: Outcome = Classes.read(y, **options)
    else:
        response = read_response(family, y, options.pop("exposure", None))
        outcome = family_outcome(family, response, **options)
    chosen = _choose(models, _known(family, outcome, random_state))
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
    columns = [*outcome.compared, "inputs"]
    summaries = [_summary(pd.DataFrame(r, columns=columns, dtype=float)) for r in records.values()]
    return pd.DataFrame(summaries, pd.Index(list(records), name="model"))


def _known(family: str, outcome: Outcome, seed: int | None) -> dict[str, Any]:
    regression = outcome.references()
    tree = {"decision-tree": regression.pop("tree")}
    if family == "survival":
        return {"rule-list": BayesianRuleListSurvival(random_state=seed), **tree, **regression}
    if family != "classes":
        rule_list = BayesianRuleListRegressor(family=family, random_state=seed)
        return {"rule-list": rule_list, **tree, **regression}
    return {
        "rule-list": BayesianRuleListClassifier(random_state=seed),
        "naive-bayes": NaiveBayesClassifier(),
        "tan": TANClassifier(),
        "markov-blanket": MarkovBlanketClassifier(),
        **tree,
    }


def _choose(models: Any, known: dict[str, Any]) -> Mapping[str, Any]:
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
    return {name: scores[name].value for name in outcome.compared} | {"inputs": n_inputs}


def _summary(by_fold: pd.DataFrame) -> dict[str, float]:
    summary: dict[str, float] = {}
    for score in by_fold.columns.drop("inputs"):
        summary |= {score: by_fold[score].mean(), f"{score}_se": by_fold[score].sem()}
    return summary | {"inputs": by_fold["inputs"].mean()}
