"""What evaluate and validate cost: ``python -m benchmarks.validation.speed [--cores]``."""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import brl_pymc as brl

from .worlds import draw, population


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    job()
    return clock() - began


class Timed(brl.BayesianRuleListClassifier):
    """Adds up the CPU seconds of its fits."""

    spent = 0.0

    def fit(self, X, y, sample_weight=None):
        Timed.spent += seconds(partial(super().fit, X, y, sample_weight))
        return self


def main() -> None:
    X, y, _ = draw("simple", 1000, 0)
    rows, risks = population("simple", 0, 1_000_000)
    labels = np.random.default_rng(0).random(len(rows)) < risks
    for model in brl.BayesianRuleListClassifier(random_state=0, n_jobs=1), brl.TANClassifier():
        job = partial(brl.evaluate, model.fit(X, y), rows, labels)
        groups = np.arange(len(rows)) // 4
        times = seconds(job), seconds(partial(job, by="region", groups=groups))
        print(
            type(model).__name__, "evaluate: {:.2f} s; with by and groups {:.2f} s".format(*times)
        )

    rng = np.random.default_rng(0)
    true, lost = rng.exponential(1 / risks), rng.uniform(0, 6, len(rows))
    times = pd.DataFrame({"time": np.minimum(true, lost), "event": true <= lost})
    for model, target in [
        (brl.BayesianRuleListRegressor(), rng.normal(3 * risks)),
        (brl.BayesianRuleListRegressor(family="poisson"), rng.poisson(3 * risks)),
        (brl.BayesianRuleListSurvival(), times),
    ]:
        model.set_params(random_state=0, n_jobs=1).fit(rows[:500], target[:500])
        print(model, f"evaluate: {seconds(partial(brl.evaluate, model, rows, target)):.2f} s")

    job = partial(brl.validate, X=X, y=y, progress=False)
    total = seconds(partial(job, Timed(n_jobs=1)))
    print(f"validate: {total:.1f} s, of which the list's fits {Timed.spent:.1f} s")
    # The first run on two cores starts the workers. The machine must be otherwise idle.
    for n_jobs in (1, 2, 2) if "--cores" in sys.argv else ():
        in_parallel = partial(job, brl.BayesianRuleListClassifier(n_jobs=1), n_jobs=n_jobs)
        print(f"n_jobs={n_jobs}: {seconds(in_parallel, time.perf_counter):.1f} s of wall time")


if __name__ == "__main__":
    main()
