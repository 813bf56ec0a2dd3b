"""The other models: ``python -m benchmarks.accuracy.peers RESULTS MODEL TABLE...``.

A MODEL of limited size is named with its number of splits, as "figs@10", or as "figs@own" for as
many as the printed list has conditions. This does not import brl_pymc, so it runs in a peer's own
environment.
"""

import json
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import shuffle

from .tables import load, record_path, run_folds, scores

LEAST_PROBABILITY = 0.001  # so that one row in a pure leaf does not decide a log loss
STREED_CUTS, STREED_SECONDS = 25, 2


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


def cart(train, y, test, splits):
    train, test = one_hot(train, test, impute=False)
    tree = DecisionTreeClassifier(max_leaf_nodes=splits + 1, random_state=0).fit(train, y)
    return tree.predict_proba(test), tree.get_n_leaves() - 1


def cart_tuned(train, y, test):
    train, test = one_hot(train, test, impute=False)
    grid = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256], "min_samples_leaf": [1, 5, 20]}
    tree = DecisionTreeClassifier(random_state=0)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)  # some tables are sorted
    search = GridSearchCV(tree, grid, scoring="roc_auc_ovr", cv=folds).fit(train, y)
    return search.predict_proba(test), search.best_estimator_.get_n_leaves() - 1


def shrunken_cart(train, y, test, splits):
    """CART with hierarchical shrinkage, whose strength is chosen by three-fold log loss."""
    from imodels import HSTreeClassifierCV

    train, test = one_hot(train, test)
    tree = DecisionTreeClassifier(max_leaf_nodes=splits + 1, random_state=0)
    model = HSTreeClassifierCV(tree, max_leaf_nodes=splits + 1)
    model.fit(*shuffle(train, y, random_state=0))  # its folds take the rows in order
    return model.predict_proba(test), model.estimator_.get_n_leaves() - 1


def figs(train, y, test, splits):
    from imodels import FIGSClassifier

    train, test = one_hot(train, test)
    model = FIGSClassifier(max_rules=splits, random_state=0).fit(train, y)
    # Its default softmax is badly calibrated; a trace of it keeps the order where sums are clipped.
    clipped = model.predict_proba(test, use_clipped_prediction=True)
    return 0.99 * clipped + 0.01 * model.predict_proba(test), model.complexity_


def streed(train, y, test, splits):
    """The tree of least entropy and depth 4 at most, on the cuts that a large CART values most."""
    from pystreed import STreeDClassifier

    train, test = one_hot(train, test)
    cuts = _valued_cuts(train, y)[:STREED_CUTS]
    train, test = (np.array([X[:, j] > cut for j, cut in cuts], int).T for X in (train, test))
    settings = {"accuracy_objective": "entropy", "cost_complexity": 0, "min_leaf_node_size": 5}
    for depth in 4, 3, 2:  # a search that runs out of time gives way to a shallower one
        size = {"max_depth": min(depth, splits), "max_num_nodes": min(splits, 2**depth - 1)}
        tree = STreeDClassifier("accuracy-flex", **size, **settings, time_limit=STREED_SECONDS)
        if tree.fit(train, y).fit_result.is_optimal():
            break
    return tree.predict_proba(test), tree.get_n_leaves() - 1


def _valued_cuts(X, y):
    """The distinct splits of a large entropy tree, by the entropy that they remove in all."""
    grown = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=100, random_state=0)
    tree, gains = grown.fit(X, y).tree_, Counter()
    entropy = tree.impurity * tree.n_node_samples
    for node in np.flatnonzero(tree.children_left >= 0):
        after = entropy[tree.children_left[node]] + entropy[tree.children_right[node]]
        gains[tree.feature[node], tree.threshold[node]] += entropy[node] - after
    return [cut for cut, _ in gains.most_common()]


def unsized(make, impute, train, y, test):
    train, test = one_hot(train, test, impute)
    return make().fit(train, y).predict_proba(test), np.nan


def _logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


PEERS = {
    "cart": cart,
    "cart_tuned": cart_tuned,
    "figs": figs,
    "shrunken_cart": shrunken_cart,
    "streed": streed,
    "logreg": partial(unsized, _logistic, True),
    "rf": partial(unsized, partial(RandomForestClassifier, 200, random_state=0), False),
}


def evaluate(results, model, name, fold, train, y_train, test, y_test):
    peer, _, size = model.partition("@")
    if size == "own":
        size = max(json.loads(record_path(results, "list", name, fold).read_text())["size"], 1)
    start = time.process_time()
    probabilities, splits = PEERS[peer](train, y_train, test, *([int(size)] if size else []))
    seconds = time.process_time() - start
    probabilities = probabilities.clip(LEAST_PROBABILITY, 1)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return {**scores(y_test, probabilities), "size": float(splits), "seconds": seconds}


if __name__ == "__main__":
    folder, peer, *names = sys.argv[1:]
    for table in names:
        if peer.startswith("streed") and load(table)[1].max() > 1:
            continue  # its entropy takes two classes only
        run_folds(Path(folder), peer, table, partial(evaluate, Path(folder), peer, table))
