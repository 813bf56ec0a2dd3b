"""The random variables behind `BRL`."""

import math
from functools import partial
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.basic import integers, normal
from pytensor.tensor.random.basic import t as student_t
from pytensor.tensor.variable import TensorVariable

from ...rules.conjunction_prior import draw_list
from ...rules.conjunctions import Conjunctions
from ...rules.prior import Priors
from ...sampler.prior import make_prior
from ..numpy_op import integer_op, random_variable
from .rows import ListDensity

# Both log(sigma) and asinh(mu / MU_UNIT) are Student's t. That suits logits and logs, and costs an
# outcome on any other scale only a few nats, once.
_DEGREES, _SCALE, MU_UNIT = 3.0, 0.8, 2.5
_LOG_PEAK = (
    math.lgamma((_DEGREES + 1) / 2)
    - math.lgamma(_DEGREES / 2)
    - math.log(_SCALE * math.sqrt(_DEGREES * math.pi))
)


class OwnRV(SymbolicRandomVariable):
    """A variable that `BRLStep` samples."""

    extended_signature = "[rng]->[rng],()"


class ListRV(OwnRV):
    """Each rule's conditions, as rising indices into the basis, padded with -1.

    Its prior is the classifier's, with no more rules than there are slots.
    """

    name = "brl_list"
    extended_signature = "[rng]->[rng],(slot,place)"
    _print_name = ("RuleList", "\\operatorname{RuleList}")
    basis: Conjunctions
    bits: np.ndarray  # of the rows that it was built on, where each rule must decide a few
    n_rows: int
    prior: Any


class MuRV(OwnRV):
    """The mean of the rules' values."""

    name = "brl_mu"
    _print_name = ("SinhStudentT", "\\operatorname{SinhStudentT}")


class SigmaRV(OwnRV):
    """The standard deviation of the rules' values."""

    name = "brl_sigma"
    _print_name = ("LogStudentT", "\\operatorname{LogStudentT}")


class ValuesRV(OwnRV):
    """A value for each slot and, last, the default rule. Inputs: the list, mu and sigma.

    Unused slots are standard normal, so that they say nothing of mu and sigma.
    """

    name = "brl_values"
    extended_signature = "[rng],(slot,place),(),()->[rng],(rule)"
    _print_name = ("Normal", "\\operatorname{Normal}")


class FingerprintRV(OwnRV):
    """A constant that travels with the draws, and says which conditions their numbers mean."""

    name = "brl_fingerprint"
    extended_signature = "[rng],()->[rng],()"
    _print_name = ("DiracDelta", "\\operatorname{DiracDelta}")


def random_list(
    basis: Conjunctions, bits: np.ndarray, n_rows: int, priors: Priors, slots: int
) -> TensorVariable:
    shape, rates = (slots, basis.max_cardinality), np.array([*priors[:2], priors.random_length])
    arrays = basis.groups, basis.log_weights, basis.senses, bits, np.ones(n_rows)

    def draw(rng: Any) -> tuple[Any, Any]:
        rng, seed = integers(0, 2**62, rng=rng, return_next_rng=True)
        flat: Any = _draw_list(seed, np.array(shape), rates, *arrays)
        return rng, pt.specify_shape(flat.reshape(shape), shape)

    prior = make_prior(basis, priors, slots)
    return random_variable(ListRV, draw, [], basis=basis, bits=bits, n_rows=n_rows, prior=prior)


@integer_op
def _draw_list(seed: Any, shape: Any, rates: Any, *arrays: Any) -> np.ndarray:
    rng = np.random.default_rng(int(seed))
    rules = partial(draw_list, longest=shape[0])(rng, int(shape[1]), *rates, *arrays)
    return np.pad(rules, [(0, shape[0] - len(rules)), (0, 0)], constant_values=-1).ravel()


@_logprob.register(ListRV)
def _list_logp(op: ListRV, values: Any, *_: Any, **__: Any) -> Any:
    return ListDensity()(values[0], op.bits, np.int64(op.n_rows), *op.prior)


@_support_point.register(ListRV)
def _empty_list(op: Any, rv: Any, *_: Any) -> TensorVariable:
    return pt.full(rv.type.shape, -1, "int64")


def log_mu_density(mu: Any, xp: Any = np) -> Any:
    return _log_t(xp.arcsinh(mu / MU_UNIT), xp) - xp.log(MU_UNIT**2 + mu**2) / 2


def log_sigma_density(sigma: Any, xp: Any = np) -> Any:
    return _log_t(xp.log(sigma), xp) - xp.log(sigma)


def _log_t(x: Any, xp: Any) -> Any:
    return _LOG_PEAK - (_DEGREES + 1) / 2 * xp.log1p(x**2 / (_DEGREES * _SCALE**2))


def random_mu() -> TensorVariable:
    return _transformed_t(MuRV, lambda x: MU_UNIT * pt.sinh(x))


def random_sigma() -> TensorVariable:
    return _transformed_t(SigmaRV, pt.exp)


def _transformed_t(op: type[OwnRV], transform: Any) -> TensorVariable:
    def draw(rng: Any) -> tuple[Any, Any]:
        rng, x = student_t(_DEGREES, 0.0, _SCALE, rng=rng, return_next_rng=True)
        return rng, transform(x)

    return random_variable(op, draw, [])


@_logprob.register(MuRV)
def _mu_logp(op: Any, values: Any, *_: Any, **__: Any) -> TensorVariable:
    return log_mu_density(values[0], pt)


@_logprob.register(SigmaRV)
def _sigma_logp(op: Any, values: Any, *_: Any, **__: Any) -> TensorVariable:
    return pt.where(values[0] > 0, log_sigma_density(values[0], pt), -np.inf)


@_support_point.register(MuRV)
def _median_mu(op: Any, rv: Any, *_: Any) -> TensorVariable:
    return pt.constant(0, dtype=rv.dtype)


@_support_point.register(SigmaRV)
def _median_sigma(op: Any, rv: Any, *_: Any) -> TensorVariable:
    return pt.constant(1, dtype=rv.dtype)


def random_values(conditions: Any, mu: Any, sigma: Any) -> TensorVariable:
    def draw(rng: Any, *parameters: Any) -> tuple[Any, Any]:
        return normal(*_moments(*parameters), rng=rng, return_next_rng=True)

    return random_variable(ValuesRV, draw, [conditions, mu, sigma])


def _moments(conditions: Any, mu: Any, sigma: Any) -> tuple[TensorVariable, TensorVariable]:
    used = pt.concatenate([conditions[:, 0] >= 0, [True]])
    return pt.where(used, mu, 0.0), pt.where(used, sigma, 1.0)


@_logprob.register(ValuesRV)
def _values_logp(
    op: Any, values: Any, rng: Any, conditions: Any, mu: Any, sigma: Any, **_: Any
) -> TensorVariable:
    means, sds = _moments(conditions, mu, sigma)
    density = -pt.sum(((values[0] - means) / sds) ** 2 / 2 + pt.log(sds * math.sqrt(2 * math.pi)))
    return pt.where(sigma > 0, density, -np.inf)


@_support_point.register(ValuesRV)
def _mean_values(op: Any, rv: Any, rng: Any, *parameters: Any) -> TensorVariable:
    return _moments(*parameters)[0]


def constant_fingerprint(number: int) -> TensorVariable:
    def draw(rng: Any, number: Any) -> tuple[Any, Any]:
        rng, _ = normal(rng=rng, return_next_rng=True)  # PyMC expects every generator to move on
        return rng, number.copy()

    return random_variable(FingerprintRV, draw, [np.int64(number)])


@_logprob.register(FingerprintRV)
def _fingerprint_logp(op: Any, values: Any, rng: Any, number: Any, **_: Any) -> TensorVariable:
    return pt.where(pt.eq(values[0], number), np.float64(0), -np.inf)


@_support_point.register(FingerprintRV)
def _the_fingerprint(op: Any, rv: Any, rng: Any, number: Any) -> TensorVariable:
    return number
