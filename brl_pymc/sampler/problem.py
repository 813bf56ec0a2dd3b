"""A posterior over lists as arrays, and the working memory that moves need."""

from typing import NamedTuple

import numpy as np

from .compiled import entry, kernel
from .likelihood import Cells, Terms, log_likelihood, make_cells
from .prior import Prior, log_prior
from .proposals import no_sightings
from .rows import Rows
from .stream import make_stream

# What a chain counts as it runs: rows of `Workspace.tally`, whose columns are tried and accepted.
MOVES = ("add", "remove", "move", "replace", "rewrite", "swap")
ADD, REMOVE, MOVE, REPLACE, REWRITE, SWAP = range(len(MOVES))


class Problem(NamedTuple):
    rows: Rows
    terms: Terms
    prior: Prior


class Workspace(NamedTuple):
    cells: Cells
    trial: np.ndarray  # (capacity,): a proposed list
    in_list: np.ndarray  # (antecedent + 1,): all false between moves
    unused: np.ndarray  # (2, group)
    scores: np.ndarray  # (4, capacity + 1)
    tally: np.ndarray  # (move, 2)
    stream: np.ndarray
    sightings: np.ndarray  # pairs of rivals that slot updates have met
    handicap: np.ndarray  # (antecedent,): nats charged for each; zero but in a search


def make_workspace(problem: Problem, capacity: int, rng: np.random.Generator) -> Workspace:
    """Room for lists of up to `capacity` rules; moves treat longer ones as impossible."""
    return Workspace(
        make_cells(problem.rows, len(problem.terms.alpha) - 1, capacity),
        np.zeros(capacity, np.int64),
        np.zeros(len(problem.rows.matches), np.bool_),
        np.zeros((2, len(problem.prior.group_size)), np.int64),
        np.zeros((4, capacity + 1)),
        np.zeros((len(MOVES), 2), np.int64),
        make_stream(rng),
        no_sightings(len(problem.prior.group)),
        np.zeros(len(problem.prior.group)),
    )


@entry
def log_posterior(problem: Problem, work: Workspace, rules: np.ndarray, length: int) -> float:
    """log p(d) + log p(y | d) for d = rules[:length]. Leaves its counts in work.cells."""
    likelihood, _ = log_likelihood(problem.rows, problem.terms, work.cells, rules, length)
    return likelihood + log_prior(problem.prior, rules, length, work.unused[0])


@kernel
def record(work: Workspace, move: int, accepted: bool) -> None:
    work.tally[move, 0] += 1
    work.tally[move, 1] += accepted


@kernel
def find(rules: np.ndarray, length: int, antecedent: int) -> int:
    """Where the antecedent stands in rules[:length], or else `length`."""
    for position in range(length):
        if rules[position] == antecedent:
            return position
    return length


@kernel
def insert(rules: np.ndarray, length: int, position: int, antecedent: int) -> None:
    for later in range(length, position, -1):
        rules[later] = rules[later - 1]
    rules[position] = antecedent


@kernel
def remove(rules: np.ndarray, length: int, position: int) -> int:
    antecedent = rules[position]
    for later in range(position + 1, length):
        rules[later - 1] = rules[later]
    return antecedent


@kernel
def copy_rules(source: np.ndarray, target: np.ndarray, length: int) -> None:
    for position in range(length):
        target[position] = source[position]


@kernel
def mark(work: Workspace, rules: np.ndarray, length: int, value: bool) -> None:
    for position in range(length):
        work.in_list[rules[position]] = value
