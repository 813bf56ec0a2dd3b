"""A fitted Bayesian network, as a plain value."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from ..data.columns import Column
from ..data.table import Table
from .counts import Sample
from .inference import Inference
from .plan import CLASS, Parents, Plan, cheapest_plan
from .variables import Variable

type Parameters = Literal["bayes", "mle"]

PRIOR_ROWS = 2.0  # the Dirichlet prior spreads this many rows evenly over each table
_ALMOST_NEVER = 1e-30


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Discrete variables, the arcs between them, and a table of counts for each.

    Attributes
    ----------
    variables : tuple of Variable
        The nodes. The first is the class, and the inputs follow by name.
    parents : tuple of tuple of int
        Each node's parents, in increasing order.
    counts : tuple of ndarray
        Each node's training counts, with axes (*parents, node).
    class_counts : ndarray
        The training count of each class. A row that rules out every class gets these shares.
    parameters : {"bayes", "mle"}
        Whether probabilities are posterior means or plain shares.
    class_factors : tuple of float, optional
        What turns the class's table, counted in the sample, into that of the population.
    """

    variables: tuple[Variable, ...]
    parents: Parents
    counts: tuple[np.ndarray, ...]
    class_counts: np.ndarray
    parameters: Parameters
    class_factors: tuple[float, ...] | None = None

    @classmethod
    def from_sample(
        cls,
        variables: tuple[Variable, ...],
        parents: Parents,
        sample: Sample,
        parameters: Parameters,
        class_factors: tuple[float, ...] | None = None,
    ) -> Self:
        """Count each node's table in the rows that have the node and all its parents.

        A table that is given the class holds for any mix of classes. One without the class is
        counted in the population's mix, on the scale of its effective rows.
        """
        mixed, class_counts = sample, sample.counts([CLASS])
        if class_factors is not None:
            factors = np.take(class_factors, sample.states[CLASS])
            scale = (sample.weights @ factors) / (sample.weights @ factors**2)
            mixed = replace(sample, weights=sample.weights * factors * scale)
            class_counts = class_counts * class_factors
        families = [(*of_node, node) for node, of_node in enumerate(parents)]
        counts = tuple((sample if CLASS in nodes else mixed).counts(nodes) for nodes in families)
        return cls(variables, parents, counts, class_counts, parameters, class_factors)

    @property
    def names(self) -> list[str]:
        """The name of each node."""
        return [variable.name for variable in self.variables]

    @cached_property
    def sizes(self) -> list[int]:
        """How many states each node has."""
        return [len(variable.states) for variable in self.variables]

    @property
    def columns(self) -> tuple[Column, ...]:
        """The input columns."""
        return tuple(variable.column for variable in self.variables[1:])

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The arcs as (parent, child) names."""
        names = self.names
        return [(names[p], names[node]) for node, of in enumerate(self.parents) for p in of]

    @cached_property
    def plan(self) -> Plan:
        """How the inputs are summed out."""
        return cheapest_plan(self.parents, self.sizes)

    @cached_property
    def probabilities(self) -> tuple[np.ndarray, ...]:
        """Each node's P(node | parents), with the axes of its counts."""
        return tuple(self._estimate(node) for node in range(len(self.variables)))

    def concentration(self, node: int) -> np.ndarray:
        """The parameters of a table's Dirichlet posterior."""
        return self.counts[node] + PRIOR_ROWS / self.counts[node].size

    def factors(self, node: int) -> np.ndarray:
        """What each state's share in a table is multiplied by, before the shares are rescaled."""
        if node == CLASS and self.class_factors is not None:
            return np.array(self.class_factors)
        return np.ones(self.sizes[node])

    def states(self, table: Table) -> np.ndarray:
        """The rows' states (node, row). An unknown one, such as the class, is the node's size."""
        states = np.empty((len(self.variables), table.n_rows), dtype=np.uint16)
        states[CLASS] = len(self.class_counts)
        for node, variable in enumerate(self.variables[1:], 1):
            states[node] = variable.state_of(table[variable.name])
        return states

    def predict(self, states: np.ndarray) -> np.ndarray:
        """Class probabilities (row, class) of rows in the given states."""
        return np.ascontiguousarray(self._point_inference.probabilities(states)[0])

    def inference(self, log_tables: list[np.ndarray]) -> Inference:
        """Prediction under other tables, each with axes (draw, *parents, node)."""
        return Inference(self.parents, self.plan, log_tables, np.log(self.class_counts))

    def to_dict(self) -> dict[str, Any]:
        """The network in JSON types."""
        return {
            "variables": [variable.to_dict() for variable in self.variables],
            "parents": [list(of_node) for of_node in self.parents],
            "counts": [counts.tolist() for counts in self.counts],
            "class_counts": self.class_counts.tolist(),
            "parameters": self.parameters,
            "class_factors": self.class_factors and list(self.class_factors),
        }

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The network that `to_dict` described."""
        return cls(
            tuple(map(Variable.from_dict, state["variables"])),
            tuple(map(tuple, state["parents"])),
            tuple(np.array(counts, dtype=float) for counts in state["counts"]),
            np.array(state["class_counts"], dtype=float),
            state["parameters"],
            state["class_factors"] and tuple(state["class_factors"]),
        )

    def __repr__(self) -> str:
        names = self.names
        given = [" | " * bool(of) + ", ".join(names[p] for p in of) for of in self.parents]
        return "\n".join(f"P({name}{rest})" for name, rest in zip(names, given, strict=True))

    @cached_property
    def _point_inference(self) -> Inference:
        with np.errstate(divide="ignore"):
            return self.inference([np.log(table)[None] for table in self.probabilities])

    def _estimate(self, node: int) -> np.ndarray:
        weights = self.counts[node] if self.parameters == "mle" else self.concentration(node)
        weights = np.where(weights.any(axis=-1, keepdims=True), weights, 1.0) * self.factors(node)
        shares = weights / weights.sum(axis=-1, keepdims=True)
        # A table without the class cancels out of a complete row, so it must not rule one out.
        return shares if CLASS in (node, *self.parents[node]) else np.maximum(shares, _ALMOST_NEVER)
