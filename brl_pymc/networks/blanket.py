"""Learning the Markov blanket of the class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from math import isnan, log
from typing import Any, Literal

from .completion import complete
from .counts import Sample
from .independence import MIN_ROWS_PER_DEGREE, Statistic, independence
from .orientation import orient
from .plan import CLASS, MAX_STEP_CELLS, Parents
from .pruning import kept_nodes, oversized_step, prune, subgraph
from .relinking import relink
from .screening import MAX_SEARCH_INPUTS, screen
from .search import search_parents
from .skeleton import (
    CAPPED,
    MAX_TESTED_ROWS,
    REMOVED,
    UNDERPOWERED,
    Pair,
    Testing,
    Verdict,
    edge_verdicts,
)
from .variables import Variable


@dataclass(frozen=True)
class Blanket:
    """The nodes that are kept, the arcs among them, a record of each test, and notes."""

    nodes: list[int]
    parents: Parents
    tests: list[dict[str, Any]]
    notes: list[str]


def learn_blanket(
    sample: Sample,
    variables: Sequence[Variable],
    forced: list[Pair],
    structure: Literal["score", "pc"],
    testing: Testing,
) -> Blanket:
    """Learn a graph over the class and the inputs, and keep the part around the class."""
    n_inputs = len(variables) - 1
    arc_cost = log(max(n_inputs, 1))  # prior odds that offset chance finds in a wide table
    searched = screen(sample, sorted({end for arc in forced for end in arc}))
    sample, variables = sample.select(searched).merged(), [variables[node] for node in searched]
    forced = [(searched.index(tail), searched.index(head)) for tail, head in forced]
    _check_forced(sample, forced)
    if structure == "pc":
        verdicts = edge_verdicts(sample, forced, testing)
        # Edges that were kept for want of rows must not make tables of mere noise.
        graph = orient(len(searched), verdicts, forced)
        parents, n_dropped = prune(sample, graph, forced, rows_per_cell=1)
    else:
        graph = search_parents(sample, forced, arc_cost)
        parents, n_dropped = prune(sample, graph, forced, rows_per_cell=0)
        parents = complete(variables, sample, parents, forced)
        verdicts = _absent_class_edges(sample, parents, testing.statistic)
    notes = _testing_notes(verdicts, testing) + _size_notes(n_inputs, n_dropped)
    nodes = kept_nodes(parents, forced)
    tests = [_record(verdict, [v.name for v in variables]) for verdict in verdicts.values()]
    parents = relink(sample.select(nodes), subgraph(parents, nodes), arc_cost)
    return Blanket([searched[node] for node in nodes], parents, tests, notes)


def _check_forced(sample: Sample, forced: list[Pair]) -> None:
    nodes = range(len(sample.sizes))
    parents = tuple(tuple(tail for tail, head in forced if head == node) for node in nodes)
    if oversized_step(parents, list(sample.sizes)) is not None:
        raise ValueError(
            f"The forced arcs need a table of more than {MAX_STEP_CELLS:,} cells for each class; "
            "force fewer, or use fewer bins."
        )


def _absent_class_edges(sample: Sample, parents: Parents, kind: Statistic) -> dict[Pair, Verdict]:
    """Test each input that has no arc with the class, given what the graph says parts them."""
    order = list(TopologicalSorter(dict(enumerate(parents))).static_order())
    verdicts = {}
    for node in range(1, len(parents)):
        if node not in parents[CLASS] and CLASS not in parents[node]:
            given = parents[max(CLASS, node, key=order.index)]
            verdicts[CLASS, node] = Verdict(
                REMOVED, independence(sample, (CLASS, node), given, kind)
            )
    return verdicts


def _testing_notes(verdicts: dict[Pair, Verdict], testing: Testing) -> list[str]:
    outcomes = Counter(verdict.outcome for verdict in verdicts.values())
    reasons = {
        UNDERPOWERED: f"some tests had under {MIN_ROWS_PER_DEGREE} rows per degree of freedom",
        CAPPED: (
            f"their share of the tests ran out (max_tests={testing.max_tests:,}, and at most "
            f"{MAX_TESTED_ROWS:,} rows in all tests together)"
        ),
    }
    return [
        f"{outcomes[outcome]:,} edges were kept without a full check: {reason}."
        for outcome, reason in reasons.items()
        if outcomes[outcome]
    ]


def _size_notes(n_inputs: int, n_dropped: int) -> list[str]:
    notes = []
    if n_inputs > MAX_SEARCH_INPUTS:
        notes.append(
            f"Of {n_inputs:,} inputs, the {MAX_SEARCH_INPUTS} most related to the class were "
            "searched for its blanket."
        )
    if n_dropped:
        notes.append(
            f"Weak arcs were dropped ({n_dropped:,} in all), so that each table suits its rows and "
            f"no table or sum has more than {MAX_STEP_CELLS:,} cells for each class."
        )
    return notes


def _record(verdict: Verdict, names: Sequence[str]) -> dict[str, Any]:
    evidence = verdict.evidence
    return {
        "first": names[evidence.pair[0]],
        "second": names[evidence.pair[1]],
        "given": [names[node] for node in evidence.given],
        "statistic": _or_none(evidence.statistic),
        "degrees_of_freedom": evidence.degrees,
        "p_value": _or_none(evidence.p_value),
        "rows": _or_none(evidence.rows),
        "outcome": verdict.outcome,
    }


def _or_none(value: float) -> float | None:
    return None if isnan(value) else value
