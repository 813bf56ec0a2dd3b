"""The model's three random variables: the list, its class probabilities, and the labels."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.logprob.abstract import _logprob
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.basic import categorical, dirichlet, integers
from pytensor.tensor.variable import TensorVariable

from ..rules.capture import first_match
from ..sampler.prior import make_prior, truncated_poisson
from .index_op import IndexOp


def _wrap(op: type[SymbolicRandomVariable], draw: Any, parameters: list[Any], **facts: Any) -> Any:
    """The variable whose draws are `draw(rng, *parameters) -> (next rng, value)`."""
    rng, outer = normalize_rng_param(None), [pt.as_tensor(each) for each in parameters]
    inner = [rng.type(), *(each.type() for each in outer)]
    variable = op(inputs=inner, outputs=list(draw(*inner)))
    vars(variable).update(facts)
    return variable(rng, *outer)


class RuleListRV(SymbolicRandomVariable):
    """Pool indices in list order, padded with -1. Inputs: lambda and eta."""

    name = "rule_list"
    extended_signature = "[rng],(),()->[rng],(slot)"
    _print_name = ("RuleList", "\\operatorname{RuleList}")
    cardinalities: np.ndarray


class ConsequentsRV(SymbolicRandomVariable):
    """Class probabilities for each slot and, last, the default rule.

    Inputs: the list, alpha, and the alpha of unused slots.
    """

    name = "consequents"
    extended_signature = "[rng],(slot),(label),(label)->[rng],(rule,label)"
    _print_name = ("Dirichlet", "\\operatorname{Dirichlet}")


class LabelsRV(SymbolicRandomVariable):
    """Each row's class code. Inputs: the list, theta, packed matches, and the rows' weights."""

    name = "labels"
    extended_signature = "[rng],(slot),(rule,label),(antecedent,byte),(row)->[rng],(row)"
    _print_name = ("FirstMatch", "\\operatorname{FirstMatch}")


def rule_list(
    cardinalities: np.ndarray, slots: int, length_rate: Any, cardinality_rate: Any
) -> TensorVariable:
    """A list from the prior of Letham et al. (2015)."""

    def draw(rng: Any, length_rate: Any, cardinality_rate: Any) -> tuple[Any, Any]:
        rng, seed = integers(0, 2**62, rng=rng, return_next_rng=True)
        rules: Any = _draw_list(seed, cardinalities, slots, length_rate, cardinality_rate)
        return rng, pt.specify_shape(rules, slots)

    return _wrap(RuleListRV, draw, [length_rate, cardinality_rate], cardinalities=cardinalities)


@IndexOp
def _draw_list(
    seed: Any, cardinalities: np.ndarray, slots: Any, length_rate: Any, cardinality_rate: Any
) -> np.ndarray:
    rng = np.random.default_rng(int(seed))
    prior = make_prior(cardinalities, length_rate, cardinality_rate)
    length = np.argmax(prior.log_length + rng.gumbel(size=len(prior.log_length)))
    if length > slots:
        raise ValueError(
            "The prior drew a list longer than the model's slots; give build_model more slots."
        )
    rules, unused = np.full(slots, -1), np.ones(len(cardinalities), bool)
    left = prior.group_size.copy()
    for position in range(length):
        scores = prior.log_group + rng.gumbel(size=len(left))
        group = np.argmax(np.where(left > 0, scores, -np.inf))
        rules[position] = rng.choice(np.flatnonzero(unused & (prior.group == group)))
        unused[rules[position]] = False
        left[group] -= 1
    return rules


@_logprob.register(RuleListRV)
def _rule_list_logp(
    op: RuleListRV, values: Any, rng: Any, length_rate: Any, cardinality_rate: Any, **_: Any
) -> TensorVariable:
    pool = len(op.cardinalities)
    kinds, group, sizes = np.unique(op.cardinalities, return_inverse=True, return_counts=True)
    tally: Any = _tally(values[0], group, sizes)
    length, chosen, still_open = tally[0], tally[1 : len(kinds) + 1], tally[len(kinds) + 1 :]
    chosen = pt.specify_shape(chosen, len(kinds))
    log_group = truncated_poisson(kinds, cardinality_rate, pt)
    open_mass = pt.sum(still_open.reshape((length, len(kinds))) * pt.exp(log_group), axis=1)
    log_orders = pt.gammaln(sizes + 1) - pt.gammaln(sizes - chosen + 1)
    return (
        truncated_poisson(np.arange(pool + 1), length_rate, pt)[length]
        + pt.sum(pt.where(chosen <= sizes, chosen * log_group - log_orders, -np.inf))
        - pt.sum(pt.log(open_mass))
    )


@IndexOp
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


@_support_point.register(RuleListRV)
def _start_from_the_prior(op: RuleListRV, rv: Any, *_: Any) -> TensorVariable:
    return rv


def consequents(rules: Any, alpha: Any, unused_alpha: Any) -> TensorVariable:
    """One Dirichlet row for each slot of the list, and one for the default rule."""

    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        return dirichlet(_concentration(*parameters), rng=rng, return_next_rng=True)

    return _wrap(ConsequentsRV, draw, [rules, alpha, unused_alpha])


def _concentration(rules: Any, alpha: Any, unused_alpha: Any) -> TensorVariable:
    used = pt.concatenate([rules >= 0, [True]])
    return pt.where(used[:, None], alpha, unused_alpha)


@_logprob.register(ConsequentsRV)
def _consequents_logp(op: Any, values: Any, rng: Any, *parameters: Any, **_: Any) -> Any:
    return pm.Dirichlet.logp(values[0], _concentration(*parameters)).sum()


@_support_point.register(ConsequentsRV)
def _mean_consequents(op: Any, rv: Any, rng: Any, *parameters: Any) -> TensorVariable:
    concentration = _concentration(*parameters)
    return concentration / concentration.sum(axis=1, keepdims=True)


def labels(rules: Any, theta: Any, matches: Any, weights: Any) -> TensorVariable:
    """Each row's label, from the theta of the first rule that matches it.

    In the density, a row of weight w counts as w equal rows.
    """

    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        return categorical(_row_probabilities(*parameters), rng=rng, return_next_rng=True)

    return _wrap(LabelsRV, draw, [rules, theta, matches, weights])


def _row_probabilities(rules: Any, theta: Any, matches: Any, weights: Any) -> TensorVariable:
    return theta[_deciding_slot(rules, matches, weights)]


@IndexOp
def _deciding_slot(rules: np.ndarray, matches: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's place in theta, where the default rule is last."""
    used = rules[(rules >= 0) & (rules < len(matches))]
    bits = np.ascontiguousarray(matches[used]).view(np.uint64)
    positions = first_match(bits, range(len(used)), len(weights))
    return np.where(positions < len(used), positions, len(rules))


@_logprob.register(LabelsRV)
def _labels_logp(op: Any, values: Any, rng: Any, *parameters: Any, **_: Any) -> TensorVariable:
    probabilities, weights = _row_probabilities(*parameters), parameters[-1]
    return weights * pt.log(probabilities[pt.arange(weights.shape[0]), values[0]])
