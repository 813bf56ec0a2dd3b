"""A posterior over 65 lists, worked out from the paper's formulas and also sampled."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax
from scipy.stats import poisson

from brl_pymc import Antecedents
from brl_pymc.model.run import sample_rule_lists

CARDINALITIES = np.array([1, 1, 2, 3])
LISTS = [rules for length in range(5) for rules in permutations(range(4), length)]
PRIOR = {"expected_length": 2.0, "expected_cardinality": 1.5, "alpha": 1.0}


def _rows():
    """Antecedents a and b never hold together; c and d overlap with everything."""
    rng = np.random.default_rng(5)
    first = rng.random(40)
    X = pd.DataFrame({"a": first < 0.3, "b": first > 0.7})
    X[["c", "d"]] = rng.random((40, 2)) < 0.4
    chance = np.select([X["a"], X["b"], X["c"]], [0.85, 0.15, 0.7], 0.35)
    return X, pd.Series((rng.random(40) < chance).astype(int), name="ill")


X, Y = _rows()
POOL = Antecedents.from_columns(X, CARDINALITIES)


def deciding(rules, rows=X):
    """Each row's first matching antecedent, or -1."""
    return np.array([next((r for r in rules if row[r]), -1) for row in rows.to_numpy()])


@cache
def counts(rules):
    decided = deciding(rules)
    return np.array([np.bincount(Y[decided == rule], minlength=2) for rule in (*rules, -1)])


def log_length(rules, rate):
    return poisson.logpmf(len(rules), rate) - poisson.logcdf(4, rate)


def log_choices(rules, rate):
    total, left = np.zeros_like(rate, dtype=float), list(CARDINALITIES)
    for size in CARDINALITIES[list(rules)]:
        available = sum(poisson.pmf(each, rate) for each in set(left))
        total = total + np.log(poisson.pmf(size, rate) / available / left.count(size))
        left.remove(size)
    return total


def log_evidence(rules, alpha):
    return sum(
        gammaln(no + alpha) + gammaln(yes + alpha) - gammaln(no + yes + 2 * alpha)
        for no, yes in counts(rules)
    ) + (len(rules) + 1) * (gammaln(2 * alpha) - 2 * gammaln(alpha))


def exact(expected_length=2.0, expected_cardinality=1.5, alpha=1.0):
    """The posterior probability of each of LISTS."""
    return softmax(
        [
            log_length(d, expected_length)
            + log_choices(d, expected_cardinality)
            + log_evidence(d, alpha)
            for d in LISTS
        ]
    )


def inclusion(probabilities):
    return probabilities @ np.array([[rule in rules for rule in range(4)] for rules in LISTS])


def list_shares(lists):
    """How often each of LISTS is among padded draws (..., slot)."""
    drawn = [LISTS.index(tuple(rules[rules >= 0])) for rules in lists.reshape(-1, lists.shape[-1])]
    return np.bincount(drawn, minlength=len(LISTS)) / len(drawn)


@cache
def sampled():
    options = {"draws": 1000, "proposals_per_draw": 400, "random_state": 0}
    return sample_rule_lists(POOL, X, Y, **PRIOR, **options)[0]
