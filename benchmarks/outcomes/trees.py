"""``python -m benchmarks.outcomes.trees RESULTS [TABLE...]``; a stopped run carries on.

It needs scikit-survival, and R with rpart, survival and MASS.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeRegressor
from sksurv.metrics import concordance_index_censored
from sksurv.tree import SurvivalTree
from sksurv.util import Surv

from brl_pymc import BayesianRuleListRegressor, BayesianRuleListSurvival, allow_unfamiliar_rows

from .tables import TABLES

N_FOLDS = 5
SHORT_RUN = {"draws": 125, "proposals_per_draw": 1500}
GRID = {"max_leaf_nodes": [2, 4, 8, 16, 32, 128], "min_samples_leaf": [5, 20]}
PAIRS = [("list", "rpart"), ("list", "tree"), ("average", "rpart tuned"), ("average", "tree tuned")]


def rule_list(family: str, **settings: Any) -> Any:
    if family == "survival":
        return BayesianRuleListSurvival(**settings)
    return BayesianRuleListRegressor(family, **settings)


def score(family: str, y: Any, predicted: np.ndarray) -> float:
    """Root mean squared error, Poisson deviance of rates, or Harrell's concordance."""
    if family == "survival":
        return concordance_index_censored(y["event"], y["time"], predicted)[0]
    if family == "poisson":
        return mean_poisson_deviance(y.iloc[:, 0], predicted * y.iloc[:, 1])
    return root_mean_squared_error(y, predicted)


def python_trees(family: str, X: Any, y: Any, X_new: Any, leaves: int) -> dict[str, np.ndarray]:
    """scikit-learn's tree, or scikit-survival's: with so many leaves, and tuned."""
    tree, scoring, weights = DecisionTreeRegressor(), "neg_mean_squared_error", {}
    if family == "survival":
        tree, scoring, y = (
            SurvivalTree(low_memory=True),
            None,
            Surv.from_dataframe("event", "time", y),
        )
    elif family == "poisson":
        tree, scoring = DecisionTreeRegressor(criterion="poisson"), "neg_mean_poisson_deviance"
        y, weights = y.iloc[:, 0] / y.iloc[:, 1], {"sample_weight": y.iloc[:, 1]}
    tree.set_params(random_state=0, min_samples_leaf=7, max_leaf_nodes=max(leaves, 2))
    tuned = GridSearchCV(tree, GRID, scoring=scoring, cv=KFold(3, shuffle=True, random_state=0))
    fits = {"tree": tree, "tree tuned": tuned}
    return {name: fit.fit(X, y, **weights).predict(X_new) for name, fit in fits.items()}


def rpart(family: str, X: Any, y: Any, folds: np.ndarray, leaves: list[int]) -> pd.DataFrame:
    outcomes = pd.DataFrame(y).astype(float).to_numpy().T
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        X.assign(fold=folds, first=outcomes[0], second=outcomes[-1]).to_csv(file.name, index=False)
        script = Path(__file__).with_name("rpart.R")
        text = subprocess.check_output(["Rscript", script, family, file.name, *map(str, leaves)])
    return pd.read_csv(StringIO(text.decode())).set_axis(["rpart", "rpart tuned"], axis=1)


def compare(name: str) -> dict[str, Any]:
    family, X, y = TABLES[name]()
    folds = np.random.default_rng(0).permutation(len(X)) % N_FOLDS
    numbers, leaves, by_fold = pd.get_dummies(X, dtype=float), [], []
    for held in (folds == fold for fold in range(N_FOLDS)):
        model = rule_list(family, random_state=0, **SHORT_RUN).fit(X[~held], y[~held])
        leaves.append(len(model.rule_list_) + 1)
        found = {"list": model.predict(X[held])}
        found["average"] = model.set_params(predict_with="posterior").predict(X[held])
        trees = python_trees(family, numbers[~held], y[~held], numbers[held], leaves[-1])
        by_fold.append(pd.DataFrame(found | trees, np.flatnonzero(held)))
    predicted = pd.concat(by_fold).sort_index().join(rpart(family, X, y, folds, leaves))
    scores = {
        method: np.mean([score(family, y[folds == k], each[folds == k]) for k in range(N_FOLDS)])
        for method, each in zip(predicted, predicted.to_numpy().T, strict=True)
    }
    return {"family": family, "rows": len(X), "leaves": np.mean(leaves), **scores}


def main() -> None:
    folder, names = Path(sys.argv[1]), sys.argv[2:] or list(TABLES)
    folder.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")  # short runs do not converge
    for name in names:
        if not (path := folder / f"{name}.json").exists():
            with allow_unfamiliar_rows():
                path.write_text(json.dumps(compare(name)))
    table = pd.DataFrame([json.loads((folder / f"{n}.json").read_text()) for n in names], names)
    print(table.round(4).to_string())
    signs = np.where(table["family"] == "survival", -1, 1)
    for ours, theirs in PAIRS:
        wins = (signs * (table[theirs] - table[ours]) > 0).sum()
        print(f"The {ours} beats {theirs} on {wins} of {len(table)} tables.")


if __name__ == "__main__":
    main()
