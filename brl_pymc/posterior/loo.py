"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, in bounded memory."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDDataLOO

from ..data.limits import MAX_ROWS
from .draws import as_posterior
from .predictions import Ensemble, as_matches, distinct_rows

FEWEST_DRAWS = 100
_ROWS_AT_ONCE = 4096
_NO_SPREAD = 1e-9


def loo(source: Any) -> ELPDDataLOO:
    """What ``az.loo`` gives, without ever holding a log likelihood for every draw and row.

    The pool and the prior are taken as given. If they were chosen from the labels, as they are by
    default, the estimate is hopeful: compare such models on refitted folds.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``

    Returns
    -------
    ELPDData
        With pointwise values, so ``az.compare`` takes it. It rests on up to 1,000 evenly spaced
        draws. A row of weight w stands in it w times, and is left out one copy at a time.
    """
    posterior = as_posterior(source)
    bits, labels, weights = posterior.training
    ensemble = Ensemble.of(posterior)
    n_draws, n_classes = len(ensemble.lists), len(posterior.classes)
    if n_draws < FEWEST_DRAWS:
        raise ValueError(f"LOO needs at least {FEWEST_DRAWS} draws, but there are {n_draws}.")
    if weights.sum() > MAX_ROWS:
        raise ValueError(f"LOO takes at most {MAX_ROWS:,} rows, and the weights stand for more.")

    packed, groups = distinct_rows(bits[ensemble.used], len(labels))
    kinds, kind_of_row = np.unique(groups * n_classes + labels, return_inverse=True)
    scores = []
    for some in np.array_split(kinds, len(kinds) // _ROWS_AT_ONCE + 1):
        group, label = np.divmod(some, n_classes)
        for rows, draws in ensemble.blocks(as_matches(packed[group], len(ensemble.used))):
            scores.append(_leave_out(np.log(draws[:, np.arange(draws.shape[1]), label[rows]].T)))
    elpd, pareto_k, p_loo = np.hstack(scores)[:, kind_of_row.repeat(weights.astype(np.int64))]

    good_k = min(1 - 1 / np.log10(n_draws), 0.7)
    if doubtful := int((pareto_k > good_k).sum()):
        warnings.warn(
            f"LOO is unreliable for {doubtful:,} of {len(elpd):,} rows (Pareto k above "
            f"{good_k:.2f}), which the posterior leans on heavily; see .pareto_k.",
            stacklevel=2,
        )
    return ELPDDataLOO(
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float(p_loo.sum()),
        n_samples=n_draws,
        n_data_points=len(elpd),
        scale="log",
        warning=bool(doubtful),
        good_k=good_k,
        elpd_i=xr.DataArray(elpd, dims="row", name="y"),
        pareto_k=xr.DataArray(pareto_k, dims="row", name="y"),
    )


def _leave_out(log_likelihood: np.ndarray) -> np.ndarray:
    """From (row, draw), each row's elpd, Pareto k and effective parameters, as (3, row)."""
    scores = np.zeros((3, len(log_likelihood)))
    scores[0] = log_likelihood[:, 0]
    varies = np.ptp(log_likelihood, axis=1) > _NO_SPREAD  # ArviZ refuses a constant row
    if varies.any():
        scores[:, varies] = array_stats.loo(log_likelihood[varies], chain_axis=None, draw_axis=-1)
    return scores
