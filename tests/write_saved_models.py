"""Add the current format's fixtures to tests/saved: ``python -m tests.write_saved_models``.

Never rewrite the folder of a format that has been released.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from brl_pymc import BayesianRuleListRegressor, BayesianRuleListSurvival
from brl_pymc.estimators import portable
from brl_pymc.output.model_file import FORMAT_VERSION
from tests.awkward import awkward_rows, awkward_table, fitted

SAVED = Path(__file__).parent / "saved"
BRIEF = {"chains": 2, "draws": 10, "random_state": 0}


def small_fits():
    X, y = awkward_table()
    yield "list", clone(fitted("list")).set_params(**BRIEF).fit(X, y)
    for kind in "naive", "tan", "blanket":
        yield kind, clone(fitted(kind)).fit(X, y)
    rng = np.random.default_rng(0)
    rates = np.exp(y.factorize()[0])
    yield "normal", BayesianRuleListRegressor(**BRIEF).fit(X, rng.normal(rates))
    yield "poisson", BayesianRuleListRegressor(family="poisson", **BRIEF).fit(X, rng.poisson(rates))
    times = rng.exponential(1 / rates)
    censored = pd.DataFrame({"time": times.clip(max=1), "event": times < 1})
    yield "survival", BayesianRuleListSurvival(**BRIEF).fit(X, censored)


def predictions(model, rows):
    return pd.DataFrame(getattr(model, "predict_proba", model.predict)(rows))


if __name__ == "__main__":
    portable._NETWORK_DRAWS = 1
    folder = SAVED / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    rows = awkward_rows()[::10]
    rows.to_parquet(folder / "rows.parquet")
    for kind, model in small_fits():
        model.save(folder / f"{kind}.nc")
        predictions(model, rows).to_csv(folder / f"{kind}.csv", index=False)
