"""A network's exact inference as one query.

The steps are those of the network's plan. The result of a step is a message: a column of logs
for each class and each combination of the states of the inputs that are still to be removed.
Where that would be too many columns, some inputs are expanded: a row that lacks one is repeated
for each of its states, and the repeats are added up at the end.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from ...networks.network import Network
from ...networks.plan import CLASS, Scope, Step, cells
from .comparisons import state_comparisons
from .sql_chain import MAX_SQL_COLUMNS, ROW, Chain, TooWideError
from .sql_logs import log_constant, log_of, peak, total, weight
from .sql_text import case, double, holds, identifier, literal

_MOST_REPEATS = 100_000
_MOST_EXPANDED_STATES = 500  # SQLite's limit on UNION ALL

type States = Mapping[int, int]  # node -> state, the class included
type Message = dict[tuple[int, ...], str]  # the class and the states of a scope -> a column


def network_query(network: Network, classes: list[Any], table: str, dialect: str) -> str:
    """The rows' numbers, the table's columns, the prediction and the class probabilities."""
    chain, names = _narrow_chain(network, dialect)
    columns = [f"p.{name}" for name in names]
    best = [
        (
            " AND ".join(f"{column} >= {later}" for later in columns[code + 1 :]),
            literal(classes[code]),
        )
        for code, column in enumerate(columns[:-1])
    ]
    outputs = {"prediction": case(best, literal(classes[-1]))}
    outputs |= {f"P({label})": column for label, column in zip(classes, columns, strict=True)}
    numbered = f"brl_rows AS MATERIALIZED (SELECT row_number() OVER () AS {ROW}, * FROM {table})"
    return (
        f"WITH {',\n'.join([numbered, *chain.selects])}\n"
        f"SELECT t.*, {', '.join(f'{v} AS {identifier(name)}' for name, v in outputs.items())}\n"
        f"FROM brl_rows AS t JOIN {chain.last} AS p ON p.{ROW} = t.{ROW}\nORDER BY t.{ROW}\n"
    )


def _narrow_chain(network: Network, dialect: str) -> tuple[Chain, list[str]]:
    """The chain and its probability columns, with no more inputs expanded than it takes."""
    states = {f"s{node}": _state(network, node, dialect) for node in range(1, len(network.sizes))}
    expanded: list[int] = []
    while True:
        chain = Chain("brl_rows", states)
        try:
            return chain, _Elimination(network, chain, expanded).probabilities()
        except TooWideError:
            more = _costliest_input(network, expanded)
            expanded += more
            if not more or cells(expanded, network.sizes) > _MOST_REPEATS:
                raise


def _costliest_input(network: Network, expanded: list[int]) -> list[int]:
    """The input whose expansion saves the most columns, if any does."""
    sizes = _sizes_with(network, expanded)
    saved = dict.fromkeys(
        (n for n, size in enumerate(sizes) if 1 < size <= _MOST_EXPANDED_STATES), 0.0
    )
    for step in network.plan.steps:
        for node in saved.keys() & set(step.scope):
            saved[node] += cells(step.scope, sizes) * (1 - 1 / sizes[node])
    return [max(saved, key=saved.__getitem__)] if any(saved.values()) else []


def _sizes_with(network: Network, expanded: list[int]) -> list[int]:
    """An expanded input has one state in each row, so it takes up one column."""
    return [1 if node in expanded else size for node, size in enumerate(network.sizes)]


class _Elimination:
    """Writes the plan's steps into a chain, as many at a time as there is room for."""

    def __init__(self, network: Network, chain: Chain, expanded: list[int]) -> None:
        self._network, self._chain, self._expanded = network, chain, expanded
        self._sizes = _sizes_with(network, expanded)
        self._steps = dict(enumerate(network.plan.steps, len(self._sizes)))
        self._end = Step(CLASS, network.plan.remaining, ())
        self._consumer = {f: s for s in [*self._steps.values(), self._end] for f in s.factors}
        # What each step has received so far; messages of one scope are added up as they come.
        self._inbox: dict[Step, dict[Scope, Message]] = {s: {} for s in self._consumer.values()}

    def probabilities(self) -> list[str]:
        """Write every step; the columns that then hold the class probabilities."""
        for node in self._expanded:
            self._chain.expand(f"s{node}", self._network.sizes[node])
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
            if not unwritten.isdisjoint(step.factors):
                continue
            if step.scope or self._inbox[step]:
                room -= cells((CLASS, *step.scope), self._sizes)
                if ready and room < 0:
                    break
            ready.append(index)
        return ready

    def _write(self, indices: list[int]) -> None:
        steps = [self._steps[index] for index in indices]
        weighed = self._weigh([step for step in steps if self._inbox[step]])
        sent: dict[tuple[Step, Scope], dict[tuple[int, ...], list[str]]] = {}
        for index, step in zip(indices, steps, strict=True):
            terms = sent.setdefault((self._consumer[index], step.scope), {})
            for at in self._combinations(step.scope):
                term = (
                    self._sum(step, at, *weighed[step])
                    if step in weighed
                    else self._look_up(step, at)
                )
                terms.setdefault(_key(at, step.scope), []).append(term)
        for (consumer, scope), terms in sent.items():
            earlier = self._inbox[consumer].get(scope, {})
            self._inbox[consumer][scope] = {
                key: self._chain.add(total([*parts, earlier[key]] if earlier else parts))
                for key, parts in terms.items()
            }
            self._chain.drop(earlier.values())
        for peaks, weights in weighed.values():
            self._chain.drop([*peaks, *weights.values()])
        self._chain.drop(f"s{step.node}" for step in steps)
        self._chain.select()

    def _weigh(self, steps: list[Step]) -> dict[Step, tuple[list[str], Message]]:
        """Each step's messages out of logs: a scale for each class, and weights on that scale."""
        logs = {step: self._gather(step) for step in steps}
        self._chain.select()
        peaks = {
            step: [
                self._chain.add(
                    peak([entry for key, entry in logs[step].items() if key[0] == code])
                )
                for code in range(self._sizes[CLASS])
            ]
            for step in steps
        }
        self._chain.select()
        weighed = {}
        for step in steps:
            scales = peaks[step]
            weights = {k: self._chain.add(weight(e, scales[k[0]])) for k, e in logs[step].items()}
            weighed[step] = scales, weights
            self._chain.drop(logs[step].values())
        self._chain.select()
        return weighed

    def _received(self, step: Step) -> Scope:
        return tuple(sorted(set().union(*self._inbox[step])))

    def _gather(self, step: Step) -> Message:
        """The sum of the messages in each cell; NULL where a row's known states rule it out."""
        scope, inbox, sums = self._received(step), self._inbox[step], {}
        for at in self._combinations(scope):
            differs = " OR ".join(f"s{n} <> {at[n]}" for n in scope if n not in self._expanded)
            summed = total([message[_key(at, of)] for of, message in inbox.items()])
            sums[_key(at, scope)] = self._chain.add(
                case([(differs, "NULL")] if differs else [], summed)
            )
        self._chain.drop(name for message in inbox.values() for name in message.values())
        return sums

    def _sum(self, step: Step, at: States, peaks: list[str], weights: Message) -> str:
        """A step on messages."""
        scope = self._received(step)

        def summed(at: States) -> str:
            keys = [
                _key({**cell, **dict.fromkeys(self._expanded, 0)}, scope)
                for cell in self._each_state(step, at)
            ]
            constants = map(literal, self._constants(step, at))
            return total([f"{c} * {weights[key]}" for c, key in zip(constants, keys, strict=True)])

        return f"{peaks[at[CLASS]]} + {log_of(self._by_expanded(step, at, summed))}"

    def _look_up(self, step: Step, at: States) -> str:
        """A step on tables alone, whose sum is known beforehand."""

        def looked_up(at: States) -> str:
            values = self._constants(step, at)
            known = [(f"s{step.node} = {s}", log_constant(v)) for s, v in enumerate(values)]
            return case(known if len(values) > 1 else [], log_constant(sum(values)))

        return double(self._by_expanded(step, at, looked_up))

    def _by_expanded(self, step: Step, at: States, expression: Callable[[States], str]) -> str:
        """An expression at the row's own states of the expanded inputs in a step's tables."""
        members = {m for n in self._tables(step) for m in (*self._network.parents[n], n)}

        def branch(nodes: list[int], at: States) -> str:
            if not nodes:
                return expression(at)
            node, *others = nodes
            *results, last = (
                branch(others, {**at, node: s}) for s in range(self._network.sizes[node])
            )
            return case([(f"s{node} = {s}", result) for s, result in enumerate(results)], last)

        return branch([node for node in self._expanded if node in members], at)

    def _normalise(self) -> list[str]:
        chain, received = self._chain, self._inbox[self._end].get((), {})
        priors = map(log_constant, self._constants(self._end, {}))
        scores = [f"({p} + {received.get((code,), 0)})" for code, p in enumerate(priors)]
        scale = chain.add(f"max({peak(scores)}) OVER (PARTITION BY {ROW})")
        chain.select()
        weights = [chain.add(f"sum({weight(score, scale)})") for score in scores]
        chain.drop([scale, *received.values()])
        chain.select(f" GROUP BY {ROW}")
        shares = (self._network.class_counts / self._network.class_counts.sum()).tolist()
        probabilities = [
            chain.add(f"COALESCE({name} / NULLIF({total(weights)}, 0), {literal(share)})")
            for name, share in zip(weights, shares, strict=True)
        ]
        chain.select()
        return probabilities

    def _tables(self, step: Step) -> list[int]:
        return [factor for factor in step.factors if factor not in self._steps]

    def _constants(self, step: Step, at: States) -> list[float]:
        """The product of a step's tables, at each state of the node that it removes."""
        tables, parents = self._network.probabilities, self._network.parents
        return [
            float(
                prod(
                    tables[n][tuple(cell[m] for m in (*parents[n], n))] for n in self._tables(step)
                )
            )
            for cell in self._each_state(step, at)
        ]

    def _each_state(self, step: Step, at: States) -> list[States]:
        return [{step.node: state, **at} for state in range(self._sizes[step.node])]

    def _combinations(self, scope: Scope) -> Iterator[States]:
        nodes = (CLASS, *scope)
        for states in product(*(range(self._sizes[node]) for node in nodes)):
            yield dict(zip(nodes, states, strict=True))


def _state(network: Network, node: int, dialect: str) -> str:
    comparisons = state_comparisons(network.variables[node])
    return case([(holds(c, dialect), str(state)) for state, c in enumerate(comparisons)], "NULL")


def _key(at: States, scope: Scope) -> tuple[int, ...]:
    return tuple(at[node] for node in (CLASS, *scope))
