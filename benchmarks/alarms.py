"""How often the predictive checks fail a true model, and how often a wrong one.

Run as ``python -m benchmarks.alarms [CASE ...]``.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import brl_pymc as brl

REPEATS, ROWS = 20, 1_000

type Rows = tuple[pd.DataFrame, Any]


def inputs(rng: np.random.Generator, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.integers(4, size=(ROWS, columns))).add_prefix("x")


def planted(rng: np.random.Generator) -> Rows:
    X = inputs(rng, 10)
    chance = np.select([(X["x0"] > 1) & (X["x1"] > 1), X["x2"] == 0], [0.9, 0.5], 0.15)
    return X, rng.random(ROWS) < chance


def noise(rng: np.random.Generator) -> Rows:
    return inputs(rng, 20), rng.random(ROWS) < 0.5


def interaction(rng: np.random.Generator) -> Rows:
    X = inputs(rng, 10)
    return X, rng.random(ROWS) < np.where((X["x0"] > 1) ^ (X["x1"] > 1), 0.65, 0.35)


def independent(rng: np.random.Generator) -> Rows:
    y = rng.random(ROWS) < 0.4
    return pd.DataFrame(rng.binomial(3, 0.4 + 0.15 * y[:, None], (ROWS, 10))).add_prefix("x"), y


def duplicated(rng: np.random.Generator) -> Rows:
    X, y = independent(rng)
    return X.assign(x1=X["x0"], x2=X["x0"]), y


def graded(rng: np.random.Generator, hidden: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Inputs and a log mean: a planted list, and an exclusive-or of this size."""
    X = inputs(rng, 10)
    levels = np.select([X["x2"] == 0, X["x3"] > 1], [1.0, 0.5], 0)
    return X, levels + hidden * ((X["x0"] > 1) ^ (X["x1"] > 1)).to_numpy()


def numbers(rng: np.random.Generator, hidden: float = 0) -> Rows:
    X, means = graded(rng, hidden)
    return X, rng.normal(means)


def counts(rng: np.random.Generator, hidden: float = 0) -> Rows:
    X, logs = graded(rng, hidden)
    return X, rng.negative_binomial(2 * np.exp(logs), 0.5)


def times(rng: np.random.Generator, hidden: float = 0) -> Rows:
    """How long a row is followed depends on an input."""
    X, logs = graded(rng, hidden)
    true, lost = rng.weibull(1.5, ROWS) * np.exp(-logs / 1.5), rng.uniform(0, 1 + X["x4"])
    return X, pd.DataFrame({"time": np.minimum(true, lost), "event": true <= lost})


def rule_list(kind: Any = brl.BayesianRuleListClassifier, **settings: Any) -> Any:
    return kind(chains=2, draws=200, n_jobs=1, random_state=0, **settings)


CASES: dict[str, tuple[Any, Callable[[np.random.Generator], Rows]]] = {
    "true: planted list": (rule_list(), planted),
    "true: noise, all pairs": (rule_list(max_cardinality=2, min_support=0.2), noise),
    "true: naive Bayes": (brl.NaiveBayesClassifier(), independent),
    "overfitted: TAN on noise": (brl.TANClassifier(), noise),
    "default list on noise": (rule_list(), noise),
    "wrong: single conditions": (rule_list(max_cardinality=1), interaction),
    "wrong: alpha = 200": (rule_list(alpha=200), planted),
    "wrong: naive Bayes, interaction": (brl.NaiveBayesClassifier(), interaction),
    "wrong: naive Bayes, copies": (brl.NaiveBayesClassifier(), duplicated),
}
for make, settings in {
    numbers: {"kind": brl.BayesianRuleListRegressor},
    counts: {"kind": brl.BayesianRuleListRegressor, "family": "poisson"},
    times: {"kind": brl.BayesianRuleListSurvival},
}.items():
    CASES[f"true: {make.__name__}"] = rule_list(**settings), make
    singles = rule_list(**settings, max_cardinality=1)
    CASES[f"wrong: {make.__name__}"] = singles, partial(make, hidden=0.6)


def alarms(model: Any, make: Callable[[np.random.Generator], Rows]) -> pd.Series:
    failed = []
    for rng in np.random.default_rng(0).spawn(REPEATS):
        rows = {"training": make(rng), "held out": make(rng)}
        model.fit(*rows["training"])
        checks = {k: brl.predictive_checks(model, *v, random_state=rng) for k, v in rows.items()}
        failed.append({kind: not found.passed for kind, found in checks.items()})
    return pd.DataFrame(failed).sum()


def main() -> None:
    warnings.simplefilter("ignore")
    table = {name: alarms(*CASES[name]) for name in sys.argv[1:] or CASES}
    print(f"Of {REPEATS} tables, those on which some check failed:")
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()
