"""The list as a random variable: from a fixed pool, or over all conjunctions."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.basic import integers
from pytensor.tensor.variable import TensorVariable

from ..rules.antecedents import Antecedents
from ..rules.conjunction_prior import draw_list, log_conditions
from ..rules.conjunctions import Conjunctions
from ..rules.prior import log_cardinalities, log_lengths, truncated
from .numpy_op import float_op, integer_op, random_variable

TOO_FEW_SLOTS = "The prior drew a list longer than the model's slots; give build_model more slots."


class RuleListRV(SymbolicRandomVariable):
    """A list. Inputs: lambda (or its hyperprior's mean, if `geometric`) and eta."""

    _print_name = ("RuleList", "\\operatorname{RuleList}")
    basis: Antecedents
    geometric: bool


class PoolListRV(RuleListRV):
    """Pool indices in list order, padded with -1."""

    name = "rule_list"
    extended_signature = "[rng],(),()->[rng],(slot)"


class ConjunctionListRV(RuleListRV):
    """Each rule's conditions, as rising indices into the basis, padded with -1."""

    name = "conjunction_list"
    extended_signature = "[rng],(),()->[rng],(slot,place)"
    arrays: tuple[np.ndarray, ...]  # what `log_conditions` takes after the list


def rule_list(
    basis: Antecedents,
    bits: np.ndarray,
    weights: np.ndarray,
    slots: int,
    rates: list[Any],
    geometric: bool,
) -> TensorVariable:
    """A list from the prior. Over all conjunctions, that depends on the rows `bits` too."""
    facts: dict[str, Any] = {"basis": basis, "geometric": geometric}
    shape: tuple[int, ...] = (slots,)
    op, sampler, arrays = PoolListRV, _draw_from_pool, [basis.cardinalities]
    if isinstance(basis, Conjunctions):
        op, sampler, shape = ConjunctionListRV, _draw_conjunctions, (slots, basis.max_cardinality)
        arrays = facts["arrays"] = [basis.groups, basis.log_weights, basis.senses, bits, weights]

    def draw(rng: Any, *rates: Any) -> tuple[Any, Any]:
        rng, seed = integers(0, 2**62, rng=rng, return_next_rng=True)
        flat: Any = sampler(seed, np.array(shape), *rates, int(geometric), *arrays)
        return rng, pt.specify_shape(flat.reshape(shape), shape)

    return random_variable(op, draw, rates, **facts)


@integer_op
def _draw_from_pool(
    seed: Any, shape: Any, length_rate: Any, rate: Any, geometric: Any, cardinalities: np.ndarray
) -> np.ndarray:
    rng = np.random.default_rng(int(seed))
    scores = log_lengths(np.arange(len(cardinalities) + 1), length_rate, geometric)
    length = np.argmax(scores + rng.gumbel(size=len(scores)))
    if length > shape[0]:
        raise ValueError(TOO_FEW_SLOTS)
    rules, unused = np.full(shape, -1), np.ones(len(cardinalities), bool)
    for position in range(length):
        kinds = np.unique(cardinalities[unused])
        kind = rng.choice(kinds, p=np.exp(log_cardinalities(kinds, rate)))
        rules[position] = rng.choice(np.flatnonzero(unused & (cardinalities == kind)))
        unused[rules[position]] = False
    return rules


@integer_op
def _draw_conjunctions(seed: Any, shape: Any, *parameters: Any) -> np.ndarray:
    rules = draw_list(np.random.default_rng(int(seed)), int(shape[1]), *parameters)
    if len(rules) > shape[0]:
        raise ValueError(TOO_FEW_SLOTS)
    return np.pad(rules, [(0, shape[0] - len(rules)), (0, 0)], constant_values=-1).ravel()


@_logprob.register(PoolListRV)
def _pool_logp(
    op: PoolListRV, values: Any, rng: Any, length_rate: Any, cardinality_rate: Any, **_: Any
) -> TensorVariable:
    cardinalities = op.basis.cardinalities
    kinds, group, sizes = np.unique(cardinalities, return_inverse=True, return_counts=True)
    tally: Any = _tally(values[0], group, sizes)
    length, chosen, still_open = tally[0], tally[1 : len(kinds) + 1], tally[len(kinds) + 1 :]
    chosen = pt.specify_shape(chosen, len(kinds))
    log_group = log_cardinalities(kinds, cardinality_rate, pt)
    open_mass = pt.sum(still_open.reshape((length, len(kinds))) * pt.exp(log_group), axis=1)
    log_orders = pt.gammaln(sizes + 1) - pt.gammaln(sizes - chosen + 1)
    lengths = log_lengths(np.arange(len(cardinalities) + 1), length_rate, op.geometric, pt)
    return (
        truncated(lengths, pt)[length]
        + pt.sum(pt.where(chosen <= sizes, chosen * log_group - log_orders, -np.inf))
        - pt.sum(pt.log(open_mass))
    )


@integer_op
def _tally(rules: np.ndarray, group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The length, the rules of each cardinality, and which were left at each step, in one row.

    What is no list uses more antecedents than there are, which has no probability.
    """
    used = rules[: np.count_nonzero(rules != -1)]
    if len({rule for rule in used.tolist() if 0 <= rule < len(group)}) < len(used):
        return np.append(0, sizes + 1)
    chosen = group[used, None] == np.arange(len(sizes))
    still_open = chosen.cumsum(axis=0) - chosen < sizes
    return np.concatenate([[len(used)], chosen.sum(axis=0), still_open.ravel()])


@_logprob.register(ConjunctionListRV)
def _conjunctions_logp(
    op: ConjunctionListRV, values: Any, rng: Any, length_rate: Any, cardinality_rate: Any, **_: Any
) -> TensorVariable:
    slots, places = values[0].type.shape
    sizes = pt.sum(values[0] >= 0, axis=1)
    by_size = log_cardinalities(np.arange(1, places + 1), cardinality_rate, pt)
    return (
        log_lengths(np.arange(slots + 1), length_rate, op.geometric, pt)[pt.sum(sizes > 0)]
        + pt.concatenate([[0.0], by_size])[sizes].sum()
        + _log_conditions(values[0], *op.arrays)[0]  # type: ignore[index]
    )


@float_op
def _log_conditions(*arguments: Any) -> np.ndarray:
    return np.array([log_conditions(*arguments)])


@_support_point.register(PoolListRV)
def _start_from_the_prior(op: PoolListRV, rv: Any, *_: Any) -> TensorVariable:
    return pt.full(rv.type.shape, -1, "int64") if op.geometric else rv


@_support_point.register(ConjunctionListRV)
def _start_empty(op: ConjunctionListRV, rv: Any, *_: Any) -> TensorVariable:
    return pt.full(rv.type.shape, -1, "int64")
