"""Models with one or two flexible terms, for either package. This imports neither.

Each takes `term(name, X, guide)`, where `guide` is the outcome on the term's scale, from which
pymc-bart takes its prior. It returns the names of the other parameters.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from scipy.special import expit

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "outcomes"
type Term = Callable[[str, pd.DataFrame, np.ndarray], Any]


def centre_effects(labels: Any) -> Any:
    codes, names = pd.factorize(labels)
    tau = pm.HalfNormal("tau", 1)
    return pm.Deterministic("centre", tau * pm.Normal("z", shape=len(names)))[codes]


def simulated_centres(term: Term) -> list[str]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 10)).round(2)).add_prefix("x")
    centre = rng.integers(20, size=len(X))
    truth = np.select([(X.x0 > 0) & (X.x1 > 0), X.x2 < -0.5, X.x3 > 1], [1.5, -1.5, 0.8], -0.3)
    y = rng.random(len(X)) < expit(truth + rng.normal(0, 0.6, 20)[centre])
    f = term("f", X, y.astype(float))
    pm.Bernoulli("y", logit_p=f + centre_effects(centre), observed=y)
    return ["tau", "centre"]


def indomethacin(term: Term) -> list[str]:
    X = pd.read_csv(DATA / "indomethacin.csv")
    y, treated, site = X.pop("outcome") == "1_yes", X.pop("rx") != "0_placebo", X.pop("site")
    f = term("f", X, y.to_numpy(float))
    effect = pm.Normal("effect", 0, 1) * (treated.to_numpy() - 0.5)
    pm.Bernoulli("y", logit_p=f + effect + centre_effects(site), observed=y)
    return ["effect", "tau", "centre"]


def wage(term: Term) -> list[str]:
    X = pd.read_csv(DATA / "wage.csv")
    y, year = np.log(X.pop("wage").to_numpy()), X.pop("year").to_numpy() - 2006
    mean = term("f", X, y) + pm.Normal("trend", 0, 0.1) * year
    pm.StudentT("y", nu=4, mu=mean, sigma=pm.HalfNormal("noise", 1), observed=y)
    return ["trend", "noise"]


def visits(term: Term) -> list[str]:
    X = pd.read_csv(DATA / "nmes_visits.csv")
    y = X.pop("visits").to_numpy()
    rate = pm.math.exp(term("f", X, np.log(y + 0.5)))
    pm.NegativeBinomial("y", mu=rate, alpha=pm.Exponential("dispersion", 0.2), observed=y)
    return ["dispersion"]


def concrete(term: Term) -> list[str]:
    X = pd.read_csv(DATA / "concrete.csv")
    y, age = X.pop("compressive_strength").to_numpy(), np.log(X.pop("age").to_numpy() / 28)
    mean = term("f", X, y) + pm.Normal("slope", 0, 20) * age
    pm.Normal("y", mean, pm.HalfNormal("noise", 20), observed=y)
    return ["slope", "noise"]


def gbsg(term: Term) -> list[str]:
    """Weibull survival, with one term for the baseline and one for the effect of treatment."""
    X = pd.read_csv(DATA / "gbsg.csv")
    years, event, treated = (X.pop(name).to_numpy() for name in ("rfstime", "status", "hormon"))
    years, guide = years / 365.25, event.astype(float)
    log_rate = term("f", X, guide - 2) + term("g", X, guide - guide.mean()) * (treated - 0.5)
    shape = pm.LogNormal("shape", 0, 0.5)
    log_hazard = log_rate + pm.math.log(shape) + (shape - 1) * np.log(years)
    pm.Potential("y", event * log_hazard - pm.math.exp(log_rate + shape * np.log(years)))
    return ["shape"]


MODELS = {
    model.__name__: model
    for model in (simulated_centres, indomethacin, wage, visits, concrete, gbsg)
}
