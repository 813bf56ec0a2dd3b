"""A population whose true risks are known, and four ways of sampling it."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

DESIGNS = ("simple", "survey", "case-control", "visits")
_POPULATION = 40_000


class Sample(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    options: dict[str, Any]  # of fit, evaluate and validate


def population(
    design: str, seed: int, n_rows: int = _POPULATION
) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows, and each one's true risk. Half of the columns are noise."""
    rng = np.random.default_rng([seed, 1])
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)).round(2)).add_prefix("x")
    X["region"] = rng.choice(["north", "south", "west"], n_rows, p=[0.6, 0.3, 0.1])
    return X, true_risks(design, X)


def true_risks(design: str, X: pd.DataFrame) -> np.ndarray:
    odds = X["x0"] + 1.2 * (X["x1"] > 0.5) + 0.6 * (X["region"] == "north")
    return expit(odds.to_numpy() - (4.8 if design == "case-control" else 1.5))


def draw(design: str, n_rows: int, seed: int) -> Sample:
    """A sample, with what a user would know of how it was drawn."""
    rng = np.random.default_rng([seed, 2])
    X, risks = population(
        design, seed + 1, 20 * n_rows if design != "case-control" else _POPULATION
    )
    y, options = rng.random(len(X)) < risks, {}
    rows = np.arange(n_rows)
    if design == "survey":  # small regions, the ill, and some at random are oversampled
        chances = X["region"].map({"north": 1, "south": 3, "west": 8}).to_numpy() * (1 + y / 2)
        chances = chances * rng.lognormal(0, 0.4, len(X))
        rows = np.flatnonzero(rng.random(len(X)) < n_rows * chances / chances.sum())
        options = {"sample_weight": 1 / chances[rows]}
    elif design == "case-control":
        rows = np.r_[np.flatnonzero(y)[: n_rows // 2], np.flatnonzero(~y)[: n_rows // 2]]
        options = {"sample_weight": np.where(y[rows], _prevalence(), 1 - _prevalence())}
    elif design == "visits":  # one outcome for each person, and noise that changes between visits
        rows = np.repeat(rows[: n_rows // 2], rng.integers(1, 10, n_rows // 2))
        options = {"groups": rows}
    X = X.iloc[rows].reset_index(drop=True)
    if design == "visits":
        X["x5"] = rng.normal(size=len(X)).round(2)
    return Sample(X, y[rows], options)


@cache
def _prevalence() -> float:
    return float(population("case-control", 0, 400_000)[1].mean())


def true_auc(predicted: np.ndarray, risks: np.ndarray) -> float:
    """The AUC that these predictions have in the population."""
    distinct, places = np.unique(predicted, return_inverse=True)
    weights = np.r_[np.bincount(places, risks), np.bincount(places, 1 - risks)]
    labels = np.repeat([1, 0], len(distinct))
    return roc_auc_score(labels, np.tile(distinct, 2), sample_weight=weights)
