"""Parallel tempering: replicas of a list at several temperatures, which swap places.

Level k samples prior * likelihood ** beta[k] * exp(bonus[k] * length). Level 0 is the posterior.
Without the bonus, heat would strip a list of its smaller rules, and with them its way from one
arrangement of those rules to another. A swap of levels j and k has the log ratio
(beta[j] - beta[k]) (log likelihood at k - that at j) + (bonus[j] - bonus[k]) (m at k - m at j).
Where alpha is random, each replica has its own, which goes with it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...data.compiled import entry, kernel
from ..codes import member
from ..likelihood import Terms, log_likelihood
from ..prior import log_prior, most_members
from ..problem import SWAP, Problem, Workspace, copy_rules, record
from ..stream import log_uniform
from .alpha import update_alpha, with_alpha
from .proposals import Proposals
from .rewrite import RewriteTable, try_rewrites
from .slot import TRIES, update_slot

UPDATES_PER_SWEEP = 2
PROPOSALS_PER_SWEEP = UPDATES_PER_SWEEP * TRIES
# A new alpha needs a new table. A sweep pays for so many of its entries, and so many more for each
# block of rows, which keeps that to about a tenth of the time.
_ENTRIES, _ENTRIES_PER_BLOCK, _LEAST_SWEEPS = 10, 6, 25
# Where a replica is on its round trip from the coldest level to the hottest and back.
_NEW, _WARMING, _COOLING = 0, 1, 2

type Rules = np.ndarray | list[int]


class Alphas(NamedTuple):
    """Each replica's `Terms`. With no replicas, all use the problem's, and alpha stays fixed."""

    median: np.ndarray  # (class,)
    alpha: np.ndarray  # (replica, class + 1)
    table: np.ndarray  # (replica, class + 1, count)


FIXED_ALPHA = Alphas(np.empty(0), np.empty((0, 0)), np.empty((0, 0, 0)))


class Ladder(NamedTuple):
    beta: np.ndarray  # (level,)
    bonus: np.ndarray  # (level,)
    replica: np.ndarray  # (level,): which replica is there
    rules: np.ndarray  # (replica, capacity)
    length: np.ndarray  # (replica,)
    alphas: Alphas
    likelihood: np.ndarray  # (replica,)
    likelihood_sum: np.ndarray  # (level,): over all sweeps
    length_sum: np.ndarray  # (level,)
    heading: np.ndarray  # (replica,)
    rejections: np.ndarray  # (level - 1,): summed chances that a swap with the next level fails
    visits: np.ndarray  # (member + 1,): how often replicas have held each
    counters: np.ndarray  # sweeps, round trips, length of the best list
    best_rules: np.ndarray  # (capacity,): the most probable list that level 0 has held
    best_score: np.ndarray  # (1,): its log posterior, given its alpha

    def list_at(self, level: int) -> np.ndarray:
        replica = self.replica[level]
        return self.rules[replica, : self.length[replica]].copy()

    def lists(self) -> list[np.ndarray]:
        return [self.list_at(level) for level in range(len(self.beta))]

    def terms_at(self, level: int, shared: Terms) -> Terms:
        if not len(self.alphas.alpha):
            return shared
        replica = self.replica[level]
        return shared._replace(alpha=self.alphas.alpha[replica], table=self.alphas.table[replica])

    def place(self, level: int, rules: Rules) -> None:
        replica = self.replica[level]
        self.rules[replica, : len(rules)] = rules
        self.length[replica] = len(rules)

    @property
    def sweeps(self) -> int:
        return self.counters[0]

    @property
    def round_trips(self) -> int:
        return self.counters[1]

    def best(self) -> tuple[float, list[int]]:
        return self.best_score[0], self.best_rules[: self.counters[2]].tolist()

    def lowest_swap_rate(self) -> float:
        most = max(self.rejections.tolist(), default=0.0)
        return max(1 - most / max(self.sweeps // 2, 1), 0.0) if most else 1.0

    def swap_rates(self) -> np.ndarray:
        """The mean chance of a swap between each level and the next."""
        attempts = (self.sweeps + 1 - np.arange(len(self.rejections)) % 2) // 2
        return 1 - self.rejections / np.maximum(attempts, 1)


def make_ladder(
    beta: ArrayLike, lists: Sequence[Rules], capacity: int, n_members: int, alphas: Alphas
) -> Ladder:
    beta = np.array(beta, np.float64)
    levels = len(beta)
    ladder = Ladder(
        beta=beta,
        bonus=np.zeros(levels),
        replica=np.arange(levels),
        rules=np.zeros((levels, capacity), np.int64),
        length=np.zeros(levels, np.int64),
        alphas=alphas,
        likelihood=np.zeros(levels),
        likelihood_sum=np.zeros(levels),
        length_sum=np.zeros(levels),
        heading=np.full(levels, _NEW),
        rejections=np.zeros(levels - 1),
        visits=np.zeros(n_members + 1),
        counters=np.zeros(3, np.int64),
        best_rules=np.zeros(capacity, np.int64),
        best_score=np.full(1, -np.inf),
    )
    for level, rules in enumerate(lists):
        ladder.place(level, rules)
    return ladder


@entry
def sweep(
    shared: Problem,
    proposals: Proposals,
    rewrites: RewriteTable,
    work: Workspace,
    ladder: Ladder,
    sweeps: int,
) -> None:
    """Update every replica and offer swaps, so many times."""
    alphas, terms = ladder.alphas, shared.terms
    entries = _ENTRIES + _ENTRIES_PER_BLOCK * shared.rows.matches.shape[1]
    pause = max(terms.table.shape[1] // entries, _LEAST_SWEEPS)
    for _ in range(sweeps):
        for level in range(len(ladder.beta)):
            replica = ladder.replica[level]
            rules, length = ladder.rules[replica], ladder.length[replica]
            beta, bonus, likelihood = ladder.beta[level], ladder.bonus[level], 0.0
            if len(alphas.alpha):
                terms = with_alpha(terms, alphas.alpha[replica], alphas.table[replica])
                if ladder.counters[0] % pause == 0:
                    log_likelihood(shared.rows, terms, work.cells, rules, length)
                    update_alpha(terms, alphas.median, work.cells, length, beta, work.stream)
            problem = Problem(shared.rows, terms, shared.prior)
            for _ in range(UPDATES_PER_SWEEP):
                length, likelihood = update_slot(
                    problem, proposals, work, rules, length, beta, bonus
                )
            length, likelihood = try_rewrites(
                problem, rewrites, work, rules, length, likelihood, beta, bonus
            )
            ladder.length[replica], ladder.likelihood[replica] = length, likelihood
            ladder.likelihood_sum[level] += likelihood
            ladder.length_sum[level] += length
            note_visits(shared, ladder.visits, rules, length)
        _swap_levels(work, ladder)
        _count_round_trips(ladder)
        _keep_best(shared, work, ladder)


@kernel
def note_visits(problem: Problem, visits: np.ndarray, rules: np.ndarray, length: int) -> None:
    for position in range(length):
        for place in range(most_members(problem.prior)):
            visits[member(rules[position], place)] += 1


@kernel
def _swap_levels(work: Workspace, ladder: Ladder) -> None:
    """Offer even and odd pairs in turn, which keeps a replica travelling in one direction."""
    for level in range(ladder.counters[0] % 2, len(ladder.beta) - 1, 2):
        colder, hotter = ladder.replica[level], ladder.replica[level + 1]
        log_ratio = (ladder.beta[level] - ladder.beta[level + 1]) * (
            ladder.likelihood[hotter] - ladder.likelihood[colder]
        ) + (ladder.bonus[level] - ladder.bonus[level + 1]) * (
            ladder.length[hotter] - ladder.length[colder]
        )
        ladder.rejections[level] += 1 - math.exp(min(log_ratio, 0.0))
        accepted = log_ratio > log_uniform(work.stream)
        record(work, SWAP, accepted)
        if accepted:
            ladder.replica[level], ladder.replica[level + 1] = hotter, colder
    ladder.counters[0] += 1


@kernel
def _count_round_trips(ladder: Ladder) -> None:
    coldest, hottest = ladder.replica[0], ladder.replica[-1]
    if hottest != coldest and ladder.heading[hottest] == _WARMING:
        ladder.heading[hottest] = _COOLING
    ladder.counters[1] += ladder.heading[coldest] == _COOLING
    ladder.heading[coldest] = _WARMING


@kernel
def _keep_best(problem: Problem, work: Workspace, ladder: Ladder) -> None:
    replica = ladder.replica[0]
    rules, length = ladder.rules[replica], ladder.length[replica]
    found = ladder.likelihood[replica] + log_prior(problem.prior, rules, length, work.drawn[0])
    if found > ladder.best_score[0]:
        ladder.best_score[0], ladder.counters[2] = found, length
        copy_rules(rules, ladder.best_rules, length)
