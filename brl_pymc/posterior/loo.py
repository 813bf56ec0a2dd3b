"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, in bounded memory."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDDataLOO

from ..data.limits import MAX_ROWS
from .counts import rule_counts
from .draws import Posterior, as_posterior
from .predictions import Ensemble, as_matches, distinct_rows

FEWEST_DRAWS = 100
_ROWS_AT_ONCE = 4096
EVEN_ENOUGH = 0.25  # weights that keep this share of the draws effective need no smoothing
_SHORTEST_TAIL = FEWEST_DRAWS // 5


def loo(source: Any) -> ELPDDataLOO:
    """What ``az.loo`` estimates, without ever holding a log likelihood for every draw and row.

    Theta is summed out exactly, unless alpha is random, so only the lists are reweighted.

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
        A row whose weights are even enough to need no smoothing has a Pareto k of 0.
    """
    posterior = as_posterior(source)
    weights, ensemble = posterior.training.weights, Ensemble.of(posterior)
    n_draws = len(ensemble.lists)
    if n_draws < FEWEST_DRAWS:
        raise ValueError(f"LOO needs at least {FEWEST_DRAWS} draws, but there are {n_draws}.")
    if weights.sum() > MAX_ROWS:
        raise ValueError(f"LOO takes at most {MAX_ROWS:,} rows, and the weights stand for more.")

    elpd, pareto_k, p_loo = _pointwise(posterior, ensemble).repeat(weights.astype(np.int64), axis=1)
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


def _pointwise(posterior: Posterior, ensemble: Ensemble) -> np.ndarray:
    """Each training row's elpd, Pareto k and effective parameters, as (3, row)."""
    bits, labels, _ = posterior.training
    n_classes = len(posterior.classes)
    packed, groups = distinct_rows(bits[ensemble.used], len(labels))
    kinds, kind_of_row = np.unique(groups * n_classes + labels, return_inverse=True)
    chances, scores = _chances(posterior, ensemble), np.empty((3, len(kinds)))
    for code in range(n_classes):
        of_class = replace(ensemble, theta=np.ascontiguousarray(chances[:, :, code]))
        members = np.flatnonzero(kinds % n_classes == code)
        for some in np.array_split(members, len(members) // _ROWS_AT_ONCE + 1):
            matches = as_matches(packed[kinds[some] // n_classes], len(ensemble.used))
            for rows, draws in of_class.blocks(matches):
                elpd, pareto_k = _leave_out(draws[..., 0])
                scores[:, some[rows]] = elpd, pareto_k, np.log(draws[..., 1].mean(axis=0)) - elpd
    return scores[:, kind_of_row]


def _chances(posterior: Posterior, ensemble: Ensemble) -> np.ndarray:
    """A training row's probability without and with itself counted, as (draw, rule, class, 2)."""
    if posterior.is_random("alpha"):
        return np.stack([ensemble.theta] * 2, axis=-1)
    counts, alpha = rule_counts(posterior, ensemble), posterior.alpha
    totals = counts.sum(axis=2, keepdims=True)
    chances = [
        (np.maximum(counts - own, 0) + alpha) / (np.maximum(totals - own, 0) + alpha.sum())
        for own in (1, 0)
    ]
    return np.stack(chances, axis=-1)


def _leave_out(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From probabilities (draw, row), each row's elpd and Pareto k."""
    weights = 1 / chances
    means = weights.mean(axis=0)
    elpd, pareto_k = -np.log(means), np.zeros(len(means))
    uneven = means**2 < EVEN_ENOUGH * (weights**2).mean(axis=0)
    # Weights whose largest value recurs this often have no tail, and ArviZ refuses them.
    uneven &= (weights == weights.max(axis=0)).sum(axis=0) < _SHORTEST_TAIL
    if uneven.any():
        logs = np.log(chances[:, uneven].T)
        elpd[uneven], found, _ = array_stats.loo(logs, chain_axis=None, draw_axis=-1)
        pareto_k[uneven] = np.where(np.isnan(found), np.inf, found)  # a few spikes fit no tail
    return elpd, pareto_k
