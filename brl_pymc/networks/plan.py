"""The order in which unknown inputs are summed out (variable elimination).

Nodes are numbered, and node 0, the class, is never summed out: every factor is also a function
of the class, and scopes list inputs only.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

CLASS = 0
MAX_STEP_CELLS = 4096  # for each class, in a step of a Markov blanket's plan

type Scope = tuple[int, ...]
type Parents = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Step:
    """Multiply some factors and remove one input from the product.

    In a row where the input is known, the product is taken at its state; where it is not, the
    product is summed over its states. The result is a new factor over the inputs in `scope`.
    """

    node: int
    factors: tuple[int, ...]
    scope: Scope


@dataclass(frozen=True)
class Plan:
    """Steps that leave a function of the class alone.

    With n nodes, factor i < n is node i's table and factor n + k is the result of step k. Each
    is used once. A class's score is the product of the factors in `remaining`.
    """

    steps: tuple[Step, ...]
    remaining: tuple[int, ...]


def table_scopes(parents: Parents) -> list[Scope]:
    """The inputs that each node's table depends on, in increasing order."""
    return [tuple(sorted({node, *of_node} - {CLASS})) for node, of_node in enumerate(parents)]


def cells(scope: Sequence[int], sizes: Sequence[int]) -> int:
    """How many combinations of states some nodes have."""
    return prod(sizes[node] for node in scope)


def summed_cells(parents: Parents, plan: Plan, sizes: Sequence[int]) -> int:
    """The work for one row and class if all is unknown. A leaf sums to one, so it costs none."""
    inner = {parent for of_node in parents for parent in of_node}
    return sum(cells((step.node, *step.scope), sizes) for step in plan.steps if step.node in inner)


def cheapest_plan(parents: Parents, sizes: Sequence[int]) -> Plan:
    """A plan for all inputs that always takes the smallest step next."""
    scopes = table_scopes(parents)
    near: dict[int, set[int]] = defaultdict(set)  # an input and those that share a factor with it
    for scope in scopes:
        for node in scope:
            near[node].update(scope)

    def cost(node: int) -> tuple[bool, int, int]:
        # In a tree, leaves go first; a cheaper inner node would join its neighbours.
        return len(near[node]) > 2, cells(tuple(near[node]), sizes), node

    queue, order = sorted(map(cost, near)), []
    while queue:
        entry = heapq.heappop(queue)
        node = entry[-1]
        if node in near and entry == cost(node):
            order.append(node)
            joined = near.pop(node) - {node}
            for other in joined:
                near[other].discard(node)
                near[other].update(joined)
                heapq.heappush(queue, cost(other))
    return plan_in_order(scopes, order)


def plan_in_order(scopes: Sequence[Scope], order: Sequence[int]) -> Plan:
    """The plan that removes the inputs in `order`, which lists every input in `scopes`."""
    rank = {node: position for position, node in enumerate(order)}
    buckets: list[dict[int, Scope]] = [{} for _ in range(len(order) + 1)]

    def file(factor: int, scope: Scope) -> None:
        buckets[min((rank[node] for node in scope), default=len(order))][factor] = scope

    for factor, scope in enumerate(scopes):
        file(factor, scope)
    steps: list[Step] = []
    for node, bucket in zip(order, buckets, strict=False):
        scope = tuple(sorted(set().union(*bucket.values()) - {node}))
        file(len(scopes) + len(steps), scope)
        steps.append(Step(node, tuple(bucket), scope))
    return Plan(tuple(steps), tuple(buckets[-1]))
