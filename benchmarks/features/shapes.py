"""Synthetic tables, each awkward in one way."""

import numpy as np
import pandas as pd
from scipy.special import softmax

SHAPES = {
    "50-rows": {"rows": 50},
    "5k-rows": {},
    "50k-rows": {"rows": 50_000},
    "500k-rows": {"rows": 500_000},
    "500-columns": {"columns": 500},
    "20-classes": {"classes": 20},
    "rare-class": {"offset": 5.5},
    "10k-categories": {"rows": 50_000, "categories": 10_000},
    "half-missing": {"missing": 0.5},
    "noise": {"signal": 0.0},
}
TENFOLD = {"50k-rows": "5k-rows", "500k-rows": "50k-rows"}


def make_table(
    rows: int = 5_000,
    columns: int = 20,
    classes: int = 2,
    signal: float = 1.0,
    offset: float = 0.0,
    categories: int = 0,
    missing: float = 0.0,
) -> tuple[pd.DataFrame, pd.Series]:
    """Numbers and words that share a hidden cause; labels from a logistic model of five."""
    rng = np.random.default_rng(0)
    slopes = rng.normal(size=(5, classes)) * signal
    values = 0.8 * rng.normal(size=(rows, columns)) + 0.6 * rng.normal(size=(rows, 1))
    scores = values[:, :5] @ slopes + offset * (np.arange(classes) == 0)
    below = softmax(scores, axis=1).cumsum(axis=1)[:, :-1]
    y = pd.Series((rng.random((rows, 1)) >= below).sum(axis=1), name="y")
    X = pd.DataFrame(values.round(2)).add_prefix("x")
    for name in X.columns[::4]:
        X[name] = np.array(list("abcd"))[np.digitize(X[name], [-1, 0, 1])]
    if categories:
        X["shop"] = [f"shop {row % categories}" for row in range(rows)]
    return X.mask(rng.random(X.shape) < missing), y
