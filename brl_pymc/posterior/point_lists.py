"""Single sampled lists, with the Dirichlet posterior of their consequents."""

from typing import Any

import numpy as np

from ..rules.given import given_list
from .draws import Posterior
from .printed.settings import ListSettings
from .printed.values import family_finder
from .printed.variable import VariableListFinder
from .variable import VariablePosterior, any_posterior


def most_probable_list(source: Any) -> Any:
    """The sampled list with the highest posterior probability.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = any_posterior(source)
    return _best_of(posterior, np.ones(posterior.lengths.shape, bool))


def brl_point_list(source: Any) -> Any:
    """The paper's BRL-point: the most probable sampled list of a typical size.

    Its length and its mean cardinality lie between the floor and the ceiling of their posterior
    means. If no sampled list does, it is the most probable of those that come nearest.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = any_posterior(source)
    lengths = posterior.lengths
    distance = _beyond_rounding(lengths, lengths.mean())
    if lengths.any():
        totals = np.append(posterior.antecedents.cardinalities, 0)[posterior.lists].sum(axis=-1)
        sizes = totals[lengths > 0] / lengths[lengths > 0]
        distance[lengths > 0] += _beyond_rounding(sizes, sizes.mean())
    return _best_of(posterior, distance == distance.min())


def _beyond_rounding(values: np.ndarray, mean: float) -> np.ndarray:
    return np.abs(values - np.clip(values, np.floor(mean), np.ceil(mean)))


def _best_of(posterior: Posterior, eligible: np.ndarray) -> Any:
    if isinstance(posterior, VariablePosterior):  # its values cannot be summed out of the density
        lists, times = np.unique(posterior.lists[eligible], axis=0, return_counts=True)
        return VariableListFinder(posterior, ListSettings()).sampled(lists[times.argmax()])
    rules = posterior.lists[eligible][posterior.log_posterior[eligible].argmax()]
    if posterior.family:
        return family_finder(posterior, ListSettings()).sampled(rules)
    rules = rules[rules >= 0]
    bits = posterior.bits_of(rules)
    return given_list(posterior.antecedents.take(rules), bits, posterior.labels, posterior.alpha)
