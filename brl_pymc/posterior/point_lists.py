"""Single sampled lists, with the Dirichlet posterior of their consequents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import betaincinv

from ..data.conditions import merge
from ..rules.capture import captured_counts
from ..rules.rule_list import INTERVAL, RuleList
from .draws import Posterior, as_posterior


def most_probable_list(source: Any) -> RuleList:
    """The sampled list with the highest posterior probability.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = as_posterior(source)
    return _best_of(posterior, np.ones(posterior.lengths.shape, bool))


def brl_point_list(source: Any) -> RuleList:
    """The paper's BRL-point: the most probable sampled list of a typical size.

    Its length and its mean cardinality lie between the floor and the ceiling of their posterior
    means. If no sampled list does, it is the most probable of those that come nearest.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = as_posterior(source)
    lengths = posterior.lengths
    distance = _beyond_rounding(lengths, lengths.mean())
    if lengths.any():
        totals = np.append(posterior.antecedents.cardinalities, 0)[posterior.lists].sum(axis=-1)
        sizes = totals[lengths > 0] / lengths[lengths > 0]
        distance[lengths > 0] += _beyond_rounding(sizes, sizes.mean())
    return _best_of(posterior, distance == distance.min())


def _beyond_rounding(values: np.ndarray, mean: float) -> np.ndarray:
    return np.abs(values - np.clip(values, np.floor(mean), np.ceil(mean)))


def _best_of(posterior: Posterior, eligible: np.ndarray) -> RuleList:
    rules = posterior.lists[eligible][posterior.log_posterior[eligible].argmax()]
    return given_list(posterior, rules[rules >= 0].tolist())


def given_list(posterior: Posterior, rules: Sequence[int]) -> RuleList:
    """The list of these pool indices, with consequents Dirichlet(alpha + counts)."""
    counts = captured_counts(posterior.training.bits, rules, posterior.labels)
    own = counts + posterior.alpha
    totals = own.sum(axis=1, keepdims=True)
    intervals = betaincinv(own[..., None], (totals - own)[..., None], INTERVAL)
    conjunctions = tuple(merge(posterior.antecedents[rule]) for rule in rules)
    return RuleList(
        conjunctions, posterior.target, posterior.classes, counts, own / totals, intervals
    )
