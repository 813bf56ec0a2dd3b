"""The random variables of a list whose outcome belongs to one of the `families`.

Their densities and draws are the family's own NumPy code, which is given the family as JSON.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import _support_point
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.basic import integers, normal
from pytensor.tensor.variable import TensorVariable

from ..families import Family, family_from_dict, family_to_dict
from ..families.family import hyperprior_of, log_density, log_hyperprior
from .distributions import AlphaRV, ConsequentsRV, LabelsRV, deciding_slot
from .numpy_op import float_op, random_variable


class SharedRV(AlphaRV):
    """The parameters that the rules share. Input: their prior means."""

    name = "shared"
    _print_name = ("Normal", "\\operatorname{Normal}")
    family: Family


class ThetaRV(ConsequentsRV):
    """The parameters of each slot and, last, of the default rule. Input: the shared ones."""

    name = "rule_parameters"
    extended_signature = "[rng],(shared)->[rng],(rule,parameter)"
    _print_name = ("Conjugate", "\\operatorname{Conjugate}")
    family: Family
    shape: tuple[int, int]


class ResponseRV(LabelsRV):
    """Each row's number, count or time.

    Inputs: the rules' members, theta, packed matches, weights, the shared parameters, and each
    row's exposure or event. A censored row has the probability of lasting past its time.
    """

    name = "response"
    extended_signature = (
        "[rng],(slot,place),(rule,parameter),(member,byte),(row),(shared),(row)->[rng],(row)"
    )
    family: Family


def shared_parameters(family: Family) -> TensorVariable:
    means, sds = hyperprior_of(family)

    def draw(rng: Any, means: Any) -> tuple[Any, Any]:
        return normal(means, sds, rng=rng, return_next_rng=True)

    return random_variable(SharedRV, draw, [means], family=family)


@_logprob.register(SharedRV)
def _shared_logp(op: SharedRV, values: Any, *_: Any, **__: Any) -> TensorVariable:
    return log_hyperprior(hyperprior_of(op.family), values[0], pt)


def rule_parameters(family: Family, shared: Any, slots: int) -> TensorVariable:
    shape = slots + 1, len(family.parameters)

    def draw(rng: Any, shared: Any) -> tuple[Any, Any]:
        rng, seed = integers(0, 2**62, rng=rng, return_next_rng=True)
        return rng, _from_prior(family, shape, seed, shared)

    return random_variable(ThetaRV, draw, [shared], family=family, shape=shape)


def _from_prior(family: Family, shape: tuple[int, int], seed: Any, shared: Any) -> TensorVariable:
    flat: Any = _draw_theta(_as_bytes(family), seed, shared, shape[0])
    return pt.specify_shape(flat.reshape(shape), shape)


@_logprob.register(ThetaRV)
def _theta_logp(op: ThetaRV, values: Any, rng: Any, shared: Any, **_: Any) -> TensorVariable:
    return pt.sum(_log_prior(_as_bytes(op.family), values[0], shared))


@_support_point.register(ThetaRV)
def _some_theta(op: ThetaRV, rv: Any, rng: Any, shared: Any) -> TensorVariable:
    return _from_prior(op.family, op.shape, 0, shared)


def response(family: Family, *parameters: Any) -> TensorVariable:
    """Each row's outcome, from the theta of the first rule that matches it."""

    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        rng, seed = integers(0, 2**62, rng=rng, return_next_rng=True)
        return rng, _simulate(_as_bytes(family), seed, *_of_rows(*parameters))

    return random_variable(ResponseRV, draw, [*parameters], family=family)


def _of_rows(members: Any, theta: Any, matches: Any, weights: Any, *others: Any) -> list[Any]:
    return [theta[deciding_slot(members, matches, weights)], *others]


@_logprob.register(ResponseRV)
def _response_logp(op: ResponseRV, values: Any, rng: Any, *parameters: Any, **_: Any) -> Any:
    return parameters[3] * _log_density(_as_bytes(op.family), values[0], *_of_rows(*parameters))


@float_op
def _draw_theta(family: np.ndarray, seed: Any, shared: np.ndarray, n_rules: Any) -> np.ndarray:
    no_rows, rng = np.zeros((3, int(n_rules))), np.random.default_rng(int(seed))
    return _family(family.tobytes()).draw(shared, no_rows, rng).ravel()


@float_op
def _log_prior(family: np.ndarray, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
    if (theta[:, -1] <= 0).any():  # a spread, a rate or a ratio
        return np.array([-np.inf])
    return _family(family.tobytes()).log_prior(theta, shared)


@float_op
def _simulate(family: np.ndarray, seed: Any, *parameters: Any) -> np.ndarray:
    theta, shared, second = parameters
    rng = np.random.default_rng(int(seed))
    return _family(family.tobytes()).simulate(theta, shared, second, rng)


@float_op
def _log_density(family: np.ndarray, first: Any, theta: Any, shared: Any, second: Any) -> Any:
    if np.isnan(first).any():
        raise ValueError("The model's rows have no outcomes; give them to set_rows as y.")
    return log_density(_family(family.tobytes()), np.column_stack([first, second]), theta, shared)


def _as_bytes(family: Family) -> np.ndarray:
    return np.frombuffer(json.dumps(family_to_dict(family)).encode(), np.uint8).copy()


@lru_cache(8)
def _family(text: bytes) -> Family:
    return family_from_dict(json.loads(text))
