"""The tables, their folds, and scores kept on disk so that a run can be resumed."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

DATA = Path(__file__).parents[3] / "shared" / "data"
N_FOLDS = 5
SIZES = (5, 10, 20)  # in conditions, or in the splits of a tree


def shared_names() -> list[str]:
    return sorted(path.stem for path in DATA.glob("*.csv") if path.stem != "baselines")


def public_names() -> list[str]:
    """All public tables. The printed list's defaults were chosen on those at even places."""
    return sorted([*shared_names(), *(f"field/{path.stem}" for path in DATA.glob("field/*.csv"))])


def _friedman() -> tuple[np.ndarray, np.ndarray]:
    X, response = datasets.make_friedman1(3000, noise=2.0, random_state=0)
    return X, response > 16


def _odd_digits() -> tuple[np.ndarray, np.ndarray]:
    X, digit = datasets.load_digits(return_X_y=True)
    return X, digit % 2


OTHERS = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast_diagnostic": lambda: datasets.load_breast_cancer(return_X_y=True),
    "odd_digits": _odd_digits,
    "friedman": _friedman,
    "wide": lambda: datasets.make_classification(
        1000, 500, n_informative=5, n_redundant=5, weights=[0.8], random_state=0
    ),
}


def load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The inputs, and the classes as 0, 1, ..."""
    if name in OTHERS:
        X, y = OTHERS[name]()
        return pd.DataFrame(X).add_prefix("x"), y.astype(int)
    table = pd.read_csv(DATA / f"{name}.csv", keep_default_na=False, na_values=[""])
    return table.iloc[:, :-1], pd.factorize(table.iloc[:, -1], sort=True)[0]


def scores(y: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    ranked = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    return {
        "auc": roc_auc_score(y, ranked, multi_class="ovr"),
        "accuracy": float(np.mean(probabilities.argmax(axis=1) == y)),
        "log_loss": log_loss(y, probabilities),
    }


def record_path(results: Path, model: str, name: str, fold: int) -> Path:
    return results / f"{model}.{Path(name).name}.{fold}.json"


def run_folds(results: Path, model: str, name: str, evaluate: Callable[..., dict]) -> None:
    """Keep ``evaluate(fold, X_train, y_train, X_test, y_test)`` for each fold not yet done."""
    X, y = load(name)
    folds = StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(X, y)
    for fold, (train, test) in enumerate(folds):
        path = record_path(results, model, name, fold)
        if not path.exists():
            record = evaluate(fold, X.iloc[train], y[train], X.iloc[test], y[test])
            path.write_text(json.dumps({"model": model, "table": name, "fold": fold, **record}))
