"""The prior over lists, for a fixed pool and for all conjunctions: its tables and its density.

Both draw from groups, with chances that depend on how often each has been drawn. A pool's groups
are its cardinalities, drawn without replacement. The conjunctions' are the columns, in a Polya urn.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from ..data.compiled import by_type, kernel
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import ALONE, Conjunctions
from ..rules.prior import COLUMN_CONCENTRATION, Priors, log_cardinalities, log_lengths, truncated
from .codes import member, size_of


class PoolPrior(NamedTuple):
    log_length: np.ndarray  # (antecedent + 1,): log p(m)
    group: np.ndarray  # (antecedent + 1,), by number
    group_size: np.ndarray  # (group,)
    log_group: np.ndarray  # (group,): log p(cardinality), while none has run out
    log_count: np.ndarray  # log of 0, 1, ..., antecedent + 1


class ConjunctionPrior(NamedTuple):
    """Lists that the likelihood forbids keep their share, so the density lacks a constant."""

    log_length: np.ndarray  # (capacity + 2,)
    group: np.ndarray  # (member + 1,), by number
    group_size: np.ndarray  # (group,)
    log_weight: np.ndarray  # (member + 1,): within its group
    sense: np.ndarray  # (member + 1,)
    log_size: np.ndarray  # by cardinality k: log p(k) + log k!, for the orders of its conditions
    log_share: np.ndarray  # by how often a group was drawn: the log of its weight in the urn
    log_total: np.ndarray  # by how often any was: the log of the urn's weight


type Prior = PoolPrior | ConjunctionPrior


def make_prior(basis: Antecedents, priors: Priors, capacity: int) -> Prior:
    """For lists of up to `capacity` rules."""
    if isinstance(basis, Conjunctions):
        sizes, drawn = np.arange(1, basis.max_cardinality + 1), np.arange(4 * capacity + 9)
        log_size = log_cardinalities(sizes, priors.expected_cardinality) + gammaln(sizes + 1)
        group_size = np.bincount(basis.groups)
        return ConjunctionPrior(
            log_lengths(np.arange(capacity + 2), priors.expected_length, priors.random_length),
            np.append(0, basis.groups).astype(np.uint32),
            group_size,
            np.append(0, basis.log_weights),
            np.append(0, basis.senses),
            np.append(0, log_size),
            np.log(COLUMN_CONCENTRATION / len(group_size) + drawn),
            np.log(COLUMN_CONCENTRATION + drawn),
        )
    values, group, sizes = np.unique(basis.cardinalities, return_inverse=True, return_counts=True)
    counts = np.arange(len(basis) + 2, dtype=np.float64)
    return PoolPrior(
        truncated(log_lengths(counts[:-1], priors.expected_length, priors.random_length)),
        np.append(0, group).astype(np.uint32),
        sizes.astype(np.int64),
        log_cardinalities(values.astype(np.float64), priors.expected_cardinality),
        np.append(-np.inf, np.log(counts[1:])),
    )


def member_prices(prior: Prior, length: int) -> np.ndarray:
    """About what the prior charges a list of this length for each member, in nats, by number."""
    last_rule = prior.log_length[length] - prior.log_length[max(length - 1, 0)]
    if isinstance(prior, PoolPrior):
        prices = (np.log(prior.group_size) - prior.log_group)[prior.group[1:]]
    else:
        prices = prior.log_total[2 * length] - prior.log_share[1] - prior.log_weight[1:]
    return np.append(0, prices - last_rule)


@kernel
def log_prior(prior: Prior, rules: np.ndarray, length: int, drawn: np.ndarray) -> float:
    """log p(rules[:length]). Leaves in `drawn` how often each group was drawn, and last, any."""
    for group in range(len(drawn)):
        drawn[group] = 0
    total = prior.log_length[length]
    for position in range(length):
        total += log_next(prior, drawn, rules[position])
        for place in range(size_of(rules[position])):
            drawn[prior.group[member(rules[position], place)]] += 1
            drawn[len(drawn) - 1] += 1
    return total


@by_type
def log_next(prior: Any, drawn: np.ndarray, rule: int) -> Any:
    """The log probability that the next rule is this one, given the groups `drawn` so far."""


@by_type
def order_matters(prior: Any, drawn: np.ndarray, rule: int) -> Any:
    """Whether the prior of a list depends on where this rule is inserted."""


@by_type
def most_members(prior: Any) -> Any:
    """How many members a rule may join."""


@log_next.register(PoolPrior)
def _next_in_pool(prior: PoolPrior, drawn: np.ndarray, rule: int) -> float:
    group, log_open = prior.group[rule + 1], 0.0
    if _runs_out(prior, drawn, -1):
        log_open = -np.inf
        for other in range(len(prior.group_size)):
            if drawn[other] < prior.group_size[other]:
                log_open = np.logaddexp(log_open, prior.log_group[other])
    unused = prior.group_size[group] - drawn[group]
    return prior.log_group[group] - log_open - prior.log_count[unused]


@order_matters.register(PoolPrior)
def _order_in_pool(prior: PoolPrior, drawn: np.ndarray, rule: int) -> bool:
    return _runs_out(prior, drawn, prior.group[rule + 1])


@kernel
def _runs_out(prior: PoolPrior, drawn: np.ndarray, added: int) -> bool:
    """Whether some cardinality is used up, with one more drawn from the group `added`."""
    out = False
    for group in range(len(prior.group_size)):
        out |= drawn[group] + (group == added) >= prior.group_size[group]
    return out


@most_members.register(PoolPrior)
def _one(prior: PoolPrior) -> int:
    return 1


@log_next.register(ConjunctionPrior)
def _next_conjunction(prior: ConjunctionPrior, drawn: np.ndarray, rule: int) -> float:
    size = size_of(rule)
    total, last, repeats = prior.log_size[size], np.uint64(0), 0
    for place in range(size):
        number = np.uint64(member(rule, place))
        group = prior.group[number]
        # Numbers rise, so the conditions on one column stand side by side.
        repeats = repeats + 1 if place and group == prior.group[last] else 0
        clash = repeats and (number == last or prior.sense[number] + prior.sense[last] != 0)
        if clash or (repeats > 1 and prior.sense[number]) or (prior.sense[last] == ALONE):
            return -np.inf
        total += prior.log_weight[number] + prior.log_share[np.uint64(drawn[group] + repeats)]
        total -= prior.log_total[np.uint64(drawn[len(drawn) - 1] + place)]
        last = number
    return total


@order_matters.register(ConjunctionPrior)
def _exchangeable(prior: ConjunctionPrior, drawn: np.ndarray, rule: int) -> bool:
    return False


@most_members.register(ConjunctionPrior)
def _max_cardinality(prior: ConjunctionPrior) -> int:
    return len(prior.log_size) - 1
