"""What the prior expects before it sees the labels, beside what was found."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from ..posterior.draws import PRIOR_PARAMETERS, Training, as_posterior
from ..posterior.predictions import central_interval
from ..posterior.subsample import plain_rows, take_rows
from .build import build_model, model_arguments

DRAWS = 500
_MOST_ROWS = 2_000


def prior_check(source: Any, *, random_state: Any = 0) -> pd.DataFrame:
    """Lists and labels from `pm.sample_prior_predictive`, beside the posterior and the real labels.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
        It may have the built-in hyperpriors, but none of your own.
    random_state : int or Generator, optional

    Returns
    -------
    DataFrame
        For the number of rules, their conditions, and each class's share or else the mean: the
        ``prior_mean`` and 95% range (``lower``, ``upper``); what was ``found``, which is the
        posterior mean or the real share; and whether that is ``within`` the range.
    """
    posterior = as_posterior(source)
    problem = model_arguments(posterior)
    if any(map(posterior.has_own_hyperprior, PRIOR_PARAMETERS)):
        raise ValueError(
            "The draws do not hold their hyperpriors; call pm.sample_prior_predictive on the model."
        )
    rng, pool, labels = np.random.default_rng(random_state), posterior.basis, posterior.labels
    rows = plain_rows(labels.weights, _MOST_ROWS, rng)
    codes, ones = labels.codes[rows], np.ones(len(rows))
    problem["X"] = Training(take_rows(problem["X"].bits, np.arange(len(pool)), rows), codes, ones)
    problem["y"] = replace(labels.take(rows), weights=ones)
    with pm.Model(model=None):
        build_model(**problem)
        drawn = pm.sample_prior_predictive(
            DRAWS, random_seed=rng, compile_kwargs={"mode": "FAST_COMPILE"}
        )

    prior, y = drawn["prior"], drawn["prior_predictive"]["y"].values[0]
    conditions = [
        group["cardinalities"].values.sum(axis=2) for group in (prior, posterior.idata["posterior"])
    ]
    quantities = {
        "rules": (prior["length"].values[0], posterior.lengths.mean()),
        "conditions": (conditions[0][0], conditions[1].mean()),
    }
    if posterior.family and posterior.family.name != "survival":  # drawn times are not censored
        mean = np.average(posterior.training.labels[:, 0], weights=labels.weights)
        quantities[f"mean of {labels.name}"] = y.mean(axis=1), mean
    for code, label in enumerate(() if posterior.family else labels.classes):
        share = np.average(labels.codes == code, weights=labels.weights)
        quantities[f"share of {labels.name} = {label}"] = (y == code).mean(axis=1), share
    lines = [
        (draws.mean(), *central_interval(draws), found) for draws, found in quantities.values()
    ]
    frame = pd.DataFrame(lines, list(quantities), ["prior_mean", "lower", "upper", "found"])
    return frame.assign(within=frame["found"].between(frame["lower"], frame["upper"]))
