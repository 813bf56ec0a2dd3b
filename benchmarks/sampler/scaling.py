"""Two cores against one, and ten times the rows."""

import resource
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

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


def _table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten numbers and ten categories, with labels from a list of five rules."""
    rng = np.random.default_rng(0)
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
    return X, rng.random(n_rows) < np.select(rules, [0.95, 0.1, 0.8, 0.25, 0.6], 0.4)


def _fit_rows(n_rows: int) -> dict:
    warnings.simplefilter("ignore", ConvergenceWarning)
    fixed = {"draws": 100, "proposals_per_draw": 200, "random_state": 0}
    BayesianRuleListClassifier(**fixed).fit(*_table(1000))
    X, y = _table(n_rows)
    start = process_time()
    model = BayesianRuleListClassifier(**fixed).fit(X, y)
    return {
        "rows": n_rows,
        "pool": len(model.antecedents_),
        "seconds": process_time() - start,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


def size_rows() -> Iterator[dict]:
    """A whole estimator fit at a fixed number of proposals, each in a process of its own."""
    for n_rows in (100_000, 1_000_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield process.submit(_fit_rows, n_rows).result()
