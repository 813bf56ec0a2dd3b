"""The families as one type, so that the sampler is compiled once for all of them."""

from typing import Any, NamedTuple, Self

import numpy as np

from ..data.compiled import kernel
from ..families import FAMILIES, Family
from ..families.normal import Normal
from ..families.poisson import Poisson
from ..families.survival import Survival
from .sums import log_evidence, prepare

NORMAL, POISSON, SURVIVAL = range(3)


class Kind(NamedTuple):
    """Which family it is, and those of its constants that compiled code reads."""

    number: int
    rate: float
    knots: np.ndarray

    @classmethod
    def of(cls, family: Family) -> Self:
        knots = family.knots if isinstance(family, Survival) else np.empty(0)
        return cls([*FAMILIES].index(family.name), getattr(family, "rate", 0.0), knots)


_prepare_normal, _normal_evidence = kernel(Normal.prepare), kernel(Normal.log_evidence)
_prepare_poisson, _poisson_evidence = kernel(Poisson.prepare), kernel(Poisson.log_evidence)
_prepare_survival, _survival_evidence = kernel(Survival.prepare), kernel(Survival.log_evidence)
log_rest_of_counts: Any = kernel(Poisson.log_coefficient)


@prepare.register(Kind)
def _prepare(kind: Any, shared: np.ndarray) -> tuple[float, ...]:
    """Padded to one length."""
    if kind.number == NORMAL:
        return _prepare_normal(kind, shared)
    if kind.number == POISSON:
        return (*_prepare_poisson(kind, shared), 0.0)
    return (*_prepare_survival(kind, shared), 0.0, 0.0, 0.0)


@log_evidence.register(Kind)
def _log_evidence(kind: Any, prior: np.ndarray, weight: Any, first: Any, second: Any) -> Any:
    if kind.number == NORMAL:
        return _normal_evidence(kind, prior, weight, first, second)
    if kind.number == POISSON:
        return _poisson_evidence(kind, prior, weight, first, second)
    return _survival_evidence(kind, prior, weight, first, second)
