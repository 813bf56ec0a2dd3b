"""The three moves of Letham et al. (2015): move, add or remove one rule."""

import numpy as np

from ...data.compiled import entry, kernel
from ..likelihood import Cells, log_likelihood, score_insertions
from ..prior import log_prior
from ..problem import (
    ADD,
    MOVE,
    REMOVE,
    Problem,
    Workspace,
    copy_rules,
    insert,
    record,
    remove,
)
from ..stream import below, log_uniform


@entry
def paper_moves(
    problem: Problem, work: Workspace, held: Cells, rules: np.ndarray, length: int, proposals: int
) -> int:
    """Make Metropolis-Hastings proposals on rules[:length], and return the new length.

    Each kind has chance 1/3 in every state, and one that cannot be made is rejected, so the ends
    (no rule, one rule, every antecedent) need no correction. `held` keeps the present list's
    cells, from which an addition is scored more quickly than from scratch.
    """
    pool, trial, stream = len(problem.prior.group) - 1, work.trial, work.stream
    rows, terms, prior = problem
    log, current, n_tiles = prior.log_count, 0.0, 0  # type: ignore[union-attr]  # it is a pool's
    accepted, position = True, 0
    for _ in range(proposals):
        if accepted:
            likelihood, n_tiles = log_likelihood(rows, terms, held, rules, length)
            current, accepted = likelihood + log_prior(prior, rules, length, work.drawn[0]), False
        kind = below(3, stream)
        copy_rules(rules, trial, length)
        if kind == MOVE and length > 1:
            # Q = 1 / (m (m - 1)) both ways.
            source = below(length, stream)
            target = (source + 1 + below(length - 1, stream)) % length
            insert(trial, length - 1, target, remove(trial, length, source))
            new_length, log_q_ratio = length, 0.0
        elif kind == ADD and length < len(trial):
            # Q = 1 / ((|A| - m) (m + 1)) there, and 1 / (m + 1) back.
            position = below(length + 1, stream)
            insert(trial, length, position, _unused(pool, rules, length, stream))
            new_length, log_q_ratio = length + 1, log[pool - length]
        elif kind == REMOVE and length > 0:
            # Q = 1 / m there, and 1 / ((|A| - m + 1) m) back.
            remove(trial, length, below(length, stream))
            new_length, log_q_ratio = length - 1, -log[pool - length + 1]
        else:
            record(work, kind, False)
            continue
        if kind == ADD:
            score_insertions(rows, terms, held, n_tiles, length, trial[position], work.scores[0])
            likelihood = work.scores[0, position]
        else:
            likelihood, _ = log_likelihood(rows, terms, work.cells, trial, new_length)
        proposed = likelihood + log_prior(prior, trial, new_length, work.drawn[0])
        accepted = proposed - current + log_q_ratio > log_uniform(stream)
        record(work, kind, accepted)
        if accepted:
            copy_rules(trial, rules, new_length)
            length = new_length
    return length


@kernel
def _unused(pool: int, rules: np.ndarray, length: int, stream: np.ndarray) -> int:
    """Uniform among the antecedents that are not in the list."""
    while True:
        antecedent, used = below(pool, stream), False
        for position in range(length):
            used |= rules[position] == antecedent
        if not used:
            return antecedent
