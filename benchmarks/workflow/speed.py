"""CPU seconds and peak memory of everything that follows a fit.

Run as ``python -m benchmarks.workflow.speed [SHAPE ...]``.
"""

import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import brl_pymc as brl

from .tables import SHAPES, make_table

PRIOR = {"expected_length": 5, "expected_cardinality": 1, "alpha": 1}


def seconds(job: Callable[[], Any]) -> float:
    start = time.process_time()
    job()
    return round(time.process_time() - start, 2)


def megabytes(job: Callable[[], Any]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6)


def measure(page: Path, **shape: Any) -> dict[str, float]:
    X, y = make_table(**shape)
    # A short run with no pilot runs: these costs do not depend on convergence.
    model = brl.BayesianRuleListClassifier(
        antecedents=brl.mine_antecedents(X, y),
        **PRIOR,
        draws=500,
        proposals_per_draw=100,
        random_state=0,
    ).fit(X, y)
    network = brl.TANClassifier().fit(X, y)
    jobs = {
        "report": lambda: model.report(page),
        "inclusion": lambda: brl.inclusion_probabilities(model, "group"),
        "checks": lambda: brl.predictive_checks(model),
        "sensitivity": lambda: brl.prior_sensitivity(model),
        "loo": lambda: brl.loo(model),
        "TAN report": lambda: network.report(page, X, y),
    }
    figures = {"rules": len(model.rule_list_)} | {name: seconds(job) for name, job in jobs.items()}
    return figures | {f"{name} MB": megabytes(jobs[name]) for name in ("report", "loo")}


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        measure(page, rows=200)  # imports and compiling
        table = {name: measure(page, **SHAPES[name]) for name in sys.argv[1:] or SHAPES}
    print(pd.DataFrame.from_dict(table, orient="index").to_string())


if __name__ == "__main__":
    main()
