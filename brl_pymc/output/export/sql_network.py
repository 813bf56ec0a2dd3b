"""A network's exact inference as a chain of SELECTs, each row on its own.

The steps are those of the network's plan. The result of a step is a message: a column of logs
for each class and each combination of the states of the inputs that are still to be removed.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product
from math import log, prod
from typing import Any

from ...networks.network import Network
from ...networks.plan import CLASS, Scope, Step
from .comparisons import state_comparisons
from .sql_text import case, double, holds, identifier, literal

MAX_SQL_COLUMNS = 1_600  # PostgreSQL's limit, and the lowest

_LOG_ZERO = "-1E6"
_NEGLIGIBLE = -600  # PostgreSQL raises an error where exp() underflows
_SOFTNESS = 32

type States = Mapping[int, int]  # node -> state, the class included
type Message = dict[tuple[int, ...], str]  # the class and the states of a scope -> a column


def network_query(network: Network, classes: list[Any], table: str, dialect: str) -> str:
    """The table's columns, the prediction and the class probabilities."""
    states = {f"s{n}": _state(network, n, dialect) for n in range(1, len(network.variables))}
    chain = _Chain(states)
    probabilities = _Elimination(network, chain).probabilities()
    best = [
        (" AND ".join(f"p.{name} >= p.{later}" for later in probabilities[code + 1 :]), literal(c))
        for code, (name, c) in enumerate(zip(probabilities[:-1], classes, strict=False))
    ]
    outputs = [f'{case(best, literal(classes[-1]))} AS "prediction"']
    outputs += [
        f"p.{p} AS {identifier(f'P({c})')}" for p, c in zip(probabilities, classes, strict=True)
    ]
    numbered = f"brl_rows AS MATERIALIZED (SELECT row_number() OVER () AS brl_row, * FROM {table})"
    return (
        "WITH " + ",\n".join([numbered, *chain.selects]) + "\n"
        "SELECT t.*, " + ", ".join(outputs) + "\n"
        f"FROM brl_rows AS t JOIN {chain.last} AS p ON p.brl_row = t.brl_row\nORDER BY t.brl_row\n"
    )


class _Chain:
    """SELECTs that each add columns to the one before, and carry those still needed."""

    def __init__(self, first: dict[str, str]) -> None:
        self.selects: list[str] = []
        self.last = "brl_rows"
        self.carried = {"brl_row": None}
        self._new = first
        self._numbers = count()
        self.select()

    def add(self, expression: str) -> str:
        """The name of a column of the next SELECT."""
        name = f"v{next(self._numbers)}"
        self._new[name] = double(expression)
        return name

    def drop(self, names: Any) -> None:
        for name in names:
            self.carried.pop(name, None)

    def select(self) -> None:
        if not self._new:
            return
        columns = [", ".join(self.carried), *(f"{e} AS {name}" for name, e in self._new.items())]
        self.carried, self._new = self.carried | dict.fromkeys(self._new), {}
        if len(self.carried) > MAX_SQL_COLUMNS:
            raise ValueError(
                f"This network needs more than {MAX_SQL_COLUMNS:,} columns at once in SQL; "
                "export it as Python, or fit it with fewer inputs, bins or categories."
            )
        source, self.last = self.last, f"brl_{len(self.selects)}"
        body = ",\n  ".join(columns)
        self.selects.append(f"{self.last} AS MATERIALIZED (SELECT {body}\n  FROM {source} AS t)")


class _Elimination:
    """Writes the plan's steps into a chain, as many at a time as there is room for."""

    def __init__(self, network: Network, chain: _Chain) -> None:
        self._network, self._chain, self._sizes = network, chain, network.sizes
        self._n_nodes = len(self._sizes)
        self._steps = dict(enumerate(network.plan.steps, self._n_nodes))
        self._end = Step(CLASS, network.plan.remaining, ())
        self._consumer = {f: s for s in [*self._steps.values(), self._end] for f in s.factors}
        # What each step has received so far; messages of one scope are added up as they come.
        self._inbox: dict[Step, dict[Scope, Message]] = {s: {} for s in self._consumer.values()}

    def probabilities(self) -> list[str]:
        """Write every step; the columns that then hold the class probabilities."""
        waiting = self._depth_first()
        while waiting:
            ready = self._ready(waiting)
            self._write(ready)
            waiting = [index for index in waiting if index not in ready]
        return self._normalise()

    def _depth_first(self) -> list[int]:
        """An order of the steps in which few messages wait at once."""
        order, stack = [], list(self._end.factors)
        while stack:
            if (index := stack.pop()) in self._steps:
                order.append(index)
                stack += self._steps[index].factors
        return order[::-1]

    def _ready(self, waiting: list[int]) -> list[int]:
        ready: list[int] = []
        room, unwritten = MAX_SQL_COLUMNS // 2 - len(self._chain.carried), set(waiting)
        for index in waiting:
            step = self._steps[index]
            if unwritten.isdisjoint(step.factors):
                if self._inbox[step] or step.scope:
                    room -= sum(
                        prod(self._sizes[n] for n in (CLASS, *s))
                        for s in (step.scope, self._received(step))
                    )
                if ready and room < 0 and step.scope:
                    break
                ready.append(index)
        return ready

    def _write(self, indices: list[int]) -> None:
        steps = [self._steps[index] for index in indices]
        weighed = self._weigh([step for step in steps if self._inbox[step]])
        terms: dict[tuple[Step, Scope], dict[tuple[int, ...], list[str]]] = {}
        for index, step in zip(indices, steps, strict=True):
            cells = terms.setdefault((self._consumer[index], step.scope), {})
            for at in self._combinations(step.scope):
                term = (
                    self._sum(step, at, *weighed[step])
                    if step in weighed
                    else self._look_up(step, at)
                )
                cells.setdefault(_key(at, step.scope), []).append(term)
        for (consumer, scope), cells in terms.items():
            earlier = self._inbox[consumer].get(scope, {})
            self._inbox[consumer][scope] = {
                key: self._chain.add(_total([*parts, earlier[key]] if earlier else parts))
                for key, parts in cells.items()
            }
            self._chain.drop(earlier.values())
        for peaks, weights in weighed.values():
            self._chain.drop([*peaks, *weights.values()])
        self._chain.drop(self._spent_states(steps))
        self._chain.select()

    def _spent_states(self, steps: list[Step]) -> list[str]:
        return [f"s{step.node}" for step in steps]

    def _weigh(self, steps: list[Step]) -> dict[Step, tuple[list[str], Message]]:
        """Each step's messages out of logs: a scale for each class, and weights on that scale."""
        logs = {step: self._received_logs(step) for step in steps}
        peaks = {
            step: [
                self._chain.add(_peak([entry for key, entry in logs[step].items() if key[0] == c]))
                for c in range(self._sizes[CLASS])
            ]
            for step in steps
        }
        self._chain.select()
        weighed = {}
        for step in steps:
            weights = {
                key: self._chain.add(_exp(f"{value} - {peaks[step][key[0]]}", ruled_out))
                for key, (value, ruled_out) in logs[step].items()
            }
            weighed[step] = peaks[step], weights
            self._chain.drop(n for message in self._inbox[step].values() for n in message.values())
        self._chain.select()
        return weighed

    def _received(self, step: Step) -> Scope:
        return tuple(sorted(set().union(*self._inbox[step])))

    def _received_logs(self, step: Step) -> dict[tuple[int, ...], tuple[str, list[str]]]:
        """For each cell, the sum of the messages, and the tests by which a row rules it out."""
        scope = self._received(step)
        return {
            _key(at, scope): (
                _total([message[_key(at, of)] for of, message in self._inbox[step].items()]),
                [f"s{node} <> {at[node]}" for node in scope],
            )
            for at in self._combinations(scope)
        }

    def _sum(self, step: Step, at: States, peaks: list[str], weights: Message) -> str:
        scope = self._received(step)
        terms = [
            f"{literal(self._constant(step, cell))} * {weights[_key(cell, scope)]}"
            for cell in self._each_state(step, at)
        ]
        return f"{peaks[at[CLASS]]} + {_log(_total(terms))}"

    def _look_up(self, step: Step, at: States) -> str:
        """A step on tables alone, whose sum is known beforehand."""
        values = [self._constant(step, cell) for cell in self._each_state(step, at)]
        branches = [(f"s{step.node} = {s}", _log_constant(v)) for s, v in enumerate(values)]
        return double(case(branches, _log_constant(sum(values))))

    def _normalise(self) -> list[str]:
        received = self._inbox[self._end].get((), {})
        scores = [
            f"{_log_constant(self._constant(self._end, at))} + {received.get(_key(at, ()), 0)}"
            for at in self._combinations(())
        ]
        peak = self._chain.add(_peak([(f"({score})", []) for score in scores]))
        self._chain.select()
        weights = [self._chain.add(_exp(f"{score} - {peak}", [])) for score in scores]
        self._chain.select()
        shares = (self._network.class_counts / self._network.class_counts.sum()).tolist()
        probabilities = [
            self._chain.add(f"COALESCE({weight} / NULLIF({_total(weights)}, 0), {literal(share)})")
            for weight, share in zip(weights, shares, strict=True)
        ]
        self._chain.drop([peak, *weights, *received.values()])
        self._chain.select()
        return probabilities

    def _constant(self, step: Step, at: States) -> float:
        """The product of the tables that a step uses."""
        tables, parents = self._network.probabilities, self._network.parents
        nodes = [factor for factor in step.factors if factor < self._n_nodes]
        return float(prod(tables[n][tuple(at[m] for m in (*parents[n], n))] for n in nodes))

    def _each_state(self, step: Step, at: States) -> list[States]:
        return [{**at, step.node: state} for state in range(self._sizes[step.node])]

    def _combinations(self, scope: Scope) -> Iterator[States]:
        nodes = (CLASS, *scope)
        for states in product(*(range(self._sizes[node]) for node in nodes)):
            yield dict(zip(nodes, states, strict=True))


def _state(network: Network, node: int, dialect: str) -> str:
    comparisons = state_comparisons(network.variables[node])
    return case([(holds(c, dialect), str(state)) for state, c in enumerate(comparisons)], "NULL")


def _key(at: States, scope: Scope) -> tuple[int, ...]:
    return tuple(at[node] for node in (CLASS, *scope))


def _total(terms: Sequence[str]) -> str:
    """A sum, nested so that it stays below the engines' limits on depth."""
    if len(terms) > 50:
        terms = [_total(terms[start : start + 50]) for start in range(0, len(terms), 50)]
    return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"


def _peak(logs: Sequence[tuple[str, list[str]]]) -> str:
    """A little more than the greatest log, since the engines share no function for that."""
    softened = [_exp(f"{value} / {_SOFTNESS}", ruled_out) for value, ruled_out in logs]
    return f"COALESCE({_SOFTNESS} * ln(NULLIF({_total(softened)}, 0)), 0)"


def _exp(value: str, ruled_out: list[str]) -> str:
    return case([(" OR ".join([*ruled_out, f"{value} < {_NEGLIGIBLE}"]), "0")], f"exp({value})")


def _log(value: str) -> str:
    return f"COALESCE(ln(NULLIF({value}, 0)), {_LOG_ZERO})"


def _log_constant(value: float) -> str:
    return f"{log(value):.16E}" if value else _LOG_ZERO
