"""Exact class probabilities, with unknown inputs summed out.

Everything is in logs, since a product over hundreds of inputs underflows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .plan import CLASS, Parents, Plan, Scope, plan_in_order, summed_cells, table_scopes

_CACHED_CELLS = 2**16
_HELD_CELLS = 2**23
_TIE = 2e-10  # classes this close in logs are made equal, so the first wins as it does in exports


@dataclass(frozen=True)
class _Factor:
    """Log values with axes (*scope, draw and class, row); one row stands for all alike."""

    scope: Scope
    values: np.ndarray


class Inference:
    """Scores rows under one or several sets of tables.

    Parameters
    ----------
    parents, plan
        The structure, and the plan for all of its inputs.
    log_tables : sequence of ndarray
        For each node, log probabilities with axes (draw, *parents, node).
    log_prior : ndarray
        What a row gets when it rules out every class.
    """

    def __init__(
        self, parents: Parents, plan: Plan, log_tables: Sequence[np.ndarray], log_prior: np.ndarray
    ) -> None:
        self._sizes = [table.shape[-1] for table in log_tables]
        self._shape = (len(log_tables[CLASS]), self._sizes[CLASS])
        self._width = self._shape[0] * self._shape[1]
        self._log_prior = log_prior
        self._scopes = table_scopes(parents)
        inner = {parent for of_node in parents for parent in of_node}
        self._order = [step.node for step in plan.steps if step.node in inner]
        self._row_cells = 1 + summed_cells(parents, plan, self._sizes)
        self._tables = [
            self._arrange(table, (*parents[node], node), is_leaf=node not in inner)
            for node, table in enumerate(log_tables)
        ]

    def probabilities(self, states: np.ndarray) -> np.ndarray:
        """Probabilities (draw, row, class) from states (node, row), as `Network.states` gives."""
        scores = np.empty((self._width, states.shape[1]))
        for rows, unknown in self._chunks(states):
            scores[:, rows] = self._score(states[:, rows], unknown)
        scores = scores.reshape(*self._shape, -1)
        impossible = np.isneginf(scores).all(axis=1, keepdims=True)
        np.copyto(scores, self._log_prior[:, None], where=impossible)
        scores -= scores.max(axis=1, keepdims=True)
        np.copyto(scores, 0.0, where=scores > -_TIE)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores.transpose(0, 2, 1)

    def _arrange(self, table: np.ndarray, family: Scope, *, is_leaf: bool) -> np.ndarray:
        """A table with axes (*scope, draw and class)."""
        if is_leaf and family[-1] != CLASS:
            # A leaf sums to one, so an extra state of probability one is its summing out.
            table = np.concatenate([table, np.zeros((*table.shape[:-1], 1))], axis=-1)
        if CLASS not in family:
            table, family = np.repeat(table[..., None], self._shape[1], -1), (*family, CLASS)
        class_axis, *input_axes = np.argsort(family) + 1
        table = table.transpose(*input_axes, 0, class_axis)
        return table.reshape(*table.shape[:-2], self._width)

    def _chunks(self, states: np.ndarray) -> Iterator[tuple[slice | np.ndarray, list[int]]]:
        """Groups of rows, each with the inputs that must be summed out in some of them."""
        order = [node for node in self._order if (states[node] == self._sizes[node]).any()]
        if not order:
            size = max(256, _CACHED_CELLS // self._width)
            yield from ((slice(i, i + size), []) for i in range(0, states.shape[1], size))
            return
        gaps = np.array([states[node] == self._sizes[node] for node in order])
        rows = np.lexsort(np.packbits(gaps, axis=0))  # rows with the same gaps go together
        held = _HELD_CELLS // (self._width * self._row_cells)
        size = max(16, min(held, _CACHED_CELLS // self._width))
        for start in range(0, len(rows), size):
            chunk = rows[start : start + size]
            yield chunk, [order[i] for i in np.flatnonzero(gaps[:, chunk].any(axis=1))]

    def _score(self, states: np.ndarray, unknown: list[int]) -> np.ndarray:
        """Log joint probabilities (draw and class, row), by the plan for the unknown inputs."""
        is_unknown = set(unknown).__contains__
        scopes = [tuple(filter(is_unknown, scope)) for scope in self._scopes]
        plan = plan_in_order(scopes, unknown)
        results: dict[int, _Factor] = {}

        def factor(index: int) -> _Factor:
            if index in results:
                return results.pop(index)
            return self._look_up(index, scopes[index], states)

        for index, step in enumerate(plan.steps, len(scopes)):
            factors = [factor(used) for used in step.factors]
            values = _remove(step.node, step.scope, factors, states[step.node], self._sizes)
            results[index] = _Factor(step.scope, values)
        total = np.zeros((self._width, states.shape[1]))
        for index in plan.remaining:
            total += factor(index).values
        return total

    def _look_up(self, node: int, kept: Scope, states: np.ndarray) -> _Factor:
        """A node's table at the rows' states of every input but those kept."""
        table, scope = self._tables[node], self._scopes[node]
        known = [axis for axis, member in enumerate(scope) if member not in kept]
        if not known:
            return _Factor(kept, table[..., None])
        cell = states[scope[known[0]]].astype(np.intp)
        for axis in known[1:]:
            cell *= table.shape[axis]
            cell += states[scope[axis]]
        table = table.transpose(*(axis for axis in range(table.ndim) if axis not in known), *known)
        flat = table.reshape(*table.shape[: len(kept) + 1], -1)
        # The cells are in range, and this mode is the quickest.
        return _Factor(kept, flat.take(cell, axis=-1, mode="wrap"))


def _remove(
    node: int, scope: Scope, factors: list[_Factor], states: np.ndarray, sizes: Sequence[int]
) -> np.ndarray:
    """One step of a plan: the product at the known state, or summed over the states."""
    unknown = np.flatnonzero(states == sizes[node])
    known = np.minimum(states, sizes[node] - 1).astype(np.intp)
    at_state = at_unknown = np.zeros(1)
    for factor in factors:
        shape = [sizes[member] if member in factor.scope else 1 for member in scope]
        values = np.moveaxis(factor.values, factor.scope.index(node), 0)
        values = values.reshape(sizes[node], *shape, *values.shape[-2:])
        if values.shape[-1] == 1:
            at_state = at_state + np.moveaxis(values[..., 0], 0, -1).take(known, axis=-1)
            at_unknown = at_unknown + values
        else:
            at_state = at_state + np.moveaxis(values[known, ..., np.arange(len(known))], 0, -1)
            at_unknown = at_unknown + values.take(unknown, axis=-1)
    at_state[..., unknown] = log_sum(at_unknown)
    return at_state


def log_sum(values: np.ndarray) -> np.ndarray:
    """The log of the summed exponentials along the first axis; several times quicker than SciPy."""
    peak = np.maximum(values.max(axis=0), np.finfo(float).min)
    shifted = values - peak
    with np.errstate(divide="ignore"):
        return peak + np.log(np.exp(shifted, out=shifted).sum(axis=0))
