"""The prior over lists: its log tables and its density."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .compiled import kernel


class Prior(NamedTuple):
    """Cardinalities that occur in the pool are numbered 0, 1, ... and called groups."""

    log_length: np.ndarray  # (antecedent + 1,): log p(m)
    log_group: np.ndarray  # (group,): log p(cardinality), while none has run out
    group: np.ndarray  # (antecedent,)
    group_size: np.ndarray  # (group,)
    log_count: np.ndarray  # log of 0, 1, ..., antecedent + 1


def truncated_poisson(values: np.ndarray, rate: Any, xp: Any = np) -> Any:
    """Log probabilities of a Poisson count that can only take these values.

    With `xp=pytensor.tensor` the rate may be symbolic, so the PyMC model reads the same tables.
    """
    weights = xp.log(rate) * values - gammaln(values + 1)
    if not len(values):
        return weights
    shifted = weights - xp.max(weights)
    return shifted - xp.log(xp.sum(xp.exp(shifted)))


def make_prior(cardinalities: np.ndarray, length_rate: float, cardinality_rate: float) -> Prior:
    values, group, group_size = np.unique(cardinalities, return_inverse=True, return_counts=True)
    counts = np.arange(len(cardinalities) + 2, dtype=np.float64)
    return Prior(
        truncated_poisson(counts[:-1], length_rate),
        truncated_poisson(values.astype(np.float64), cardinality_rate),
        group.astype(np.uint32),
        group_size.astype(np.int64),
        np.append(-np.inf, np.log(counts[1:])),
    )


@kernel
def log_prior(prior: Prior, rules: np.ndarray, length: int, unused: np.ndarray) -> float:
    """log p(rules[:length]). Leaves in `unused` how many antecedents each group has left."""
    for group in range(len(unused)):
        unused[group] = prior.group_size[group]
    total = prior.log_length[length]
    log_open = 0.0
    for position in range(length):
        group = prior.group[rules[position]]
        total += prior.log_group[group] - log_open - prior.log_count[unused[group]]
        unused[group] -= 1
        if unused[group] == 0:
            log_open = -np.inf
            for other in range(len(unused)):
                if unused[other]:
                    log_open = np.logaddexp(log_open, prior.log_group[other])
    return total
