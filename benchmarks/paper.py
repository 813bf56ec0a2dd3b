"""The experiments of Letham et al. (2015): ``python -m benchmarks.paper [NAME...]``."""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from brl_pymc import (
    Antecedents,
    BayesianRuleListClassifier,
    load_tictactoe,
    load_titanic,
    score_rules,
)
from brl_pymc.posterior.draws import as_posterior


def tictactoe():
    X, y = load_tictactoe()
    settings = {"expected_length": 8, "expected_cardinality": 3, "max_cardinality": 3, "alpha": 1}
    for fold, (train, test) in enumerate(StratifiedKFold(shuffle=True, random_state=0).split(X, y)):
        clf = BayesianRuleListClassifier(pool="frequent", **settings, random_state=fold).fit(
            X.iloc[train], y.iloc[train]
        )
        lines = sum(name.count(" = x") == 3 for name in clf.rule_list_.antecedents.names)
        print(
            f"fold {fold}: accuracy {clf.score(X.iloc[test], y.iloc[test]):.3f}, {lines} of "
            f"{len(clf.rule_list_)} rules are lines of x, pool {len(clf.antecedents_):,}, "
            f"converged {clf.convergence_.converged}"
        )
    print(clf.rule_list_)


def titanic():
    X, y = load_titanic()
    print(score_rules(["sex = male and age = adult", "class = 3rd", "class = 1st"], X, y))


@cache
def edit_distance(first: tuple, second: tuple) -> int:
    """The fewest insertions, deletions and substitutions of rules between two lists."""
    if not first or not second:
        return len(first) + len(second)
    return min(
        edit_distance(first[1:], second) + 1,
        edit_distance(first, second[1:]) + 1,
        edit_distance(first[1:], second[1:]) + (first[0] != second[0]),
    )


def distance_to_planted(n_rows: int, seed: int) -> float:
    """The posterior mean edit distance to a list of 5, among 100 antecedents true half the time."""
    rng = np.random.default_rng(seed)
    truth, theta = rng.choice(100, 5, replace=False), rng.beta(0.5, 0.5, 6)
    X = rng.random((n_rows, 100)) < 0.5
    decided = np.column_stack([X[:, truth], np.ones(n_rows, bool)]).argmax(axis=1)
    settings = {"antecedents": Antecedents.from_columns(X), "expected_length": 5, "alpha": 1}
    clf = BayesianRuleListClassifier(**settings, draws=100, random_state=seed)
    lists = as_posterior(clf.fit(X, rng.random(n_rows) < theta[decided])).lists[:, ::4]
    drawn = [tuple(rules[rules >= 0].tolist()) for chain in lists for rules in chain]
    return float(np.mean([edit_distance(rules, tuple(truth.tolist())) for rules in drawn]))


def simulation():
    warnings.simplefilter("ignore", ConvergenceWarning)  # 100 draws a chain are enough for a mean
    sizes = [100, 250, 1000, 5000]
    distances = pd.DataFrame(
        {n: [distance_to_planted(n, seed) for seed in range(10)] for n in sizes}
    )
    print(distances.agg(["mean", "sem"]).round(2))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tictactoe, titanic, simulation)}
    for name in sys.argv[1:] or parts:
        parts[name]()
