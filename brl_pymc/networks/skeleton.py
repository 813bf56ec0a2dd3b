"""The first half of the PC algorithm: remove the edges that a test finds needless."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, islice, zip_longest

import numpy as np

from .counts import Sample
from .independence import Evidence, Statistic, independence, rows_needed
from .plan import CLASS, Scope

type Pair = tuple[int, int]

REMOVED = "removed"
KEPT = "kept: dependent"
UNDERPOWERED = "kept: too few rows"
CAPPED = "kept: test limit"

MAX_TESTED_ROWS = 2_000_000_000  # tests times distinct rows

_CLASS_SHARE = 10  # an edge of the class gets this many times the tests of another


@dataclass(frozen=True)
class Testing:
    """The settings of the tests."""

    statistic: Statistic
    significance: float
    max_conditioning: int
    max_tests: int


@dataclass(frozen=True)
class Verdict:
    """What became of an edge, and the test that removed it or came closest to that."""

    outcome: str
    evidence: Evidence


def edge_verdicts(sample: Sample, fixed: Collection[Pair], testing: Testing) -> dict[Pair, Verdict]:
    """PC-stable: the verdict on each pair of nodes, lower node first, except the fixed ones."""
    n_nodes = len(sample.sizes)
    strength, verdicts = np.zeros((n_nodes, n_nodes)), {}
    for pair in combinations(range(n_nodes), 2):
        evidence = independence(sample, pair, (), testing.statistic)
        strength[pair] = strength[pair[::-1]] = round(evidence.statistic, 6) - evidence.degrees
        if pair not in fixed and pair[::-1] not in fixed:
            verdicts[pair] = _verdict(evidence, testing.significance)
    tests_left = min(testing.max_tests, MAX_TESTED_ROWS // len(sample.weights))
    for size in range(1, min(testing.max_conditioning, n_nodes - 2) + 1):
        adjacent = adjacency(n_nodes, verdicts)  # frozen, so the order of the edges is immaterial
        pairs = [pair for pair in verdicts if adjacent[pair]]
        shares = [_CLASS_SHARE if CLASS in pair else 1 for pair in pairs]
        # Half is kept back for the larger sets.
        allowance = tests_left / max(sum(shares), 1) / (1 + (size < testing.max_conditioning))
        for pair, share in zip(pairs, shares, strict=True):
            sets = _conditioning_sets(pair, size, adjacent, strength)
            verdicts[pair], used = _retest(
                sample, verdicts[pair], sets, int(allowance * share), testing
            )
            tests_left -= used
    return verdicts


def adjacency(n_nodes: int, verdicts: dict[Pair, Verdict]) -> np.ndarray:
    """Which nodes still share an edge."""
    adjacent = ~np.eye(n_nodes, dtype=bool)
    for pair, verdict in verdicts.items():
        adjacent[pair] = adjacent[pair[::-1]] = verdict.outcome != REMOVED
    return adjacent


def _verdict(evidence: Evidence, significance: float) -> Verdict:
    if not evidence.has_power:
        return Verdict(UNDERPOWERED, evidence)
    return Verdict(REMOVED if evidence.p_value > significance else KEPT, evidence)


def _retest(
    sample: Sample, verdict: Verdict, sets: Iterator[Scope], limit: int, testing: Testing
) -> tuple[Verdict, int]:
    """An edge's verdict after more tests, and how many were used."""
    outcome, closest, used = verdict.outcome, verdict.evidence, 0
    for given in islice(sets, limit):
        used += 1
        if rows_needed(sample.sizes, closest.pair, given) > sample.total:
            outcome = UNDERPOWERED
            continue
        new = _verdict(
            independence(sample, closest.pair, given, testing.statistic), testing.significance
        )
        if new.outcome == REMOVED:
            return new, used
        if new.outcome == UNDERPOWERED:
            outcome = UNDERPOWERED
        elif new.evidence.p_value > closest.p_value:
            closest = new.evidence
    is_capped = verdict.outcome == CAPPED or next(sets, None) is not None
    return Verdict(CAPPED if is_capped else outcome, closest), used


def _conditioning_sets(
    pair: Pair, size: int, adjacent: np.ndarray, strength: np.ndarray
) -> Iterator[Scope]:
    """Sets of either end's other neighbours; first those most related to both ends."""
    ranked = np.argsort(-strength[list(pair)].min(axis=0), kind="stable").tolist()
    sides = [[node for node in ranked if adjacent[end, node] and node not in pair] for end in pair]
    seen: set[Scope | None] = {None}
    for both in zip_longest(*(_best_first(side, size) for side in sides)):
        for given in both:
            if given not in seen:
                seen.add(given)
                yield given


def _best_first(ranked: list[int], size: int) -> Iterator[Scope]:
    for last, node in enumerate(ranked):
        for others in combinations(ranked[:last], size - 1):
            yield tuple(sorted((*others, node)))
