"""Two cores against one, and default fits on many rows."""

import resource
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

from brl_pymc import BayesianRuleListClassifier

from .problems import load


def core_rows() -> Iterator[dict]:
    """The one table in wall time, which needs two idle cores."""
    fits = {"short": ("pima", {}), "long": ("spambase", {"draws": 500, "proposals_per_draw": 8000})}
    for label, (name, options) in fits.items():
        walls = {}
        for n_jobs in (1, 2) * (3 if label == "short" else 1):
            problem, start = load(name), perf_counter()
            problem.fit(n_jobs=n_jobs, random_state=0, **options)
            walls[n_jobs] = min(walls.get(n_jobs, np.inf), perf_counter() - start)
        yield {
            "fit": label,
            "one core s": walls[1],
            "two s": walls[2],
            "ratio": walls[1] / walls[2],
        }


def _planted(rng: np.random.Generator, n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten numbers and ten categories, with risks from a list of five rules."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 10))).add_prefix("n")
    for number in range(10):
        X[f"c{number}"] = pd.Categorical.from_codes(rng.integers(5, size=n_rows), list("abcde"))
    rules = [
        (X.n0 > 1) & (X.c0 == "a"),
        X.n1 < -1,
        (X.c1 == "b") & (X.n2 > 0),
        X.c2 == "c",
        X.n3 > 0.5,
    ]
    return X, np.select(rules, [0.95, 0.1, 0.8, 0.25, 0.6], 0.4)


def _logistic(rng: np.random.Generator, n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten numbers, with slopes from 1 to 0.1."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 10))).add_prefix("n")
    return X, expit(X.to_numpy() @ np.linspace(1, 0.1, 10))


TRUTHS = {"planted": _planted, "logistic": _logistic}
SIZES = [f"{truth}:{n_rows}" for n_rows in (10**4, 10**5, 10**6) for truth in TRUTHS]


def _fit_rows(name: str) -> dict:
    warnings.simplefilter("ignore", ConvergenceWarning)
    truth, n_rows = name.split(":")
    rng = np.random.default_rng(0)
    (X, risk), (new, new_risk) = (TRUTHS[truth](rng, n) for n in (int(n_rows), 50_000))
    y, new_y = rng.random(len(X)) < risk, rng.random(len(new)) < new_risk
    BayesianRuleListClassifier(draws=10).fit(X[:200], y[:200])  # loads the compiled code
    start = process_time()
    model = BayesianRuleListClassifier(random_state=0).fit(X, y)
    seconds, report = process_time() - start, model.convergence_
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    aucs = {
        way: roc_auc_score(new_y, model.set_params(predict_with=way).predict_proba(new)[:, 1])
        for way in ("list", "posterior")
    }
    return {
        "problem": name,
        "seconds": seconds,
        "peak GB": peak,
        "converged": report.converged,
        "chains": report.chains,
        "rules": len(model.rule_list_),
        **aucs,
        "truth": roc_auc_score(new_y, new_risk),
    }


def size_rows(names: list[str]) -> Iterator[dict]:
    """A default fit, in a process of its own, and its AUC on 50,000 new rows."""
    for name in names:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield process.submit(_fit_rows, name).result()
