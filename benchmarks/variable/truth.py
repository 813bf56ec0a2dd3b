"""Known truths in a trial: ``python -m benchmarks.variable.truth [WORLD ...]``.

A real table gives the rows, and a boosted model of its outcome gives each a true baseline, which is
no rule list. Six columns of noise are added, half of the rows are treated, and outcomes are drawn
afresh. The model has a list for the baseline and a list for the effect.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingRegressor

import brl_pymc as brl

from .models import DATA

ROWS = 600
SAMPLING = {"draws": 150, "tune": 150, "chains": 2, "cores": 1, "quiet": True}
# The table, the likelihood, and the true effect where age is above its median, and the runs.
WORLDS = {
    "binary": (DATA.parent / "pima.csv", "bernoulli", 0.0, 20),
    "numbers": (DATA / "wage.csv", "normal", 0.0, 20),
    "counts": (DATA / "nmes_visits.csv", "negative binomial", 0.0, 20),
    "benefit": (DATA.parent / "pima.csv", "bernoulli", -2.0, 5),
}


def population(path: Any, likelihood: str, rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    y = y == y.max() if likelihood == "bernoulli" else y
    booster = HistGradientBoostingRegressor(max_iter=40, max_depth=3, min_samples_leaf=40)
    dense = pd.get_dummies(X).astype(float)
    mean = booster.fit(dense, y).predict(dense)
    if likelihood != "normal":
        mean = logit(mean.clip(0.02, 0.98)) if likelihood == "bernoulli" else np.log(mean)
    picked = rng.integers(len(X), size=20_000)
    noise = {f"noise{k}": rng.normal(size=len(picked)).round(2) for k in range(6)}
    return X.iloc[picked].reset_index(drop=True).assign(**noise), mean[picked]


def observe(likelihood: str, value: Any, truth: np.ndarray, rng: np.random.Generator) -> None:
    if likelihood == "bernoulli":
        pm.Bernoulli("y", logit_p=value, observed=pm.Data("o", rng.random(ROWS) < expit(truth)))
    elif likelihood == "normal":
        y = pm.Data("o", rng.normal(truth, 34))
        pm.Normal("y", value, pm.HalfNormal("noise", 100), observed=y)
    else:
        y = pm.Data("o", rng.poisson(np.exp(truth) * rng.gamma(1.2, 1 / 1.2, ROWS)))
        dispersion = pm.Exponential("dispersion", 0.2)
        pm.NegativeBinomial("y", mu=pm.math.exp(value), alpha=dispersion, observed=y)


def measure(world: str) -> pd.Series:
    path, likelihood, benefit, n_runs = WORLDS[world]
    rng = np.random.default_rng(0)
    X, baseline = population(path, likelihood, rng)
    effect, runs = benefit * (X["age"] > X["age"].median()).to_numpy(), []
    for run in range(n_runs):
        # The rows stay, so that the model is compiled once; treatments and outcomes are new.
        arm = rng.integers(2, size=ROWS) - 0.5
        with pm.Model():
            value = brl.BRL("f", X[:ROWS]) + brl.BRL("g", X[:ROWS]) * pm.Data("arm", arm)
            observe(likelihood, value, baseline[:ROWS] + effect[:ROWS] * arm, rng)
            idata = pm.sample(**SAMPLING, random_seed=run, compute_convergence_checks=False)
        figures = pd.Series(0, ["intervals", "covered", "rules", "with noise"])
        for name, truth in {"f": baseline, "g": effect}.items():
            printed = brl.fitted_list(brl.select_variable(idata, name))
            means = pd.Series(truth).groupby(printed.decision_rule(X)).mean()
            noisy = sum("noise" in text for text in printed.texts)
            figures += [len(means), means.between(*printed.intervals.T).sum(), len(printed), noisy]
        on_age = any(column.name == "age" for column in printed.columns)
        runs.append({**figures, "effect empty": not len(printed), "effect on age": on_age})
    return pd.DataFrame(runs).sum()


if __name__ == "__main__":
    for world in sys.argv[1:] or WORLDS:
        print(world, measure(world).to_dict(), flush=True)
