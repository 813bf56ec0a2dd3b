"""A table with every kind of column and hostile text, and each classifier fitted to it."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import brl_pymc
from brl_pymc.data.conditions import Missing, OneOf, Range
from brl_pymc.data.table import learn_table
from brl_pymc.rules.rule_list import RuleList

NAME = 'it\'s "q"; -- %s {x}'
WORDS = ["o'clock", 'a "b"', "back\\slash", "@A1", "NA", "日本\nx"]
SIZES = pd.CategoricalDtype(["S", "M", "L", "XL"], ordered=True)
MODELS = {
    "list": (
        "BayesianRuleListClassifier",
        {"random_state": 0, "draws": 100, "proposals_per_draw": 200, "n_jobs": 1},
    ),
    "naive": ("NaiveBayesClassifier", {}),
    "tan": ("TANClassifier", {}),
    "tan-mle": ("TANClassifier", {"parameters": "mle"}),
    "blanket": (
        "MarkovBlanketClassifier",
        {"forced_arcs": [("x", "y"), ("flag", "y"), ("y", "size"), ("x", "size"), ("y", NAME)]},
    ),
}


def awkward_table(n_rows=600, seed=0):
    """Inputs with gaps, and three classes that depend on each input but the identifier."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=n_rows).round(1),
            NAME: rng.choice(WORDS, n_rows),
            "flag": pd.array(rng.random(n_rows) < 0.5, dtype="boolean"),
            "size": pd.Categorical.from_codes(rng.integers(4, size=n_rows), dtype=SIZES),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(40, size=n_rows), "D"),
            "code": pd.Categorical(rng.integers(3, size=n_rows)),
        }
    )
    tests = [X.x > 0.7, X[NAME] == "o'clock", X["size"] > "L", X.day > "2024-02-01", X.flag]
    y = np.select([t.to_numpy(bool) for t in tests], ["-up", "it's", "no", "-up", "it's"], "no")
    X = X.mask(rng.random(X.shape) < 0.04)
    return X.assign(patient=[f"SECRET-{n}" for n in range(n_rows)]), pd.Series(y, name="y")


def awkward_rows():
    """New rows with many gaps, unseen levels, and values on every threshold."""
    X, _ = awkward_table(300, seed=1)
    X = X.astype({"size": "str", "code": "Int64"})
    X["x"] = np.arange(-150, 150) * 5 / 100 % 6 - 3
    X["x"] = X["x"].round(2)
    X.loc[::7, NAME], X.loc[::11, "size"], X.loc[::13, "code"] = "new", "XXL", 9
    gaps = np.random.default_rng(2).random(X.shape) < 0.2
    gaps[0] = True
    return X.mask(gaps)


@cache
def fitted(kind):
    """Shared between tests, so never change it."""
    name, settings = MODELS[kind]
    with warnings.catch_warnings(action="ignore"):
        return getattr(brl_pymc, name)(**settings).fit(*awkward_table())


def every_condition():
    """A list with each kind of test on each kind of column, whatever a fit would choose."""
    x, word, flag, size, day, code = learn_table(awkward_table()[0]).columns[:6]
    rules = (
        (Range(x, -0.3, 0.1), OneOf(flag, (1.0,))),
        (OneOf(word, (0.0, 4.0)), Missing(code, negated=True)),
        (Missing(x), OneOf(word, (2.0, 3.0), negated=True)),
        (Range(size, low=1.0), OneOf(code, (1.0,), negated=True)),
        (Range(day, 19730.0, 19745.0), Range(flag, high=0.5)),
        (Missing(day), Missing(word, negated=True)),
        (OneOf(size, (0.0,), negated=True), Range(x, low=1.1)),
        (Range(day, high=19740.0),),
    )
    shares = np.linspace([0.1, 0.9], [0.9, 0.1], len(rules) + 1)
    intervals = shares[..., None] + [-0.05, 0.05]
    return RuleList(rules, "y", np.array(["<b>", "a|b_"]), 100 * shares, shares, intervals)
