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

from ..sampler.target import Priors
from .distributions import ConsequentsRV, LabelsRV, RuleListRV


@dataclass(frozen=True)
class Parts:
    """The variables of one rule list."""

    rules: Any
    theta: Any
    labels: Any

    @property
    def parameters(self) -> list[Any]:
        """Lambda, eta, alpha, and the alpha of unused slots."""
        return [*self.rules.owner.inputs[1:], *self.theta.owner.inputs[2:]]

    @property
    def data(self) -> list[Any]:
        """The packed matches and the weights."""
        return list(self.labels.owner.inputs[3:])


def find_parts(model: pm.Model) -> Parts:
    rules = _only(model.free_RVs, RuleListRV, "a free 'antecedents'")
    theta = _only(model.free_RVs, ConsequentsRV, "a free 'theta'")
    labels = _only(model.observed_RVs, LabelsRV, "an observed 'y'")
    parts = Parts(rules, theta, labels)
    if theta.owner.inputs[1] is not rules or labels.owner.inputs[1:3] != [rules, theta]:
        _refuse("'antecedents', 'theta' and 'y' are not linked as build_model links them")
    if model.rvs_to_transforms[theta] is not None:
        _refuse("'theta' has a transform")
    if is_random(parts.data, model):
        _refuse("its rows or weights are random")
    for other in [*model.basic_RVs, *model.potentials]:
        if other not in (rules, theta, labels) and {rules, theta} & set(
            ancestors([other], [labels])
        ):
            _refuse(f"{other.name!r} also depends on the list or on 'theta'")
    return parts


def is_random(variables: list[Any], model: pm.Model) -> bool:
    return not set(model.free_RVs).isdisjoint(ancestors(variables))


def current_value(variable: Any) -> np.ndarray:
    """What a variable that is not random holds now; data is not copied."""
    if hasattr(variable, "get_value"):
        return variable.get_value(borrow=True)
    return variable.data if hasattr(variable, "data") else variable.eval(mode="FAST_COMPILE")


def observed_codes(parts: Parts, model: pm.Model) -> np.ndarray:
    codes = extract_obs_data(model.rvs_to_values[parts.labels])
    if len(codes) != len(current_value(parts.data[1])):
        _refuse("its rows were replaced, and no longer belong to the labels")
    return codes


def prior_reader(parts: Parts, model: pm.Model) -> Callable[[Any], tuple[Priors, np.ndarray]]:
    """A function from a point to the prior parameters there, and the alpha of unused slots."""
    outputs = model.replace_rvs_by_values(parts.parameters)
    evaluate = model.compile_fn(
        outputs, inputs=model.value_vars, on_unused_input="ignore", mode="FAST_COMPILE"
    )
    return lambda point: as_priors(evaluate(point))


def as_priors(values: Any) -> tuple[Priors, np.ndarray]:
    length_rate, cardinality_rate, alpha, unused_alpha = values
    if not all(np.all(np.asarray(value) > 0) for value in values):
        raise ValueError("expected_length, expected_cardinality and alpha must stay positive.")
    return Priors(float(length_rate), float(cardinality_rate), np.array(alpha)), unused_alpha


def _only(variables: list[Any], op: type, wanted: str) -> Any:
    found = [variable for variable in variables if isinstance(variable.owner.op, op)]
    if len(found) != 1:
        _refuse(f"it needs {wanted} from build_model, exactly once")
    return found[0]


def _refuse(reason: str) -> None:
    raise ValueError(f"RuleListStep cannot sample this model: {reason}.")
