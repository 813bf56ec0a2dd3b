"""Simulation-based calibration: ``python -m benchmarks.variable.calibration [REPEATS]``.

Each repeat draws every parameter from the default prior, simulates outcomes, and ranks the truth
among thinned posterior draws. The ranks are uniform if the sampler is right.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from pymc.step_methods import CompoundStep
from scipy.stats import chisquare

from brl_pymc import BRL, BRLStep

ROWS, CENTRES, TUNE, KEPT, THIN, BINS = 120, 4, 120, 19, 10, 10
FIGURES = ["length", "mu", "sigma", "tau", "first row", "row contrast", "log likelihood"]


def build(rng: np.random.Generator) -> tuple[pm.Model, list[Any]]:
    """A logistic model with centre effects, and the figures to rank."""
    X = pd.DataFrame({"a": rng.normal(size=ROWS).round(1), "b": rng.integers(4, size=ROWS)})
    X["c"] = rng.choice([*"pqr"], ROWS)
    with pm.Model() as model:
        f, tau = BRL("f", X), pm.HalfNormal("tau")
        logit = f + tau * pm.Normal("z", shape=CENTRES)[np.arange(ROWS) % CENTRES]
        outcome = pm.Data("outcome", np.zeros(ROWS, int))
        pm.Bernoulli("y", logit_p=logit, observed=outcome)
    fit = pm.logp(pm.Bernoulli.dist(logit_p=logit), outcome).sum()
    own = [model[f"f_{part}"] for part in ("length", "mu", "sigma")]
    return model, [*own, tau, f[0], f[0] - f[1], fit]


def main(repeats: int) -> None:
    rng = np.random.default_rng(0)
    model, figures = build(rng)
    with model:
        prior = pm.sample_prior_predictive(repeats, random_seed=0)
        # One step serves all repeats, since pm.sample would compile for each.
        step = CompoundStep([BRLStep(), pm.NUTS([model["tau"], model["z"]])])
        outputs = model.replace_rvs_by_values(figures)
        measure = model.compile_fn(outputs, inputs=model.value_vars, on_unused_input="ignore")
    start, fresh, ranks = model.initial_point(), step.sampling_state, []
    for repeat in range(repeats):
        drawn = {name: each.values[0, repeat] for name, each in prior["prior"].items()}
        truth = {name: (drawn | {"tau_log__": np.log(drawn["tau"])})[name] for name in start}
        model.set_data("outcome", prior["prior_predictive"]["y"].values[0, repeat])
        step.sampling_state, point, draws = fresh, start, []
        step.setup_chain(rng, TUNE, KEPT * THIN)
        for number in range(1, TUNE + KEPT * THIN + 1):
            point = step.step(point)[0]
            if number == TUNE:
                step.stop_tuning()
            if number > TUNE and (number - TUNE) % THIN == 0:
                draws.append(measure(point))
        gaps = np.array(draws) - np.array(measure(truth))
        ranks.append((gaps < 0).sum(axis=0) + rng.integers((gaps == 0).sum(axis=0) + 1))
    for name, column in zip(FIGURES, np.transpose(ranks), strict=True):
        counts = np.bincount(column * BINS // (KEPT + 1), minlength=BINS)
        print(f"{name:15} {counts}  p = {chisquare(counts).pvalue:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
