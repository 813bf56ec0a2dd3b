"""Effective draws a CPU second: ``python -m benchmarks.variable.speed brl|bart [MODEL ...]``.

Run ``bart`` with the Python of an environment that has pymc-bart. Each model prints a line of JSON.
"""

import json
import sys
import time
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

from .models import MODELS

CHAINS, TUNE, DRAWS, ROWS = 4, 500, 500, 200


def brl(name: str, X: pd.DataFrame, guide: np.ndarray) -> Any:
    from brl_pymc import BRL

    return BRL(name, X)


def bart(name: str, X: pd.DataFrame, guide: np.ndarray) -> Any:
    from pymc_bart import BART

    return BART(name, pd.get_dummies(X, drop_first=True).fillna(0).astype(float), guide)


def measure(package: str, name: str) -> dict[str, Any]:
    """The clock runs from the first draw of warm-up to the last draw, so compiling is apart."""
    clock: list[float] = []
    with pm.Model() as model:
        began = time.process_time()
        others = MODELS[name]({"brl": brl, "bart": bart}[package])
        idata = pm.sample(
            DRAWS,
            tune=TUNE,
            chains=CHAINS,
            cores=1,
            random_seed=0,
            quiet=True,
            compute_convergence_checks=False,
            callback=lambda **_: clock.append(time.process_time()),
        )
    terms = [idata.posterior[term].values for term in "fg" if term in model.named_vars]
    rows = np.random.default_rng(0).choice(terms[0].shape[-1], ROWS, replace=False)
    predictions = np.concatenate([term[..., rows] for term in terms], axis=-1)
    parameters = np.dstack([idata.posterior[other].values for other in others])
    figures = {"setup": clock[0] - began, "seconds": clock[-1] - clock[0]}
    for kind, draws in {"parameters": parameters, "predictions": predictions}.items():
        tree = az.from_dict({"posterior": {"x": draws}})
        ess = az.ess(tree)["x"].values
        figures |= {f"{kind}_least": ess.min(), f"{kind}_median": np.median(ess)}
        figures[f"{kind}_rhat"] = np.median(az.rhat(tree)["x"].values)
    return {"package": package, "model": name} | {k: round(v, 3) for k, v in figures.items()}


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        print(json.dumps(measure(sys.argv[1], name)), flush=True)
