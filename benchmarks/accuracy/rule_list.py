"""A default fit on one fold, and what is measured of it."""

import time

import numpy as np
from scipy.stats import binom

from brl_pymc import (
    BayesianRuleListClassifier,
    allow_unfamiliar_rows,
    fitted_list,
    posterior_probabilities,
)
from brl_pymc.data.conditions import count_conditions

from .tables import SIZES, scores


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


def measure(clf: BayesianRuleListClassifier, test, y_test: np.ndarray) -> dict:
    """The printed list's figures, and under "others" those of the models of the same fit."""
    others = {"posterior": scores(y_test, posterior_probabilities(clf, test))}
    size = count_conditions(clf.rule_list_.rules)
    for most in SIZES:
        rules = clf.rule_list_ if size <= most else fitted_list(clf, max_conditions=most)
        others[f"list@{most}"] = scores(y_test, rules.predict_proba(test))
        others[f"list@{most}"]["size"] = count_conditions(rules.rules)
    two_classes = len(clf.classes_) == 2
    return {
        **scores(y_test, clf.predict_proba(test)),
        "size": size,
        "rules": len(clf.rule_list_),
        "falling": two_classes and bool((np.diff(clf.rule_list_.probabilities[:, 1]) <= 0).all()),
        "converged": clf.convergence_.converged,
        "usable": clf.convergence_.usable,
        "consistent": consistent_rules(clf, test, y_test),
        "others": others,
    }


@allow_unfamiliar_rows()
def evaluate(fold: int, train, y_train: np.ndarray, test, y_test: np.ndarray) -> dict:
    start = time.process_time()
    clf = BayesianRuleListClassifier(random_state=fold).fit(train, y_train)
    fitted = time.process_time()
    fitted_list(clf)
    seconds = {"seconds": fitted - start, "list_seconds": time.process_time() - fitted}
    return measure(clf, test, y_test) | seconds
