"""The slot update: add, remove, move or replace a rule, with its position summed out.

1. Open a slot: with chance EMPTY_SLOT an extra, empty one, and otherwise take a rule out.
   What remains is the base list b, of m rules.
2. Given b, the state is what fills the slot. Its weight is its density times the chance that
   step 1 leads from it to b:
       nothing:      pi(b) * EMPTY_SLOT
       antecedent a: sum over positions p of pi(b with a at p) * (1 - EMPTY_SLOT) / (m + 1)
   Make TRIES Metropolis-Hastings proposals on the filler under these weights.
3. Draw the filler's position from its conditional distribution.

Each step leaves the joint distribution of list and base unchanged. Here pi is the density at one
temperature: prior * likelihood ** beta * exp(bonus * length).
"""

import math
from typing import NamedTuple

import numpy as np

from .compiled import kernel
from .likelihood import log_likelihood, score_insertions
from .positions import draw_position, sum_positions
from .prior import Prior, log_prior
from .problem import (
    ADD,
    MOVE,
    REMOVE,
    REPLACE,
    Problem,
    Workspace,
    copy_rules,
    insert,
    mark,
    record,
    remove,
)
from .proposals import Rivals, Urn, note_rivals, propose
from .stream import below, log_uniform, uniform

TRIES = 12
EMPTY_SLOT = 0.3
# Two fillers are rivals if their log weights are this close, and neither is worse than nothing.
RIVALRY = 6.0


class Base(NamedTuple):
    """The list without the open slot. Its cells are in the workspace."""

    rules: np.ndarray
    length: int
    n_tiles: int
    log_prior: float


@kernel
def update_slot(
    problem: Problem,
    rivals: Rivals,
    urn: Urn,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    beta: float,
    bonus: float,
) -> tuple[int, float]:
    """Update rules[:length] in place. Returns its new length and log likelihood."""
    prior, stream, nothing = problem.prior, work.stream, len(problem.prior.group)
    filler, old_position, movable = nothing, -1, length < len(rules)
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

    base = Base(rules, length, n_tiles, log_prior(prior, rules, length, work.unused[0]))
    empty_weight = base.log_prior + beta * base_likelihood + math.log(EMPTY_SLOT)
    mark(work, rules, length, True)

    # The first pass only weighs the present filler; `held` picks its two rows of work.scores.
    first, weight, held = filler, -np.inf, 0
    for attempt in range(TRIES + 1):
        candidate, needed = filler, -np.inf
        if attempt:
            candidate, log_q_ratio = propose(rivals, urn, filler, stream)
            if candidate == filler or work.in_list[candidate]:
                continue
            needed = weight - log_q_ratio + log_uniform(stream)
        proposed = empty_weight
        if candidate != nothing:
            proposed = _weigh(problem, work, base, candidate, beta, bonus, needed, 2 - held)
        if attempt:
            kind = ADD if filler == nothing else REMOVE if candidate == nothing else REPLACE
            record(work, kind, proposed > needed)
            if abs(proposed - weight) < RIVALRY and min(proposed, weight) > empty_weight:
                note_rivals(work.sightings, filler, candidate)
        if proposed > needed:
            filler, weight, held = candidate, proposed, 2 - held

    mark(work, rules, length, False)
    if filler == nothing:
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
    antecedent: int,
    beta: float,
    bonus: float,
    needed: float,
    row: int,
) -> float:
    """The antecedent's log weight as the filler; only its largest term, if surely below `needed`.

    Each position's log likelihood goes to work.scores[row], and its weight to the next row.
    """
    prior, positions = problem.prior, base.length + 1
    likelihoods, weights = work.scores[row], work.scores[row + 1]
    best = score_insertions(
        problem.rows, problem.terms, work.cells, base.n_tiles, base.length, antecedent, likelihoods
    )
    anywhere = _prior_anywhere(prior, work.unused[0], base, antecedent)
    offset = bonus - work.handicap[antecedent] + math.log(1 - EMPTY_SLOT)
    # Most candidates would fail even if every position were as good as their best.
    bound = anywhere + beta * best + offset
    if bound <= needed:
        return bound - prior.log_count[positions]
    for position in range(positions):
        here = anywhere if anywhere < np.inf else _prior_at(prior, work, base, position, antecedent)
        weights[position] = here + beta * likelihoods[position]
    return sum_positions(weights, positions) + offset - prior.log_count[positions]


@kernel
def _prior_anywhere(prior: Prior, unused: np.ndarray, base: Base, antecedent: int) -> float:
    """The log prior of the base list plus the antecedent, or +inf if its position matters.

    It does only when the list uses up a cardinality.
    """
    group = prior.group[antecedent]
    for other in range(len(unused)):
        if unused[other] == (other == group):
            return np.inf
    longer = prior.log_length[base.length + 1] - prior.log_length[base.length]
    return base.log_prior + longer + prior.log_group[group] - prior.log_count[unused[group]]


@kernel
def _prior_at(prior: Prior, work: Workspace, base: Base, position: int, antecedent: int) -> float:
    copy_rules(base.rules, work.trial, base.length)
    insert(work.trial, base.length, position, antecedent)
    return log_prior(prior, work.trial, base.length + 1, work.unused[1])
