"""The `BRL` variables of a model, and the model's density as a function of their row values."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import NullTypeGradError
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from ..recognise import current_value
from .distributions import ListRV, MuRV, SigmaRV, ValuesRV
from .rows import RowValues

# A point of PyMC's, which also holds each variable's row values under the variable's name.
type Point = dict[str, np.ndarray]


@dataclass(frozen=True)
class Parts:
    """The names of one variable and of its free parts; `pm.do` or the user may have fixed some."""

    name: str
    values: str
    conditions: str | None
    mu: str | None
    sigma: str | None

    @property
    def free(self) -> list[str]:
        return [each for each in (self.conditions, self.mu, self.sigma, self.values) if each]


def find_variables(model: pm.Model) -> list[Parts]:
    found = []
    for values in model.free_RVs:
        if isinstance(values.owner.op, ValuesRV):
            kinds = zip(values.owner.inputs[1:], (ListRV, MuRV, SigmaRV), strict=True)
            own = [
                each.name if each in model.free_RVs and isinstance(each.owner.op, kind) else None
                for each, kind in kinds
            ]
            found.append(Parts(values.name.removesuffix("_values"), values.name, *own))
    return found


def current_rows(parts: Parts, model: pm.Model) -> tuple[np.ndarray, int]:
    """The bits of the rows that the variable holds now, and their number."""
    inputs = model[f"{parts.name}_matches"], model[f"{parts.name}_rows"]
    for rows in _row_values([model[parts.name]], model[parts.values]):
        inputs = rows.owner.inputs[2:4]
    return np.array(current_value(inputs[0])), int(current_value(inputs[1]))


class Evaluation(NamedTuple):
    """At one point, for one variable. The prior of every list is left out."""

    total: float
    rest: float  # without the priors of the variable's own parts
    likelihood: float  # of the observed variables and the potentials
    mu: float
    sigma: float
    gradient: np.ndarray  # in its row values


class Density:
    """One compiled function for all of a model's variables, since compiling is the larger cost."""

    def __init__(self, model: pm.Model, variables: list[Parts], compile_kwargs: Any) -> None:
        names = {name for parts in variables for name in parts.free}
        lists = {parts.conditions for parts in variables}
        free = [rv for rv in model.free_RVs if rv.name not in lists]
        wanted = [*free, *model.observed_RVs, *model.potentials]
        terms = [pt.sum(term) for term in model.logp(wanted, sum=False)]
        own = {rv.name: term for rv, term in zip(free, terms, strict=False) if rv.name in names}
        figures: Any = [pt.add(0.0, *terms), pt.add(np.float64(0), 0.0, *terms[len(free) :])]
        for parts in variables:
            figures.append(pt.add(0.0, *(own[name] for name in parts.free if name in own)))
            figures += model.replace_rvs_by_values(model[parts.values].owner.inputs[2:])
        rows = [pt.vector(parts.name) for parts in variables]
        replaced = {
            old: new
            for parts, new in zip(variables, rows, strict=True)
            for old in _row_values(figures, model.rvs_to_values[model[parts.values]])
        }
        figures = graph_replace(figures, replaced) if replaced else figures
        try:
            gradients: Any = pt.grad(figures[0], rows, disconnected_inputs="ignore")
        except (NotImplementedError, NullTypeGradError) as error:
            raise ValueError(
                "BRL needs the gradient of the model's density in its values, and part of the "
                f"model has none: {error}"
            ) from error
        outputs = [pt.stack([each.astype("float64") for each in figures]), *gradients]
        inputs: Any = [*model.value_vars, *rows]
        self._inputs = [(each.name, each.dtype) for each in inputs]
        self._numbers = {parts.name: number for number, parts in enumerate(variables)}
        self._function = model.compile_fn(
            outputs, inputs=inputs, point_fn=False, on_unused_input="ignore", **compile_kwargs or {}
        )
        self._function.trust_input = True

    def __call__(self, point: Point, name: str) -> Evaluation:
        outputs = self._function(*[np.asarray(point[key], dtype) for key, dtype in self._inputs])
        number, figures = self._numbers[name], outputs[0].tolist()
        own, mu, sigma = figures[2 + 3 * number : 5 + 3 * number]
        return Evaluation(figures[0], figures[0] - own, figures[1], mu, sigma, outputs[1 + number])


def _row_values(outputs: list[Any], values: Any) -> list[Any]:
    return [
        each
        for each in ancestors(outputs)
        if each.owner and isinstance(each.owner.op, RowValues) and each.owner.inputs[0] is values
    ]
