"""A network's exact inference as a series of SELECTs.

The steps are those of the network's plan. The result of a step is a message: a column of logs
for each class and each combination of the states of the inputs that are still to be removed.
Where that would be too many columns, some inputs are expanded: a row that lacks one is repeated
for each of its states, and the repeats are added up at the end.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod

from sqlglot import exp

from ....networks.network import Network
from ....networks.plan import CLASS, Scope, Step, cells
from .logs import log_constant, log_of, peak, times, weight
from .selects import MAX_SQL_COLUMNS, Selects, TooWideError
from .syntax import Sql, any_of, call, case, double, number, total, verbatim

_MOST_REPEATS = 100_000
_MOST_EXPANDED_STATES = 500  # SQLite's limit on UNION ALL

type States = Mapping[int, int]  # node -> state, the class included
type Message = dict[tuple[int, ...], str]  # the class and the states of a scope -> a column


def eliminate(network: Network, start: Callable[[], Selects]) -> tuple[Selects, list[str]]:
    """The SELECTs and their probability columns, with no more inputs expanded than it takes.

    `start` gives new SELECTs whose columns s1, s2, ... hold the inputs' states.
    """
    expanded: list[int] = []
    while True:
        selects = start()
        try:
            return selects, _Elimination(network, selects, expanded).probabilities()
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
    """Writes the plan's steps as SELECTs, as many at a time as there is room for."""

    def __init__(self, network: Network, selects: Selects, expanded: list[int]) -> None:
        self._network, self._selects, self._expanded = network, selects, expanded
        self._sizes = _sizes_with(network, expanded)
        self._steps = dict(enumerate(network.plan.steps, len(self._sizes)))
        self._end = Step(CLASS, network.plan.remaining, ())
        self._consumer = {f: s for s in [*self._steps.values(), self._end] for f in s.factors}
        # What each step has received so far; messages of one scope are added up as they come.
        self._inbox: dict[Step, dict[Scope, Message]] = {s: {} for s in self._consumer.values()}

    def probabilities(self) -> list[str]:
        """Write every step; the columns that then hold the class probabilities."""
        for node in self._expanded:
            self._selects.expand(f"s{node}", self._network.sizes[node])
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
        room, unwritten = MAX_SQL_COLUMNS // 2 - len(self._selects.carried), set(waiting)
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
        sent: dict[tuple[Step, Scope], dict[tuple[int, ...], list[Sql]]] = {}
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
                key: self._selects.add(
                    total([*parts, verbatim(earlier[key])] if earlier else parts)
                )
                for key, parts in terms.items()
            }
            self._selects.drop(earlier.values())
        for peaks, weights in weighed.values():
            self._selects.drop([*peaks, *weights.values()])
        # Expanded states stay, so that DISTINCT cannot merge the repeats of a row.
        self._selects.drop(f"s{step.node}" for step in steps if step.node not in self._expanded)
        self._selects.select()

    def _weigh(self, steps: list[Step]) -> dict[Step, tuple[list[str], Message]]:
        """Each step's messages out of logs: a scale for each class, and weights on that scale."""
        logs = {step: self._gather(step) for step in steps}
        self._selects.select()
        peaks = {
            step: [
                self._selects.add(
                    peak([verbatim(entry) for key, entry in logs[step].items() if key[0] == code])
                )
                for code in range(self._sizes[CLASS])
            ]
            for step in steps
        }
        self._selects.select()
        weighed = {}
        for step in steps:
            scales = peaks[step]
            weights = {
                key: self._selects.add(weight(verbatim(entry), verbatim(scales[key[0]])))
                for key, entry in logs[step].items()
            }
            weighed[step] = scales, weights
            self._selects.drop(logs[step].values())
        self._selects.select()
        return weighed

    def _received(self, step: Step) -> Scope:
        return tuple(sorted(set().union(*self._inbox[step])))

    def _gather(self, step: Step) -> Message:
        """The sum of the messages in each cell; NULL where a row's known states rule it out."""
        scope, inbox, sums = self._received(step), self._inbox[step], {}
        for at in self._combinations(scope):
            differs = [
                exp.NEQ(this=_state(node), expression=number(at[node]))
                for node in scope
                if node not in self._expanded
            ]
            summed = total([verbatim(message[_key(at, of)]) for of, message in inbox.items()])
            sums[_key(at, scope)] = self._selects.add(
                case([(any_of(differs), exp.Null())] if differs else [], summed)
            )
        self._selects.drop(name for message in inbox.values() for name in message.values())
        return sums

    def _sum(self, step: Step, at: States, peaks: list[str], weights: Message) -> Sql:
        """A step on messages."""
        scope = self._received(step)

        def summed(at: States) -> Sql:
            keys = [
                _key({**cell, **dict.fromkeys(self._expanded, 0)}, scope)
                for cell in self._each_state(step, at)
            ]
            terms = zip(self._constants(step, at), keys, strict=True)
            return total([times(constant, verbatim(weights[key])) for constant, key in terms])

        return total([verbatim(peaks[at[CLASS]]), log_of(self._by_expanded(step, at, summed))])

    def _look_up(self, step: Step, at: States) -> Sql:
        """A step on tables alone, whose sum is known beforehand."""

        def looked_up(at: States) -> Sql:
            values = self._constants(step, at)
            known = [(number(s), log_constant(v)) for s, v in enumerate(values)]
            return case(
                known if len(values) > 1 else [], log_constant(sum(values)), _state(step.node)
            )

        return double(self._by_expanded(step, at, looked_up))

    def _by_expanded(self, step: Step, at: States, expression: Callable[[States], Sql]) -> Sql:
        """An expression at the row's own states of the expanded inputs in a step's tables."""
        members = {m for n in self._tables(step) for m in (*self._network.parents[n], n)}

        def branch(nodes: list[int], at: States) -> Sql:
            if not nodes:
                return expression(at)
            node, *others = nodes
            *results, last = (
                branch(others, {**at, node: s}) for s in range(self._network.sizes[node])
            )
            return case(
                [(number(s), result) for s, result in enumerate(results)], last, _state(node)
            )

        return branch([node for node in self._expanded if node in members], at)

    def _normalise(self) -> list[str]:
        selects, received = self._selects, self._inbox[self._end].get((), {})
        priors = map(log_constant, self._constants(self._end, {}))
        scores = [
            total([double(prior), verbatim(received[code,]) if received else number(0)])
            for code, prior in enumerate(priors)
        ]
        key = verbatim(selects.key)
        scale = selects.add(exp.Window(this=exp.Max(this=peak(scores)), partition_by=[key]))
        selects.select()
        weights = [selects.add(exp.Sum(this=weight(score, verbatim(scale)))) for score in scores]
        selects.drop([name for name in selects.carried if name != selects.key])
        selects.select().set("group", exp.Group(expressions=[key]))
        shares = (self._network.class_counts / self._network.class_counts.sum()).tolist()
        whole = call("NULLIF", total([verbatim(name) for name in weights]), number(0))
        quotients = (exp.Div(this=double(verbatim(n)), expression=whole) for n in weights)
        probabilities = [
            selects.add(call("COALESCE", quotient, number(share)))
            for quotient, share in zip(quotients, shares, strict=True)
        ]
        selects.select()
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


def _state(node: int) -> Sql:
    return verbatim(f"s{node}")


def _key(at: States, scope: Scope) -> tuple[int, ...]:
    return tuple(at[node] for node in (CLASS, *scope))
