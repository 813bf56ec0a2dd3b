"""Synthetic tables of any shape."""

import numpy as np
import pandas as pd
from scipy.special import softmax

SHAPES = {
    "50 rows": {"rows": 50},
    "10,000 rows": {},
    "50,000 rows": {"rows": 50_000},
    "500,000 rows": {"rows": 500_000},
    "500 columns": {"columns": 500},
    "20 classes": {"classes": 20},
    "1% class": {"offset": 5.5},
    "pure noise": {"signal": 0.0},
}


def make_table(
    rows: int = 10_000,
    columns: int = 20,
    classes: int = 2,
    signal: float = 1.0,
    offset: float = 0.0,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.Series]:
    """Numbers and categories, with labels from a logistic model of five columns."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns))
    slopes = np.random.default_rng(0).normal(size=(5, classes)) * signal
    scores = values[:, :5] @ slopes + offset * (np.arange(classes) == 0)
    below = softmax(scores, axis=1).cumsum(axis=1)[:, :-1]
    X = pd.DataFrame(values.round(2)).add_prefix("x")
    for name in X.columns[::4]:
        X[name] = np.array(list("abcd"))[np.digitize(X[name], [-1, 0, 1])]
    return X, pd.Series((rng.random((rows, 1)) >= below).sum(axis=1), name="y")
