"""Parallel tempering: replicas of a list at several temperatures, which swap places.

Level k samples prior * likelihood ** beta[k] * exp(bonus[k] * length). Level 0 is the posterior.
Without the bonus, heat would strip a list of its smaller rules, and with them its way from one
arrangement of those rules to another.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfinv

from .compiled import entry, kernel
from .prior import log_prior
from .problem import SWAP, Problem, Workspace, copy_rules, record
from .proposals import Rivals, Urn, fill_urn, link_rivals, sighted_pairs
from .rewrite import Cookbook, make_cookbook, rewrite
from .slot import TRIES, update_slot
from .stream import log_uniform

# In nats a rule, at beta = 0. It rises by so much for each rule that the hottest lists lack.
LEAST_BONUS, MOST_BONUS, _BONUS_STEP = 1.4, 3.0, 0.7
_STEP = float(erfinv(0.5))
_HOTTEST = -math.log(0.03)
UPDATES_PER_SWEEP = 2
PROPOSALS_PER_SWEEP = UPDATES_PER_SWEEP * TRIES
# Where a replica is on its round trip from the coldest level to the hottest and back.
_NEW, _WARMING, _COOLING = 0, 1, 2

type Rules = np.ndarray | list[int]


class Guide(NamedTuple):
    """What moves propose. Any guide leaves them exact, so long as it does not change."""

    urn: Urn
    rivals: Rivals
    cookbook: Cookbook = make_cookbook({})


def make_guide(work: Workspace, visits: np.ndarray, rival_chance: float) -> Guide:
    """From how often each antecedent has been held, and the rivals met so far."""
    rivals = link_rivals(sighted_pairs(work.sightings), len(visits), rival_chance)
    return Guide(fill_urn(visits), rivals)


class Ladder(NamedTuple):
    beta: np.ndarray  # (level,)
    bonus: np.ndarray  # (level,)
    replica: np.ndarray  # (level,): which replica is there
    rules: np.ndarray  # (replica, capacity)
    length: np.ndarray  # (replica,)
    likelihood: np.ndarray  # (replica,)
    likelihood_sum: np.ndarray  # (level,): over all sweeps
    length_sum: np.ndarray  # (level,)
    heading: np.ndarray  # (replica,)
    rejections: np.ndarray  # (level - 1,): summed chances that a swap with the next level fails
    visits: np.ndarray  # (antecedent,): how often replicas have held each
    counters: np.ndarray  # sweeps, round trips, length of the peak
    peak: np.ndarray  # (capacity,): the most probable list that level 0 has held
    peak_height: np.ndarray  # (1,): its log posterior

    def list_at(self, level: int) -> np.ndarray:
        replica = self.replica[level]
        return self.rules[replica, : self.length[replica]].copy()

    def lists(self) -> list[np.ndarray]:
        return [self.list_at(level) for level in range(len(self.beta))]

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
        return self.peak_height[0], self.peak[: self.counters[2]].tolist()

    def swap_rates(self) -> np.ndarray:
        """The mean chance of a swap between each level and the next."""
        attempts = (self.sweeps + 1 - np.arange(len(self.rejections)) % 2) // 2
        return 1 - self.rejections / np.maximum(attempts, 1)


def make_ladder(beta: ArrayLike, lists: Sequence[Rules], capacity: int, pool: int) -> Ladder:
    beta = np.array(beta, np.float64)
    levels = len(beta)
    ladder = Ladder(
        beta=beta,
        bonus=LEAST_BONUS * (1 - beta),
        replica=np.arange(levels),
        rules=np.zeros((levels, capacity), np.int64),
        length=np.zeros(levels, np.int64),
        likelihood=np.zeros(levels),
        likelihood_sum=np.zeros(levels),
        length_sum=np.zeros(levels),
        heading=np.full(levels, _NEW),
        rejections=np.zeros(levels - 1),
        visits=np.zeros(pool),
        counters=np.zeros(3, np.int64),
        peak=np.zeros(capacity, np.int64),
        peak_height=np.full(1, -np.inf),
    )
    for level, rules in enumerate(lists):
        ladder.place(level, rules)
    return ladder


def even_out(ladder: Ladder, levels: int) -> Ladder:
    """A ladder of at most so many levels, with swaps as likely and lists as long all the way up."""
    heat = -np.log(ladder.beta)
    # For small steps the failure rate is erf(distance), and distances add up along the ladder.
    distance = np.append(0, np.cumsum(erfinv(np.clip(1 - ladder.swap_rates(), 0.01, 0.98))))
    beyond = (_HOTTEST - heat[-1]) * distance[-1] / heat[-1]
    distance, known = np.append(distance, distance[-1] + beyond + 1e-9), np.append(heat, _HOTTEST)
    span = min(distance[-1], (levels - 1) * _STEP)
    new_heat = np.interp(np.linspace(0, span, 1 + math.ceil(span / _STEP - 1e-9)), distance, known)
    lists = [ladder.list_at(level) for level in np.abs(new_heat[:, None] - heat).argmin(axis=1)]
    even = make_ladder(np.exp(-new_heat), lists, len(ladder.peak), len(ladder.visits))
    lacking = (ladder.length_sum[0] - ladder.length_sum[-1]) / ladder.sweeps
    bonus = ladder.bonus[-1] / (1 - ladder.beta[-1]) + _BONUS_STEP * lacking
    even.bonus[:] = np.clip(bonus, LEAST_BONUS, MOST_BONUS) * (1 - even.beta)
    return even


@entry
def sweep(
    problem: Problem,
    guide: Guide,
    work: Workspace,
    ladder: Ladder,
    sweeps: int,
) -> None:
    """Update every replica and offer swaps, so many times."""
    for _ in range(sweeps):
        for level in range(len(ladder.beta)):
            replica = ladder.replica[level]
            rules, length = ladder.rules[replica], ladder.length[replica]
            beta, bonus, likelihood = ladder.beta[level], ladder.bonus[level], 0.0
            for _ in range(UPDATES_PER_SWEEP):
                length, likelihood = update_slot(
                    problem, guide.rivals, guide.urn, work, rules, length, beta, bonus
                )
            length, likelihood = rewrite(
                problem, guide.cookbook, work, rules, length, likelihood, beta, bonus
            )
            ladder.length[replica], ladder.likelihood[replica] = length, likelihood
            ladder.likelihood_sum[level] += likelihood
            ladder.length_sum[level] += length
            for position in range(length):
                ladder.visits[rules[position]] += 1
        _swap_levels(work, ladder)
        _count_round_trips(ladder)
        _keep_peak(problem, work, ladder)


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
def _keep_peak(problem: Problem, work: Workspace, ladder: Ladder) -> None:
    replica = ladder.replica[0]
    rules, length = ladder.rules[replica], ladder.length[replica]
    height = ladder.likelihood[replica] + log_prior(problem.prior, rules, length, work.unused[0])
    if height > ladder.peak_height[0]:
        ladder.peak_height[0], ladder.counters[2] = height, length
        copy_rules(rules, ladder.peak, length)
