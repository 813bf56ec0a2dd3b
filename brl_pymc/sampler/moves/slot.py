"""The slot update: add, remove, move or replace a rule, with its position summed out.

1. Open a slot: with chance EMPTY_SLOT an extra, empty one, and otherwise take a rule out.
   What remains is the base list b, of m rules.
2. Given b, the state is what fills the slot. Its weight is its density times the chance that
   step 1 leads from it to b:
       nothing:      pi(b) * EMPTY_SLOT
       rule a:       sum over positions p of pi(b with a at p) * (1 - EMPTY_SLOT) / (m + 1)
   Make TRIES Metropolis-Hastings proposals on the filler under these weights.
3. Draw the filler's position from its conditional distribution.

Each step leaves the joint distribution of list and base unchanged. Here pi is the density at one
temperature: prior * likelihood ** beta * exp(bonus * length).
"""

import math
from typing import NamedTuple

import numpy as np

from ...data.compiled import kernel
from ..codes import NOTHING, member
from ..likelihood import log_likelihood, score_insertions
from ..prior import log_next, log_prior, most_members, order_matters
from ..problem import (
    ADD,
    MOVE,
    REMOVE,
    REPLACE,
    Problem,
    Workspace,
    copy_rules,
    find,
    insert,
    record,
    remove,
)
from ..stream import below, log_uniform, uniform
from .positions import draw_position, sum_positions
from .proposals import Proposals, note_pair, propose

TRIES = 12
EMPTY_SLOT = 0.3
# Two members are noted as neighbours if their log weights are this close, and both beat nothing.
CLOSE = 6.0


class Base(NamedTuple):
    """The list without the open slot. Its cells are in the workspace."""

    rules: np.ndarray
    length: int
    n_tiles: int
    log_prior: float
    log_positions: float  # of the places where a rule can be inserted


@kernel
def update_slot(
    problem: Problem,
    proposals: Proposals,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    beta: float,
    bonus: float,
) -> tuple[int, float]:
    """Update rules[:length] in place. Returns its new length and log likelihood."""
    prior, stream = problem.prior, work.stream
    filler, old_position, movable = NOTHING, -1, length < len(rules)
    if uniform(stream) >= EMPTY_SLOT:
        movable = length > 0
        if movable:
            old_position = below(length, stream)
            filler = remove(rules, length, old_position)
            length -= 1
    base_likelihood, n_tiles = log_likelihood(
        problem.rows, problem.terms, work.cells, rules, length
    )
    if not movable:
        return length, base_likelihood

    base_prior = log_prior(prior, rules, length, work.drawn[0])
    base = Base(rules, length, n_tiles, base_prior, math.log(length + 1))
    empty_weight = base.log_prior + beta * base_likelihood + math.log(EMPTY_SLOT)

    # The first pass only weighs the present filler; `held` picks its two rows of work.scores.
    first, weight, held = filler, -np.inf, 0
    for attempt in range(TRIES + 1):
        candidate, needed, old, new = filler, -np.inf, 0, 0
        if attempt:
            candidate, log_q_ratio, old, new = propose(
                proposals, most_members(prior), filler, stream
            )
            if candidate == filler:
                continue
            needed = weight - log_q_ratio + log_uniform(stream)
        proposed = empty_weight
        if candidate != NOTHING:
            proposed = _weigh(problem, work, base, candidate, beta, bonus, needed, 2 - held)
        if attempt:
            kind = ADD if filler == NOTHING else REMOVE if candidate == NOTHING else REPLACE
            record(work, kind, proposed > needed)
            close = abs(proposed - weight) < CLOSE and min(proposed, weight) > empty_weight
            if close and old and new:
                note_pair(work.pairs, old, new)
        if proposed > needed:
            filler, weight, held = candidate, proposed, 2 - held

    if filler == NOTHING:
        return length, base_likelihood
    position = draw_position(work.scores[held + 1], length + 1, stream)
    if filler == first:
        record(work, MOVE, position != old_position)
    insert(rules, length, position, filler)
    return length + 1, work.scores[held, position]


@kernel
def _weigh(
    problem: Problem,
    work: Workspace,
    base: Base,
    rule: int,
    beta: float,
    bonus: float,
    needed: float,
    row: int,
) -> float:
    """The rule's log weight as the filler; only its largest term, if surely below `needed`.

    Each position's log likelihood goes to work.scores[row], and its weight to the next row.
    """
    prior, positions = problem.prior, base.length + 1
    anywhere = base.log_prior + prior.log_length[positions] - prior.log_length[base.length]
    anywhere += log_next(prior, work.drawn[0], rule)
    if anywhere == -np.inf:
        return anywhere
    likelihoods, weights = work.scores[row], work.scores[row + 1]
    best = score_insertions(
        problem.rows, problem.terms, work.cells, base.n_tiles, base.length, rule, likelihoods
    )
    offset = bonus + math.log(1 - EMPTY_SLOT)
    for place in range(most_members(prior)):
        offset -= work.penalty[member(rule, place)]
    # Most candidates would fail even if every position were as good as their best.
    bound, by_position = anywhere + beta * best + offset, order_matters(prior, work.drawn[0], rule)
    if bound <= needed and not by_position:
        return bound - base.log_positions
    if find(base.rules, base.length, rule) < base.length:
        return -np.inf
    for position in range(positions):
        here = _prior_at(problem, work, base, position, rule) if by_position else anywhere
        weights[position] = here + beta * likelihoods[position]
    return sum_positions(weights, positions) + offset - base.log_positions


@kernel
def _prior_at(problem: Problem, work: Workspace, base: Base, position: int, rule: int) -> float:
    copy_rules(base.rules, work.trial, base.length)
    insert(work.trial, base.length, position, rule)
    return log_prior(problem.prior, work.trial, base.length + 1, work.drawn[1])
