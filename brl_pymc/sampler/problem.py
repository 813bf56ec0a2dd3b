"""A posterior over lists as arrays, and the working memory that moves need."""

from typing import Any, NamedTuple

import numpy as np

from ..data.compiled import entry, kernel
from .likelihood import log_likelihood, make_cells
from .prior import Prior, log_prior
from .stream import make_stream

# What a chain counts as it runs: rows of `Workspace.tally`, whose columns are tried and accepted.
MOVES = ("add", "remove", "move", "replace", "rewrite", "swap")
ADD, REMOVE, MOVE, REPLACE, REWRITE, SWAP = range(len(MOVES))


class Problem(NamedTuple):
    rows: Any  # `Rows` and `Terms` for classes, and else `SumRows` and `SharedTerms`
    terms: Any
    prior: Prior


class Workspace(NamedTuple):
    cells: Any
    trial: np.ndarray  # (capacity,): a proposed list
    drawn: np.ndarray  # (2, group + 1), for `log_prior`
    scores: np.ndarray  # (4, capacity + 1)
    tally: np.ndarray  # (move, 2)
    stream: np.ndarray
    pairs: np.ndarray  # a hash table of members that were about as good as each other in one place
    penalty: np.ndarray  # (member + 1,): nats charged for each; zero but in warm-up


def make_pairs(n_members: int) -> np.ndarray:
    return np.zeros(1 << min(16 * n_members, 50_000).bit_length(), np.uint64)


def make_workspace(
    problem: Problem, capacity: int, rng: np.random.Generator, pairs: np.ndarray | None = None
) -> Workspace:
    """Room for lists of up to `capacity` rules; moves treat longer ones as impossible."""
    return Workspace(
        make_cells(problem.rows, problem.terms, capacity),
        np.zeros(capacity, np.int64),
        np.zeros((2, len(problem.prior.group_size) + 1), np.int64),
        np.zeros((4, capacity + 1)),
        np.zeros((len(MOVES), 2), np.int64),
        make_stream(rng),
        make_pairs(len(problem.prior.group) - 1) if pairs is None else pairs,
        np.zeros(len(problem.prior.group)),
    )


@entry
def score(problem: Problem, work: Workspace, rules: np.ndarray) -> tuple[float, int]:
    """log p(d) + log p(y | d), and the number of tiles. Leaves the list's counts in work.cells."""
    likelihood, n_tiles = log_likelihood(problem.rows, problem.terms, work.cells, rules, len(rules))
    return likelihood + log_prior(problem.prior, rules, len(rules), work.drawn[0]), n_tiles


@kernel
def record(work: Workspace, move: int, accepted: bool) -> None:
    work.tally[move, 0] += 1
    work.tally[move, 1] += accepted


@kernel
def find(rules: np.ndarray, length: int, rule: int) -> int:
    """Where the rule stands in rules[:length], or else `length`."""
    for position in range(length):
        if rules[position] == rule:
            return position
    return length


@kernel
def insert(rules: np.ndarray, length: int, position: int, rule: int) -> None:
    for later in range(length, position, -1):
        rules[later] = rules[later - 1]
    rules[position] = rule


@kernel
def remove(rules: np.ndarray, length: int, position: int) -> int:
    rule = rules[position]
    for later in range(position + 1, length):
        rules[later - 1] = rules[later]
    return rule


@kernel
def copy_rules(source: np.ndarray, target: np.ndarray, length: int) -> None:
    for position in range(length):
        target[position] = source[position]
