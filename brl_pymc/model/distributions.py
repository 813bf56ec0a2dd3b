"""The model's other random variables: alpha, the rules' class probabilities, and the labels."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.basic import categorical, dirichlet, normal
from pytensor.tensor.variable import TensorVariable

from ..data.bitsets import intersections
from ..rules.capture import first_match
from ..rules.prior import OWN_SD, SHARED_SD, log_alpha_density
from .numpy_op import integer_op, random_variable


class AlphaRV(SymbolicRandomVariable):
    """A log-normal alpha for each class, with a factor in common. Input: their medians."""

    name = "alpha"
    extended_signature = "[rng],(label)->[rng],(label)"
    _print_name = ("LogNormal", "\\operatorname{LogNormal}")


class ConsequentsRV(SymbolicRandomVariable):
    """Class probabilities for each slot and, last, the default rule.

    Inputs: the rules' members, alpha, and the alpha of unused slots.
    """

    name = "consequents"
    extended_signature = "[rng],(slot,place),(label),(label)->[rng],(rule,label)"
    _print_name = ("Dirichlet", "\\operatorname{Dirichlet}")


class LabelsRV(SymbolicRandomVariable):
    """Each row's class code. Inputs: the rules' members, theta, packed matches, and weights."""

    name = "labels"
    extended_signature = "[rng],(slot,place),(rule,label),(member,byte),(row)->[rng],(row)"
    _print_name = ("FirstMatch", "\\operatorname{FirstMatch}")


def random_alpha(median: Any, n_classes: int) -> TensorVariable:
    def draw(rng: Any, median: Any) -> tuple[Any, Any]:
        rng, z = normal(size=n_classes + 1, rng=rng, return_next_rng=True)
        return rng, median * pt.exp(SHARED_SD * z[0] + OWN_SD * z[1:])

    return random_variable(AlphaRV, draw, [median])


@_logprob.register(AlphaRV)
def _alpha_logp(op: Any, values: Any, rng: Any, median: Any, **_: Any) -> TensorVariable:
    density = log_alpha_density(pt.log(values[0] / median), pt) - pt.log(values[0]).sum()
    return pt.where(pt.all(values[0] > 0), density, -np.inf)


@_support_point.register(AlphaRV)
def _median_alpha(op: Any, rv: Any, rng: Any, median: Any) -> TensorVariable:
    return median


def consequents(members: Any, alpha: Any, unused_alpha: Any) -> TensorVariable:
    """One Dirichlet row for each slot of the list, and one for the default rule."""

    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        return dirichlet(_concentration(*parameters), rng=rng, return_next_rng=True)

    return random_variable(ConsequentsRV, draw, [members, alpha, unused_alpha])


def _concentration(members: Any, alpha: Any, unused_alpha: Any) -> TensorVariable:
    used = pt.concatenate([members[:, 0] >= 0, [True]])
    return pt.where(used[:, None], alpha, unused_alpha)


@_logprob.register(ConsequentsRV)
def _consequents_logp(op: Any, values: Any, rng: Any, *parameters: Any, **_: Any) -> Any:
    return pm.Dirichlet.logp(values[0], _concentration(*parameters)).sum()


@_support_point.register(ConsequentsRV)
def _mean_consequents(op: Any, rv: Any, rng: Any, *parameters: Any) -> TensorVariable:
    concentration = _concentration(*parameters)
    return concentration / concentration.sum(axis=1, keepdims=True)


def labels(members: Any, theta: Any, matches: Any, weights: Any) -> TensorVariable:
    """Each row's label, from the theta of the first rule that matches it.

    In the density, a row of weight w counts as w equal rows.
    """

    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        return categorical(_row_probabilities(*parameters), rng=rng, return_next_rng=True)

    return random_variable(LabelsRV, draw, [members, theta, matches, weights])


def _row_probabilities(members: Any, theta: Any, matches: Any, weights: Any) -> TensorVariable:
    return theta[deciding_slot(members, matches, weights)]


@integer_op
def deciding_slot(members: np.ndarray, matches: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's place in theta, where the default rule is last."""
    used = members[(members[:, 0] >= 0) & (members < len(matches)).all(axis=1)]
    bits = intersections(np.ascontiguousarray(matches).view(np.uint64), used)
    positions = first_match(bits, range(len(used)), len(weights))
    return np.where(positions < len(used), positions, len(members))


@_logprob.register(LabelsRV)
def _labels_logp(op: Any, values: Any, rng: Any, *parameters: Any, **_: Any) -> TensorVariable:
    probabilities, weights = _row_probabilities(*parameters), parameters[-1]
    return weights * pt.log(probabilities[pt.arange(weights.shape[0]), _known(values[0])])


@integer_op
def _known(codes: np.ndarray) -> np.ndarray:
    if (codes < 0).any():
        raise ValueError("The model's rows have no labels; give them to set_rows as y.")
    return codes
