"""Finding the rule list in a PyMC model, and refusing a model that is more than one.

PyMC never checks a step method against the model's density, so anything that `RuleListStep` did
not know of would be ignored in silence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
from pymc.pytensorf import extract_obs_data
from pytensor.graph.traversal import ancestors

from ..data.grouped import rounded_weights
from ..families import Family
from ..rules.prior import Priors
from .distributions import AlphaRV, ConsequentsRV, LabelsRV
from .list_priors import ConjunctionListRV, RuleListRV


@dataclass(frozen=True)
class Parts:
    """The variables of one rule list."""

    rules: Any
    theta: Any
    labels: Any
    alpha: Any  # None unless it has the built-in hyperprior; of a family, its shared parameters

    @property
    def family(self) -> Family | None:
        return getattr(self.labels.owner.op, "family", None)

    @property
    def free(self) -> list[Any]:
        return [self.rules, self.theta, *([] if self.alpha is None else [self.alpha])]

    @property
    def parameters(self) -> list[Any]:
        """Lambda, eta, alpha or its median, and the alpha of unused slots."""
        alpha, unused_alpha = self.theta.owner.inputs[2:] or [self.alpha.owner.inputs[1]] * 2
        alpha = alpha if self.alpha is None else self.alpha.owner.inputs[1]
        return [*self.rules.owner.inputs[1:], alpha, unused_alpha]

    @property
    def data(self) -> list[Any]:
        """The packed matches, the weights, and any exposures or events."""
        return [each for each in self.labels.owner.inputs[3:] if each is not self.alpha]

    def as_priors(self, values: Any) -> tuple[Priors, np.ndarray]:
        """Values of the `parameters` as priors, and the alpha of unused slots."""
        if not all(np.all(np.asarray(value) > 0) for value in values[: 2 if self.family else 4]):
            raise ValueError("expected_length, expected_cardinality and alpha must stay positive.")
        length_rate, cardinality_rate, alpha, unused_alpha = values
        random = self.rules.owner.op.geometric, self.alpha is not None
        rates = float(length_rate), float(cardinality_rate)
        return Priors(*rates, np.array(alpha, float), *random), unused_alpha


def find_parts(model: pm.Model) -> Parts:
    rules = _only(model.free_RVs, RuleListRV, "a free list")
    theta = _only(model.free_RVs, ConsequentsRV, "a free 'theta'")
    labels = _only(model.observed_RVs, LabelsRV, "an observed 'y'")
    members = labels.owner.inputs[1]
    *own, alpha = theta.owner.inputs[1:3]  # a family's theta does not depend on the list
    is_ours = alpha in model.free_RVs and isinstance(alpha.owner.op, AlphaRV)
    parts = Parts(rules, theta, labels, alpha if is_ours else None)
    linked = labels.owner.inputs[2] is theta and own in ([], [members])
    if rules not in (members, *members.owner.inputs) or not linked:
        _refuse("the list, 'theta' and 'y' are not linked as build_model links them")
    if parts.family and not is_ours:
        _refuse("it needs a free 'shared' from build_model")
    if any(model.rvs_to_transforms[variable] is not None for variable in parts.free):
        _refuse("'theta' or 'alpha' has a transform")
    if is_random(parts.data, model):
        _refuse("its rows or weights are random")
    for other in [*model.basic_RVs, *model.potentials]:
        if other not in (*parts.free, labels) and {*parts.free} & set(ancestors([other], [labels])):
            _refuse(f"{other.name!r} also depends on the list, 'theta' or 'alpha'")
    return parts


def is_random(variables: list[Any], model: pm.Model) -> bool:
    return not set(model.free_RVs).isdisjoint(ancestors(variables))


def current_value(variable: Any) -> np.ndarray:
    """What a variable that is not random holds now; data is not copied."""
    if hasattr(variable, "get_value"):
        return variable.get_value(borrow=True)
    return variable.data if hasattr(variable, "data") else variable.eval(mode="FAST_COMPILE")


def training_rows(parts: Parts, model: pm.Model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The basis's bits, the class codes or values, and the weights that the model holds now."""
    matches, weights, *second = map(current_value, parts.data)
    bits, op = np.ascontiguousarray(matches).view(np.uint64), parts.rules.owner.op
    codes = extract_obs_data(model.rvs_to_values[parts.labels])
    if len(codes) != len(weights) or (np.isnan(codes) if second else codes < 0).any():
        _refuse("its rows were replaced, and have no labels")
    if not np.array_equal(rounded_weights(weights), weights):
        _refuse("its weights were replaced by fractions; give them to build_model")
    if isinstance(op, ConjunctionListRV) and not all(
        map(np.array_equal, op.arrays[-2:], (bits, weights))
    ):
        _refuse("its rows were replaced, and its prior is that of the old ones; build a new one")
    return bits, np.column_stack([codes, *second]) if second else codes, weights


def prior_reader(parts: Parts, model: pm.Model) -> Callable[[Any], tuple[Priors, np.ndarray]]:
    """A function from a point to the prior parameters there, and the alpha of unused slots."""
    outputs = model.replace_rvs_by_values(parts.parameters)
    evaluate = model.compile_fn(
        outputs, inputs=model.value_vars, on_unused_input="ignore", mode="FAST_COMPILE"
    )
    return lambda point: parts.as_priors(evaluate(point))


def _only(variables: list[Any], op: type, wanted: str) -> Any:
    found = [variable for variable in variables if isinstance(variable.owner.op, op)]
    if len(found) != 1:
        _refuse(f"it needs {wanted} from build_model, exactly once")
    return found[0]


def _refuse(reason: str) -> None:
    raise ValueError(f"RuleListStep cannot sample this model: {reason}.")
