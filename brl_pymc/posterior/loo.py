"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, in bounded memory."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDDataLOO
from scipy.special import logsumexp

from ..data.bitsets import transpose
from ..data.limits import MAX_ROWS
from .counts import rule_counts, training_kinds
from .draws import Posterior, as_posterior
from .family_draws import FamilyDraws, log_rests
from .predictions import Ensemble

FEWEST_DRAWS = 100
EVEN_ENOUGH = 0.25  # weights that keep this share of the draws effective need no smoothing
_SHORTEST_TAIL = FEWEST_DRAWS // 5
_WIDEST = 300.0  # nats between two draws' densities; a draw past that has no weight anyway


def loo(source: Any) -> ELPDDataLOO:
    """What ``az.loo`` estimates, without ever holding a log likelihood for every draw and row.

    Theta is summed out exactly, so only the lists and their shared parameters are reweighted.

    Parameters
    ----------
    source : fitted rule-list estimator, or the result of ``pm.sample``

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
    if (weights % 1).any():
        raise ValueError(
            "LOO leaves out whole, independent rows, which these weights or groups are not; "
            "use validate instead."
        )
    if weights.sum() > MAX_ROWS:
        raise ValueError(f"LOO takes at most {MAX_ROWS:,} rows, and the weights stand for more.")

    found = _pointwise(posterior, ensemble) if posterior.family is None else _of_family(posterior)
    elpd, pareto_k, p_loo = found.repeat(weights.astype(np.int64), axis=1)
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
    kinds, kind_of_row = training_kinds(posterior, ensemble)
    without, with_itself = _chances(posterior, ensemble)

    def moments(code: int) -> np.ndarray:
        # A theta of 0 belongs to a rule that decides no row of this class.
        weights = 1 / np.maximum(without[..., code], 1e-150)
        return np.stack([weights, weights**2, with_itself[..., code]], axis=-1)

    weight, square, fitted = kinds.mean(ensemble, moments).T
    elpd, pareto_k = -np.log(weight), np.zeros(len(weight))
    uneven = weight**2 < EVEN_ENOUGH * square
    for code in np.unique(kinds.codes[uneven]).tolist():
        members = np.flatnonzero(uneven & (kinds.codes == code))
        of_class = replace(ensemble, theta=without[..., [code]].copy())
        for rows, draws in of_class.blocks(transpose(kinds.patterns, members), len(members)):
            elpd[members[rows]], pareto_k[members[rows]] = _smoothed(draws[..., 0].T)
    return np.array([elpd, pareto_k, np.log(fitted) - elpd])[:, kind_of_row]


def _of_family(posterior: Posterior) -> np.ndarray:
    """As `_pointwise`. A row's density is a ratio of its rule's evidence with it and without."""
    draws, (bits, values, weights) = FamilyDraws.of(posterior), posterior.training
    family, ensemble, found = draws.family, draws.ensemble, np.zeros((3, len(weights)))
    prior = np.array([family.prepare(shared) for shared in draws.shared]).T[..., None]
    n_draws, n_cells = ensemble.theta.shape[:2]

    def blocks() -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Some rows, the cell of each (draw, row), and their statistics (3, draw, row)."""
        for rows, positions in ensemble.positions(bits[ensemble.used], len(weights)):
            own = np.broadcast_arrays(
                positions, 1.0, *family.statistics(draws.shared, *values[rows].T)
            )
            yield rows, positions + n_cells * np.arange(n_draws)[:, None], np.array(own[1:])

    sums = np.zeros((3, n_draws * n_cells))
    for rows, cells, own in blocks():
        sums += [
            np.bincount(cells.ravel(), one.ravel(), sums.shape[1]) for one in own * weights[rows]
        ]
    whole = family.log_evidence(prior, *sums.reshape(3, n_draws, n_cells)).ravel()
    for rows, cells, own in blocks():
        rest = log_rests(family, draws.shared, values[rows])
        without = rest + whole[cells] - family.log_evidence(prior, *(sums[:, cells] - own))
        with_itself = rest + family.log_evidence(prior, *(sums[:, cells] + own)) - whole[cells]
        least = without.min(axis=0)
        chances = np.exp(np.minimum(without - least, _WIDEST)).T
        weight, square = ((chances**-power).mean(axis=1) for power in (1, 2))
        elpd, pareto_k, uneven = -np.log(weight), 0 * weight, weight**2 < EVEN_ENOUGH * square
        elpd[uneven], pareto_k[uneven] = _smoothed(chances[uneven])
        fitted = logsumexp(with_itself, axis=0) - np.log(n_draws)
        found[:, rows] = least + elpd, pareto_k, fitted - least - elpd
    return found


def _chances(posterior: Posterior, ensemble: Ensemble) -> list[np.ndarray]:
    """A training row's probability without and with itself counted, each (draw, rule, class)."""
    counts, alpha = rule_counts(posterior, ensemble), posterior.alphas(ensemble.draws)[:, None]
    totals = counts.sum(axis=2, keepdims=True)
    return [
        (np.maximum(counts - own, 0) + alpha)
        / (np.maximum(totals - own, 0) + alpha.sum(axis=2, keepdims=True))
        for own in (1, 0)
    ]


def _smoothed(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From probabilities (row, draw), each row's elpd and Pareto k."""
    elpd, pareto_k = -np.log((1 / chances).mean(axis=1)), np.zeros(len(chances))
    # Weights whose largest value recurs this often have no tail, and ArviZ refuses them.
    tailed = (chances == chances.min(axis=1, keepdims=True)).sum(axis=1) < _SHORTEST_TAIL
    if tailed.any():
        logs = np.log(chances[tailed])
        elpd[tailed], found, _ = array_stats.loo(logs, chain_axis=None, draw_axis=-1)
        pareto_k[tailed] = np.where(np.isnan(found), np.inf, found)  # a few spikes fit no tail
    return elpd, pareto_k
