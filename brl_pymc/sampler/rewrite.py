"""The rewrite move: exchange a run of rules for another that warm-up found to do the same job.

Modes often differ in a few rules that only work together, so that no single rule can lead from one
to the other. The phrasebook pairs such runs, called phrases, and always holds a pair both ways.

Choose a start among the m rules, and a size up to LONGEST. If that run is a phrase with k partners,
choose one. Q = 1 / (m LONGEST k), and likewise for the way back.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from .compiled import kernel
from .likelihood import log_likelihood
from .prior import log_prior
from .problem import REWRITE, Problem, Workspace, copy_rules, mark, record
from .stream import below, log_uniform, scramble

LONGEST = 8
ATTEMPTS = 16


class Phrasebook(NamedTuple):
    table: np.ndarray  # a hash table of phrase numbers, -1 where empty
    rules: np.ndarray  # (phrase, LONGEST), padded with -1
    size: np.ndarray  # (phrase,)
    start: np.ndarray  # (phrase + 1,): where each one's partners begin
    partners: np.ndarray


def make_phrasebook(pairs: np.ndarray) -> Phrasebook:
    """From (pair, 2, LONGEST) pool indices, padded with -1."""
    phrases = pairs.reshape(-1, LONGEST)
    keys = np.zeros(len(phrases), np.uint64)
    for column in phrases.T:
        keys = np.where(column >= 0, _extend(keys, column.astype(np.uint64)), keys)
    keys, first, number = np.unique(keys, return_index=True, return_inverse=True)
    phrases = phrases[first]
    count = len(phrases)

    table = np.full(1 << (16 * count).bit_length(), -1, np.int32)
    place = (keys & np.uint64(len(table) - 1)).astype(np.int64)
    table[place] = np.arange(count)
    # A phrase that lost its place to another cannot be looked up, so it must not be proposed.
    links = number.reshape(-1, 2)
    links = links[(table[place[links]] == links).all(axis=1)]
    links = np.unique(np.concatenate([links @ [count, 1], links @ [1, count]]))
    degree = np.bincount(links // count, minlength=count)
    table[place[(degree == 0) & (table[place] == np.arange(count))]] = -1
    size = (phrases >= 0).sum(axis=1)
    return Phrasebook(table, phrases, size, np.append(0, np.cumsum(degree)), links % count)


@register_jitable
def _extend(key: Any, antecedent: Any) -> Any:
    """The hash of a phrase that is one rule longer; also for arrays of them."""
    return scramble(key + antecedent + np.uint64(1))


@kernel
def rewrite(
    problem: Problem,
    book: Phrasebook,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    likelihood: float,
    beta: float,
    bonus: float,
) -> tuple[int, float]:
    """Make ATTEMPTS proposals on rules[:length]. Returns its new length and log likelihood."""
    prior, trial, stream = problem.prior, work.trial, work.stream
    for _ in range(ATTEMPTS):
        start, size = below(length, stream), 1 + below(LONGEST, stream)
        phrase = _look_up(book, rules, start, size) if start + size <= length else -1
        if phrase < 0:
            continue
        degree = book.start[phrase + 1] - book.start[phrase]
        other = book.partners[book.start[phrase] + below(degree, stream)]
        new_length = splice(work, rules, length, start, size, book.rules[other], book.size[other])
        if new_length < 0:
            continue
        proposed, _ = log_likelihood(problem.rows, problem.terms, work.cells, trial, new_length)
        log_ratio = (
            beta * (proposed - likelihood)
            + bonus * (new_length - length)
            + log_prior(prior, trial, new_length, work.unused[0])
            - log_prior(prior, rules, length, work.unused[0])
            + np.log(length * degree / (new_length * (book.start[other + 1] - book.start[other])))
        )
        accepted = log_ratio > log_uniform(stream)
        record(work, REWRITE, accepted)
        if accepted:
            copy_rules(trial, rules, new_length)
            length, likelihood = new_length, proposed
    return length, likelihood


@kernel
def _look_up(book: Phrasebook, rules: np.ndarray, start: int, size: int) -> int:
    """The number of the phrase rules[start : start + size], or -1."""
    key = np.uint64(0)
    for offset in range(size):
        key = _extend(key, np.uint64(rules[start + offset]))
    phrase = book.table[key & np.uint64(len(book.table) - 1)]
    if phrase < 0 or book.size[phrase] != size:
        return -1
    for offset in range(size):
        if book.rules[phrase, offset] != rules[start + offset]:
            return -1
    return phrase


@kernel
def splice(
    work: Workspace,
    rules: np.ndarray,
    length: int,
    start: int,
    size: int,
    phrase: np.ndarray,
    new_size: int,
) -> int:
    """Write to work.trial the list with phrase[:new_size] for rules[start : start + size].

    Returns its length, or -1 if it is too long or holds an antecedent twice.
    """
    new_length = length - size + new_size
    if new_length > len(work.trial):
        return -1
    repeats = False
    for position in range(new_length):
        if position < start:
            antecedent = rules[position]
        elif position < start + new_size:
            antecedent = phrase[position - start]
        else:
            antecedent = rules[position - new_size + size]
        work.trial[position] = antecedent
        repeats |= work.in_list[antecedent]
        work.in_list[antecedent] = True
    mark(work, work.trial, new_length, False)
    return -1 if repeats else new_length


NO_PHRASES = make_phrasebook(np.empty((0, 2, LONGEST), np.int64))
