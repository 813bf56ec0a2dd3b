"""A default fit on one fold, and what is measured of it."""

import time

import numpy as np
from scipy.stats import binom
from sklearn.ensemble import RandomForestClassifier

from brl_pymc import BayesianRuleListClassifier

from .peers import one_hot
from .tables import scores


def consistent_rules(clf: BayesianRuleListClassifier, X, y: np.ndarray) -> list[bool]:
    """For each printed interval with held-out rows, whether they are consistent with it.

    They are if some probability in the interval passes a two-sided 5% binomial test.
    """
    rule_list = clf.rule_list_
    counts = np.zeros_like(rule_list.counts)
    np.add.at(counts, (clf.decision_rule(X), y), 1)
    rows = counts.sum(axis=1, keepdims=True)
    low, high = np.moveaxis(rule_list.intervals, -1, 0)
    passed = (binom.sf(counts - 1, rows, high) > 0.025) & (binom.cdf(counts, rows, low) > 0.025)
    printed = slice(1, None) if counts.shape[1] == 2 else slice(None)
    return passed[rows[:, 0] > 0, printed].ravel().tolist()


def forest_seconds(train, y: np.ndarray) -> float:
    """For 500 trees; the cost is linear in the trees, so a tenth of them are timed."""
    numbers = one_hot(train, train, impute=False)[0]
    start = time.process_time()
    RandomForestClassifier(50, random_state=0).fit(numbers, y)
    return 10 * (time.process_time() - start)


def evaluate(fold: int, train, y_train: np.ndarray, test, y_test: np.ndarray) -> dict:
    start = time.process_time()
    clf = BayesianRuleListClassifier(random_state=fold).fit(train, y_train)
    seconds = time.process_time() - start
    record = {
        **scores(y_test, clf.predict_proba(test)),
        "leaves": len(clf.rule_list_) + 1,
        "conditions": sum(map(len, clf.rule_list_.rules)),
        "seconds": seconds,
        "forest_seconds": forest_seconds(train, y_train),
        "converged": clf.convergence_.converged,
        "consistent": consistent_rules(clf, test, y_test),
        "auc_by_length": clf.length_curve(test, y_test)["auc"].tolist(),
    }
    averaged = scores(y_test, clf.set_params(predict_with="posterior").predict_proba(test))
    return record | {f"posterior_{name}": value for name, value in averaged.items()}
