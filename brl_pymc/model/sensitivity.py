"""How the posterior moves when each prior parameter is halved or doubled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from ..posterior.counts import rule_counts
from ..posterior.draws import PRIOR_PARAMETERS, Posterior, as_posterior
from ..posterior.family_draws import FamilyDraws
from ..posterior.predictions import Ensemble
from ..posterior.subsample import plain_rows, take_rows
from ..rules.prior import Around, log_alpha_density, log_cardinalities, log_lengths

FACTORS = (0.5, 2.0)
FEWEST_EFFECTIVE = 100
_PROBE_ROWS = 512

type Settings = dict[str, Any]


class _Summary(NamedTuple):
    length: float
    cardinality: float
    inclusion: np.ndarray
    predictions: np.ndarray
    reliable: bool


def prior_sensitivity(
    source: Any, *, refit: bool = False, random_state: Any = None
) -> pd.DataFrame:
    """The posterior under half and twice each prior parameter, or the centre of its hyperprior.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    refit : bool
        Sample again for every line. By default the draws are reweighted, which takes a moment,
        but cannot find lists that the chains never met.
    random_state : int or Generator, optional
        For refitting.

    Returns
    -------
    DataFrame
        Indexed by parameter and factor, the fitted prior first: the parameter's ``value`` (the mean
        over classes for alpha); the posterior mean ``length`` and ``cardinality``;
        ``inclusion_shift``, the largest change in an antecedent's probability;
        ``prediction_shift``, the mean over rows of the largest change in a class probability; and
        ``reliable``: the weights left 100 effective draws, or the refit converged. Without the
        training rows, there are no lines for a fixed alpha and no ``prediction_shift``. For times,
        the shift is of the risk; for numbers and counts, it is in units of twice the outcome's
        standard deviation.
    """
    posterior = as_posterior(source)
    fitted = posterior.prior_settings
    draws = _Draws(posterior, _probe_rows(posterior))
    base = draws.under(fitted)
    lines = {("as fitted", 1.0): _line(np.nan, base, base)}
    for name, factor in _changes(posterior, refit):
        value = factor * _value(fitted[name])
        prior = fitted | {name: Around(value) if isinstance(fitted[name], Around) else value}
        found = _refit(draws, prior, random_state) if refit else draws.under(prior)
        lines[name, factor] = _line(np.mean(value), found, base)
    frame = pd.DataFrame.from_dict(lines, orient="index").rename_axis(["parameter", "factor"])
    return frame if posterior.has_rows else frame.drop(columns="prediction_shift")


def _changes(posterior: Posterior, refit: bool) -> Iterator[tuple[str, float]]:
    if refit and any(map(posterior.has_own_hyperprior, PRIOR_PARAMETERS)):
        raise ValueError("A model with a hyperprior cannot be refitted from its draws.")
    for name in posterior.prior_settings:
        needs_rows = name == "alpha" and not posterior.is_random(name)
        if not posterior.has_own_hyperprior(name) and (posterior.has_rows or not needs_rows):
            yield from ((name, factor) for factor in FACTORS)


def _value(setting: Any) -> Any:
    return setting.centre if isinstance(setting, Around) else setting


def _probe_rows(posterior: Posterior) -> np.ndarray:
    if not posterior.has_rows:
        return np.empty(0, np.intp)
    return plain_rows(posterior.training.weights, _PROBE_ROWS, np.random.default_rng(0))


def _line(value: float, found: _Summary, base: _Summary) -> dict[str, Any]:
    shifts = np.abs(found.predictions - base.predictions).max(axis=1)
    return {
        "value": value,
        "length": found.length,
        "cardinality": found.cardinality,
        "inclusion_shift": np.abs(found.inclusion - base.inclusion).max(initial=0),
        "prediction_shift": shifts.sum() / max(len(shifts), 1),
        "reliable": found.reliable,
    }


def _refit(draws: "_Draws", prior: Settings, random_state: Any) -> _Summary:
    from .build import model_arguments  # reweighting need not wait for PyMC
    from .run import sample_rule_lists

    problem = model_arguments(draws.posterior) | prior
    idata, convergence = sample_rule_lists(**problem, random_state=random_state)
    return (
        _Draws(Posterior(idata), draws.probe).under(prior)._replace(reliable=convergence.converged)
    )


@dataclass(frozen=True)
class _Draws:
    """Evenly spaced draws, and the training rows on which their predictions are compared."""

    posterior: Posterior
    probe: np.ndarray

    def under(self, prior: Settings) -> _Summary:
        """The posterior under another prior, by importance sampling."""
        fitted = self.posterior.prior_settings
        log_ratio = self._log_prior(prior) - self._log_prior(fitted)
        if np.any(_value(prior.get("alpha")) != _value(fitted.get("alpha"))):
            log_ratio += self._log_alpha(prior["alpha"]) - self._log_alpha(fitted["alpha"])
        weights, lengths = softmax(log_ratio), list(map(len, self._lists))
        sizes = self.posterior.antecedents.cardinalities
        inclusion = np.bincount(np.concatenate(self._lists), weights.repeat(lengths), len(sizes))
        length = weights @ lengths
        return _Summary(
            length,
            inclusion @ sizes / length if length else np.nan,
            inclusion,
            self._predictions(prior.get("alpha"), weights),
            bool(1 / (weights @ weights) >= FEWEST_EFFECTIVE),
        )

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble.of(self.posterior)

    @cached_property
    def _lists(self) -> list[np.ndarray]:
        return [rules[rules >= 0] for rules in self._padded]

    @cached_property
    def _padded(self) -> np.ndarray:
        lists = self.posterior.lists
        return lists.reshape(-1, lists.shape[-1])[self._ensemble.draws]

    def _log_prior(self, prior: Settings) -> np.ndarray:
        """Each list's, less what the two rates do not change, or change for all lists alike."""
        posterior, rate = self.posterior, prior["expected_length"]
        sizes = np.append(posterior.antecedents.cardinalities, 0)[self._padded]
        kinds, stock = np.unique(posterior.basis.cardinalities, return_counts=True)
        if not posterior.is_pool:
            kinds = np.arange(1, posterior.most_members + 1)
            stock = np.full(len(kinds), np.inf)
            sizes = (np.append(posterior.members >= 0, [0 * kinds], 0).sum(axis=1))[self._padded]
        chosen = sizes[..., None] == kinds
        chances = np.exp(log_cardinalities(kinds, prior["expected_cardinality"]))
        still_open = chosen.cumsum(axis=1) - chosen < stock
        own, among = (np.where(sizes > 0, part @ chances, 1) for part in (chosen, still_open))
        lengths = log_lengths((sizes > 0).sum(axis=1), _value(rate), isinstance(rate, Around))
        return lengths + np.log(own / among).sum(axis=1)

    @cached_property
    def _counts(self) -> np.ndarray:
        return rule_counts(self.posterior, self._ensemble)

    def _log_alpha(self, alpha: Any) -> np.ndarray:
        """The density of the drawn alphas under a hyperprior, or the evidence under a fixed one."""
        if isinstance(alpha, Around):
            drawn = self.posterior.alphas(self._ensemble.draws)
            return log_alpha_density(np.log(drawn / alpha.centre))
        by_class = (gammaln(self._counts + alpha) - gammaln(alpha)).sum(axis=2)
        totals = gammaln(self._counts.sum(axis=2) + alpha.sum()) - gammaln(alpha.sum())
        return (by_class - totals).sum(axis=1)

    def _predictions(self, alpha: Any, weights: np.ndarray) -> np.ndarray:
        ensemble = self._ensemble
        if not len(self.probe):
            return np.empty((0, len(self.posterior.classes)))
        if self.posterior.family:
            draws = FamilyDraws.of(self.posterior)
            ensemble = draws.showing(
                draws.family.comparable(ensemble.theta, draws.shared)[..., None]
            )
        elif not self.posterior.is_random("alpha"):
            theta = self._counts + alpha
            ensemble = replace(ensemble, theta=theta / theta.sum(axis=2, keepdims=True))
        bits = take_rows(self.posterior.training.bits, ensemble.used, self.probe)
        blocks = ensemble.blocks(bits, len(self.probe))
        return np.vstack([np.tensordot(weights, draws, 1) for _, draws in blocks])
