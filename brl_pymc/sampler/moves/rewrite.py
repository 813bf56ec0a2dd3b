"""The rewrite move: take out some rules and put in others, wherever in the list they stand.

Modes often differ in a few rules that only work together, so that no single change leads from one
to the other.

A rewrite is a sequence of flips, each of which removes one rule or inserts one. The table holds
every rewrite as often as its undoing, so the chance of picking it cancels.

An insertion draws its position p with chance L(p) / Z, where L is the tempered likelihood and Z
its sum over positions. Its reverse, a removal, is certain. So it multiplies the acceptance ratio by
L(p) / L(before) * Z / L(p) = Z / L(before), and a removal by the inverse of that. The prior's ratio
is taken once, from the first list to the last.
"""

from typing import NamedTuple

import numpy as np

from ...data.compiled import kernel
from ..likelihood import log_likelihood, score_insertions
from ..prior import log_prior
from ..problem import REWRITE, Problem, Workspace, copy_rules, find, insert, record, remove
from ..stream import below, log_uniform, uniform
from .positions import draw_position, sum_positions

MOST_FLIPS = 12
_COPIES = 2000

# The rule with code a is inserted by the flip a + 1, and removed by -(a + 1). Zeros pad.
type Rewrite = tuple[int, ...]
type Rates = dict[Rewrite, float]  # attempts in each sweep, on average


def undoing(flips: Rewrite) -> Rewrite:
    return tuple(-flip for flip in reversed(flips))


def both_ways(rewrites: list[Rewrite]) -> np.ndarray:
    """The rewrites as padded rows, and then their undoings."""
    rows = np.zeros((2 * len(rewrites), MOST_FLIPS), np.int64)
    for row, flips in zip(rows, [*rewrites, *map(undoing, rewrites)], strict=True):
        row[: len(flips)] = flips
    return rows


def blend(old: Rates, kept: float, new: Rates) -> Rates:
    return {flips: kept * old.get(flips, 0) + new.get(flips, 0) for flips in old | new}


class RewriteTable(NamedTuple):
    rewrites: np.ndarray  # (copy, MOST_FLIPS)
    attempts: float  # in each sweep, on average


def make_rewrite_table(rates: Rates) -> RewriteTable:
    """Each rewrite stands in it in proportion to its rate."""
    attempts = float(sum(rates.values()))
    copies = [round(_COPIES * rate / (attempts + 1e-12)) for rate in rates.values()]
    rows = both_ways([*rates]).repeat([*copies, *copies], axis=0)
    return RewriteTable(rows, attempts if len(rows) else 0.0)


@kernel
def try_rewrites(
    problem: Problem,
    table: RewriteTable,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    likelihood: float,
    beta: float,
    bonus: float,
) -> tuple[int, float]:
    """Make some proposals on rules[:length]. Returns its new length and log likelihood."""
    for _ in range(int(table.attempts + uniform(work.stream))):
        flips = table.rewrites[below(len(table.rewrites), work.stream)]
        new_length, proposed, log_ratio = follow(problem, work, rules, length, flips, beta)
        if new_length < 0:
            continue
        accepted = log_ratio + bonus * (new_length - length) > log_uniform(work.stream)
        record(work, REWRITE, accepted)
        if accepted:
            copy_rules(work.trial, rules, new_length)
            length, likelihood = new_length, proposed
    return length, likelihood


@kernel
def follow(
    problem: Problem,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    flips: np.ndarray,
    beta: float,
) -> tuple[int, float, float]:
    """Write to work.trial what the flips make of rules[:length].

    Returns its length, or -1 if the rewrite does not apply; its log likelihood; and the log ratio.
    """
    trial, likelihoods, weights = work.trial, work.scores[0], work.scores[1]
    n_flips, size = 0, length
    while n_flips < len(flips) and flips[n_flips]:
        flip = flips[n_flips]
        size += 1 if flip > 0 else -1
        if size > len(trial) or (find(rules, length, abs(flip) - 1) < length) == (flip > 0):
            return -1, 0.0, -np.inf
        n_flips += 1

    copy_rules(rules, trial, length)
    log_ratio, likelihood = -log_prior(problem.prior, rules, length, work.drawn[0]), 0.0
    for step in range(n_flips):
        rule, inserting = abs(flips[step]) - 1, flips[step] > 0
        if not inserting:
            remove(trial, length, find(trial, length, rule))
            length -= 1
        likelihood, n_tiles = log_likelihood(problem.rows, problem.terms, work.cells, trial, length)
        score_insertions(
            problem.rows, problem.terms, work.cells, n_tiles, length, rule, likelihoods
        )
        for position in range(length + 1):
            weights[position] = beta * (likelihoods[position] - likelihood)
        log_gain = sum_positions(weights, length + 1)
        log_ratio += log_gain if inserting else -log_gain
        if inserting:
            position = draw_position(weights, length + 1, work.stream)
            insert(trial, length, position, rule)
            length, likelihood = length + 1, likelihoods[position]
    return length, likelihood, log_ratio + log_prior(problem.prior, trial, length, work.drawn[0])
