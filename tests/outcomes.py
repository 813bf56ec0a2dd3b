"""Small tables for each family, and quick fits to them."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

from brl_pymc import BayesianRuleListRegressor, BayesianRuleListSurvival

FAMILIES = ["normal", "ranked", "poisson", "survival"]
QUICK = {"chains": 2, "draws": 60, "proposals_per_draw": 400, "random_state": 0}


def table(n_rows, seed=0):
    """Inputs, and an effect that is a list of two rules."""
    rng = np.random.default_rng(seed)
    columns = {"age": rng.integers(20, 90, n_rows), "ward": rng.choice([*"abc"], n_rows)}
    X = pd.DataFrame(columns).assign(noise=rng.normal(size=n_rows).round(2))
    return X, np.select([X["age"] > 70, X["ward"] == "a"], [1.2, -1.0], 0.0)


def outcome(family, effect, seed=0):
    """A target with these effects, and each row's true mean, rate, or risk by time 1."""
    rng, n_rows = np.random.default_rng(seed + 100), len(effect)
    if family == "normal":
        return pd.Series(5 + effect + rng.normal(size=n_rows), name="level"), 5 + effect
    if family == "ranked":
        costs = np.exp(effect + rng.normal(size=n_rows))
        return pd.Series(costs, name="cost"), np.exp(effect + 0.5)
    if family == "poisson":
        years, rates = rng.uniform(0.5, 3, n_rows), 2 * np.exp(effect)
        visits = rng.poisson(rng.gamma(2 * years, rates / 2))
        return pd.DataFrame({"visits": visits, "years": years}), rates
    times = (rng.exponential(size=n_rows) / (0.5 * np.exp(effect))) ** (1 / 1.5)
    ends = rng.uniform(0.2, 3, n_rows)
    y = pd.DataFrame({"time": np.minimum(times, ends), "event": times <= ends})
    return y, -np.expm1(-0.5 * np.exp(effect))


def estimator(family, **settings):
    if family == "survival":
        return BayesianRuleListSurvival(**{"horizon": 1} | QUICK | settings)
    kind = "poisson" if family == "poisson" else "normal"
    return BayesianRuleListRegressor(kind, **QUICK | settings)


@cache
def fitted(family):
    """A model that tests must leave as it is, with its rows."""
    X, effect = table(600)
    y = outcome(family, effect)[0]
    with warnings.catch_warnings(action="ignore"):
        return estimator(family).fit(X, y), X, y
