"""The three moves of Letham et al. (2015): move, add or remove one rule."""

import numpy as np

from .compiled import entry, kernel
from .problem import (
    ADD,
    MOVE,
    REMOVE,
    Problem,
    Workspace,
    copy_rules,
    insert,
    log_posterior,
    record,
    remove,
)
from .stream import below, log_uniform


@entry
def paper_moves(
    problem: Problem, work: Workspace, rules: np.ndarray, length: int, proposals: int
) -> int:
    """Make Metropolis-Hastings proposals on rules[:length], and return the new length.

    Each kind has chance 1/3 in every state, and one that cannot be made is rejected, so the ends
    (no rule, one rule, every antecedent) need no correction.
    """
    pool, trial, stream = len(problem.prior.group), work.trial, work.stream
    log = problem.prior.log_count
    current = log_posterior(problem, work, rules, length)
    for _ in range(proposals):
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
            insert(trial, length, below(length + 1, stream), _unused(pool, rules, length, stream))
            new_length, log_q_ratio = length + 1, log[pool - length]
        elif kind == REMOVE and length > 0:
            # Q = 1 / m there, and 1 / ((|A| - m + 1) m) back.
            remove(trial, length, below(length, stream))
            new_length, log_q_ratio = length - 1, -log[pool - length + 1]
        else:
            record(work, kind, False)
            continue
        proposed = log_posterior(problem, work, trial, new_length)
        accepted = proposed - current + log_q_ratio > log_uniform(stream)
        record(work, kind, accepted)
        if accepted:
            copy_rules(trial, rules, new_length)
            length, current = new_length, proposed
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
