"""The model's three random variables: the list, its class probabilities, and the labels."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.logprob.abstract import _logprob
from pymc.pytensorf import normalize_rng_param
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.random.basic import categorical, dirichlet, exponential, uniform
from pytensor.tensor.variable import TensorVariable

from ..sampler.prior import truncated_poisson

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_fits_slots = CheckAndRaise(
    ValueError, "The prior drew a list longer than the model's slots; give build_model more slots."
)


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
    values, group, sizes = np.unique(cardinalities, return_inverse=True, return_counts=True)
    pool = len(cardinalities)

    def draw(rng: Any, length_rate: Any, cardinality_rate: Any) -> tuple[Any, Any]:
        # Each cardinality hands out its antecedents in random order, at the events of a Poisson
        # process whose rate is its prior weight. Whichever is next wins with the chance that the
        # prior gives it, among those that have not run out.
        chances = pt.exp(truncated_poisson(np.arange(pool + 1), length_rate, pt))
        rng, length = categorical(chances, rng=rng, return_next_rng=True)
        rng, shuffle = uniform(size=pool, rng=rng, return_next_rng=True)
        rng, waits = exponential(size=pool, rng=rng, return_next_rng=True)
        in_order = np.sort(group)
        elapsed = pt.concatenate([[0.0], pt.cumsum(waits)])
        since_start = elapsed[1:] - elapsed[(np.cumsum(sizes) - sizes)[in_order]]
        times = pt.log(since_start) - truncated_poisson(values, cardinality_rate, pt)[in_order]
        winners = pt.concatenate([pt.argsort(group + shuffle)[pt.argsort(times)], [-1]])[:slots]
        padded = pt.where(np.arange(slots) < _fits_slots(length, length <= slots), winners, -1)
        return rng, pt.specify_shape(padded, slots)

    return _wrap(RuleListRV, draw, [length_rate, cardinality_rate], cardinalities=cardinalities)


@_logprob.register(RuleListRV)
def _rule_list_logp(
    op: RuleListRV, values: Any, rng: Any, length_rate: Any, cardinality_rate: Any, **_: Any
) -> TensorVariable:
    (rules,) = values
    pool = len(op.cardinalities)
    kinds, group, sizes = np.unique(op.cardinalities, return_inverse=True, return_counts=True)
    used = (rules >= 0) & (rules < pool)
    length = used.sum()
    # One more row, of no group, stands for an unused slot.
    membership = np.append(group, -1)[:, None] == np.arange(len(kinds))
    chosen = pt.as_tensor(membership.astype(np.int64))[pt.where(used, rules, pool)]
    unused = sizes - (pt.cumsum(chosen, axis=0) - chosen)
    log_group = truncated_poisson(kinds, cardinality_rate, pt)
    still_open = pt.where(used, pt.sum(pt.exp(log_group) * (unused > 0), axis=1), 1)
    density = (
        truncated_poisson(np.arange(pool + 1), length_rate, pt)[pt.minimum(length, pool)]
        + pt.sum(chosen * (log_group - pt.log(pt.maximum(unused, 1))))
        - pt.sum(pt.log(still_open))
    )
    repeats = pt.sum(pt.eq(rules[:, None], rules) & used) - length
    padded = pt.all(pt.where(pt.arange(rules.shape[0]) < length, used, pt.eq(rules, -1)))
    return pt.where(padded & pt.eq(repeats, 0), density, -np.inf)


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
    length = pt.sum(rules >= 0)
    flags = pt.as_tensor(_BITS_OF_BYTE)[matches[rules[:length]].astype("int16")]
    flags = flags.reshape((length, 8 * matches.shape[1]))[:, : weights.shape[0]]
    # The default rule gets rank 0, which indexes theta's last row below; earlier rules rank higher.
    ranks = flags * (length - pt.arange(length)).astype("int16")[:, None]
    best = pt.concatenate([ranks, pt.zeros((1, weights.shape[0]), "int16")]).max(axis=0)
    return theta[pt.where(best > 0, length - best, -1)]


@_logprob.register(LabelsRV)
def _labels_logp(op: Any, values: Any, rng: Any, *parameters: Any, **_: Any) -> TensorVariable:
    probabilities, weights = _row_probabilities(*parameters), parameters[-1]
    return weights * pt.log(probabilities[pt.arange(weights.shape[0]), values[0]])
