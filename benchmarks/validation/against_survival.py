"""The Rotterdam list on the GBSG patients, scored by us and by R's survival package.

Run as ``python -m benchmarks.validation.against_survival``.
"""

import numpy as np
import pandas as pd

import brl_pymc as brl

from ..accuracy.tables import DATA
from .against_rms import show_beside

HORIZON = 1826.25  # five years, in days
SIZES = ["<=20", "20-50", ">50"]


def main() -> None:
    rotterdam = brl.read_table(DATA / "outcomes/rotterdam.csv", types={"size": SIZES})
    gbsg = brl.read_table(DATA / "outcomes/gbsg.csv")
    gbsg["size"] = pd.cut(gbsg["size"], [0, 20, 50, np.inf], labels=SIZES)
    X, y = gbsg.iloc[:, :-2], gbsg.iloc[:, -2:].set_axis(["time", "event"], axis=1)
    rotterdam = rotterdam[rotterdam["nodes"] > 0]
    model = brl.BayesianRuleListSurvival(horizon=HORIZON, random_state=0, n_jobs=1)
    model.fit(rotterdam[X.columns], rotterdam[["dtime", "death"]])

    ours = brl.evaluate(model, X, y).metrics["estimate"].to_dict()
    outcome, ones = model.outcome(y), np.ones(len(y))
    sampling, predicted = outcome.sampling(ones, None, "auto"), outcome.predict(model, X)
    ours["concordance_se"] = outcome.estimates(predicted, sampling)["concordance"].variance ** 0.5
    ours["observed_se"] = outcome.observed(0, ones).estimate(sampling).variance ** 0.5
    show_beside(ours, "survival.R", y.assign(risk=predicted[:, 0], horizon=HORIZON))


if __name__ == "__main__":
    main()
