"""The other models: ``python -m benchmarks.accuracy.peers RESULTS MODEL TABLE...``.

It does not import brl_pymc, so it runs in a peer's own environment.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from .tables import record_path, run_folds, scores


def one_hot(train, test, impute=True):
    """Numbers as they are, and a column for each level, missing included."""
    numbers = train.select_dtypes("number").columns
    text = train.columns.difference(numbers, sort=False)
    fill = train[numbers].median() if impute else {}
    parts = [[X[numbers].fillna(fill).to_numpy(float)] for X in (train, test)]
    if len(text):
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(train[text])
        for part, X in zip(parts, (train, test), strict=True):
            part.append(encoder.transform(X[text]))
    return [np.hstack(part) for part in parts]


def cuts_of(values, n_bins):
    distinct = np.unique(values)
    return (
        distinct[:-1]
        if len(distinct) <= n_bins
        else np.unique(np.quantile(values, np.arange(1, n_bins) / n_bins, method="lower"))
    )


def cart(train, y, test, rules):
    train, test = one_hot(train, test, impute=False)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(rules() + 1, 2), random_state=0).fit(train, y)
    return tree.predict_proba(test), tree.get_n_leaves()


def cart_tuned(train, y, test, rules):
    train, test = one_hot(train, test, impute=False)
    grid = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256], "min_samples_leaf": [1, 5, 20]}
    tree = DecisionTreeClassifier(random_state=0)
    search = GridSearchCV(tree, grid, scoring="roc_auc_ovr", cv=3).fit(train, y)
    return search.predict_proba(test), search.best_estimator_.get_n_leaves()


def figs(train, y, test, rules):
    from imodels import FIGSClassifier

    train, test = one_hot(train, test)
    model = FIGSClassifier(max_rules=max(rules(), 1), random_state=0).fit(train, y)
    return model.predict_proba(test), model.complexity_ + 1


def optimal_tree(train, y, test, rules):
    """The most accurate tree of depth 3 on octile cuts; a leaf predicts its class shares."""
    from pystreed import STreeDClassifier

    train, test = one_hot(train, test)
    cuts = [(j, cut) for j, values in enumerate(train.T) for cut in cuts_of(values, 8)]
    if len(cuts) > 500:
        cuts = [(j, cut) for j, values in enumerate(train.T) for cut in cuts_of(values, 2)]
    train, test = (np.array([X[:, j] > cut for j, cut in cuts], int).T for X in (train, test))
    tree = STreeDClassifier(max_depth=3, cost_complexity=0, time_limit=30).fit(train, y)
    return tree.predict_proba(test), tree.get_n_leaves()


def pysbrl(train, y, test, rules):
    """On quartile bins. Its defaults take minutes a fold on large tables, so those get less."""
    vars(np)["int"] = int  # pysbrl still uses this alias
    from pysbrl.rule_list import BayesianRuleList

    def codes(X, name):
        if pd.api.types.is_numeric_dtype(train[name]):
            cuts = cuts_of(train[name].dropna(), 4)
            return np.where(X[name].isna(), len(cuts) + 1, np.searchsorted(cuts, X[name]))
        return pd.Index(train[name].unique()).get_indexer(X[name])

    settings = {"min_support": 0.1, "n_chains": 8} if train.size > 60_000 else {}
    settings |= {"max_rule_len": 1} if train.shape[1] > 100 else {}
    binned = [np.column_stack([codes(X, name) for name in X]) for X in (train, test)]
    model = BayesianRuleList(seed=0, **settings)
    model.fit(binned[0], y)
    probabilities = model.predict_proba(binned[1])
    return probabilities / probabilities.sum(axis=1, keepdims=True), model.n_rules


def unsized(make, impute, train, y, test, rules):
    train, test = one_hot(train, test, impute)
    return make().fit(train, y).predict_proba(test), np.nan


def _logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


PEERS = {
    "cart": cart,
    "cart_tuned": cart_tuned,
    "figs": figs,
    "optimal_tree": optimal_tree,
    "pysbrl": pysbrl,
    "logreg": partial(unsized, _logistic, True),
    "rf": partial(unsized, partial(RandomForestClassifier, 200, random_state=0), False),
    "hgb": partial(unsized, partial(HistGradientBoostingClassifier, random_state=0), False),
}


def evaluate(results, model, name, fold, train, y_train, test, y_test):
    def printed_rules():
        return json.loads(record_path(results, "brl", name, fold).read_text())["leaves"] - 1

    start = time.process_time()
    probabilities, leaves = PEERS[model](train, y_train, test, printed_rules)
    seconds = time.process_time() - start
    return {**scores(y_test, probabilities), "leaves": float(leaves), "seconds": seconds}


if __name__ == "__main__":
    folder, peer, *names = sys.argv[1:]
    for table in names:
        run_folds(Path(folder), peer, table, partial(evaluate, Path(folder), peer, table))
