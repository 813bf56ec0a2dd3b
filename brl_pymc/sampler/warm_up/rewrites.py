"""Learning rewrites in warm-up, by comparing lists that the chain has met.

Two lists differ in some rules. Flip one of those, and then always the one that the earlier
flips have helped most. That picks out a group of rules which only work together, and leaves the
unrelated differences alone.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ...data.compiled import entry, kernel
from ..likelihood import log_likelihood, score_insertions
from ..moves.rewrite import MOST_FLIPS, Rates, Rewrite, both_ways, follow, undoing
from ..prior import log_next, log_prior
from ..problem import Problem, Workspace, copy_rules, find, remove
from ..stream import below, uniform
from ..target import Target
from .settings import TUNING

TRIAL_COST = 6  # about as many proposals, for each rule; it bounds them in a brief run
# In nats: how deep the first two flips must lead, or slot updates would do the job; how far below
# its start a rewrite may end; and how much the earlier flips must help the next.
VALLEY, TOLERANCE, LEAST_HELP = 4.0, 7.0, 1.0
# A rewrite is tested on lists drawn at random, until it applies to so many or so many are drawn.
TESTS, MOST_DRAWN = 6, 48
LEAST_CHANCE = 1e-4
# A rewrite that moves more than this share of lists is tried more often, up to so many times.
FLOW, MOST_FAVOUR = 0.002, 16
# For each sweep: the rewrites that should apply, and the most that may be picked to find them.
APPLIED, MOST_ATTEMPTS = 0.4, 16


class Tested(NamedTuple):
    chance: float  # of acceptance, where it applies
    share: float  # of lists, to which it applies
    rewrite: Rewrite


class _Path(NamedTuple):
    """Working memory for the way from one list towards another."""

    rules: np.ndarray
    flips: np.ndarray  # those left to make; zero once made
    gain_alone: np.ndarray  # of each flip, on the first list


class FoundRewrites:
    """The best order found for each set of flips."""

    def __init__(self) -> None:
        self._best: dict[frozenset[int], Tested] = {}

    def known(self) -> list[Rewrite]:
        return [tested.rewrite for tested in self._best.values()]

    def take_in(self, other: Self) -> None:
        for tested in other._best.values():
            self._keep(tested)

    def learn(
        self, problem: Problem, work: Workspace, lists: list[np.ndarray], trials: int
    ) -> None:
        room = len(work.trial)
        path = _Path(np.zeros(room, np.int64), np.zeros(2 * room, np.int64), np.zeros(2 * room))
        rewrites, marks = np.zeros((trials, MOST_FLIPS), np.int64), np.zeros((trials, 2))
        _find_and_test(problem, work, *_archive(lists), path, rewrites, marks)
        good = marks[:, 0] > LEAST_CHANCE
        for row, (chance, share) in zip(rewrites[good], marks[good].tolist(), strict=True):
            self._keep(Tested(chance, share, tuple(row[row != 0].tolist())))

    def rates(self) -> Rates:
        """Each rewrite is tried as often as it is likely to succeed."""
        if not self._best:
            return {}
        chances, shares = np.array([tested[:2] for tested in self._best.values()]).T
        weights = np.clip(chances * shares / FLOW, 1, MOST_FAVOUR)
        weights /= weights.sum()
        attempts = min(APPLIED / (weights @ shares), len(self._best) / 4, MOST_ATTEMPTS)
        return dict(zip(self.known(), (attempts * weights).tolist(), strict=True))

    def _keep(self, new: Tested) -> None:
        flips = frozenset(min(new.rewrite, undoing(new.rewrite), key=sorted))
        self._best[flips] = max(new, self._best.get(flips, new))


def count_trials(target: Target, proposals: float) -> int:
    """Attempts to find a rewrite, for a run of this length."""
    affordable = proposals / (TRIAL_COST * (target.typical_length + 1))
    return int(min(TUNING.rewrite_trials * math.sqrt(proposals), affordable))


def measure_rewrites(
    problem: Problem, work: Workspace, hosts: list[np.ndarray], rewrites: list[Rewrite]
) -> tuple[np.ndarray, np.ndarray]:
    """Each rewrite's chance to succeed, and to apply, on these lists; the mean of its two ways."""
    marks = np.zeros((2 * len(rewrites), 2))
    _try_on_all(problem, work, *_archive(hosts), both_ways(rewrites), marks)
    flows, shares = marks.reshape(2, -1, 2).mean(axis=0).T / len(hosts)
    return flows, shares


def _archive(lists: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The lists as padded rows, and their lengths."""
    lengths = np.array([len(rules) for rules in lists])
    archive = np.zeros((len(lists), lengths.max()), np.int64)
    archive[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(lists)
    return archive, lengths


@entry
def _try_on_all(
    problem: Problem,
    work: Workspace,
    archive: np.ndarray,
    lengths: np.ndarray,
    rewrites: np.ndarray,
    marks: np.ndarray,
) -> None:
    for host in range(len(archive)):
        for row in range(len(rewrites)):
            made = follow(problem, work, archive[host], lengths[host], rewrites[row], 1.0)
            marks[row, 0] += np.exp(min(made[2], 0.0))
            marks[row, 1] += made[0] >= 0


@entry
def _find_and_test(
    problem: Problem,
    work: Workspace,
    archive: np.ndarray,
    lengths: np.ndarray,
    path: _Path,
    rewrites: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Try to fill each row of `rewrites`, and give it its chance and share in `marks`."""
    for trial in range(len(rewrites)):
        one, other = below(len(archive), work.stream), below(len(archive), work.stream)
        n_flips = _differences(archive[one], lengths[one], archive[other], lengths[other], path)
        copy_rules(archive[one], path.rules, lengths[one])
        if not _cross_valley(problem, work, path, lengths[one], n_flips, rewrites[trial]):
            continue
        applied, drawn, roots = 0, 0, 0.0
        while applied < TESTS and drawn < MOST_DRAWN:
            host = below(len(archive), work.stream)
            made = follow(problem, work, archive[host], lengths[host], rewrites[trial], 1.0)
            applied, drawn = applied + (made[0] >= 0), drawn + 1
            roots += np.exp(min(made[2], 0.0) / 2)  # a root lets one lucky list count for less
        marks[trial, 0], marks[trial, 1] = (roots / max(applied, 1)) ** 2, applied / drawn


@kernel
def _differences(
    one: np.ndarray, length: int, other: np.ndarray, other_length: int, path: _Path
) -> int:
    """Write to path.flips what makes one list's set of rules the other's, insertions first."""
    count = 0
    for position in range(other_length):
        path.flips[count] = other[position] + 1
        count += find(one, length, other[position]) == length
    for position in range(length):
        path.flips[count] = -one[position] - 1
        count += find(other, other_length, one[position]) == other_length
    return count


@kernel
def _cross_valley(
    problem: Problem, work: Workspace, path: _Path, length: int, n_flips: int, rewrite: np.ndarray
) -> int:
    """Write to `rewrite` flips that lead down from path.rules and up again. Returns how many."""
    level, best, size = 0.0, -TOLERANCE, 0
    for step in range(MOST_FLIPS):
        chosen = _next_flip(problem, work, path, length, n_flips, step == 0)
        if chosen < 0:
            break
        rewrite[step], path.flips[chosen] = path.flips[chosen], 0
        length, _, change = follow(problem, work, path.rules, length, rewrite[step : step + 1], 1.0)
        level += change
        if length < 0 or (step < 2 and level > -VALLEY):
            break
        copy_rules(work.trial, path.rules, length)
        if step >= 2 and level > best:
            best, size = level, step + 1
        if best > -VALLEY / 2:
            break
    for step in range(size, MOST_FLIPS):
        rewrite[step] = 0
    return size


@kernel
def _next_flip(
    problem: Problem, work: Workspace, path: _Path, length: int, n_flips: int, first: bool
) -> int:
    """Its index in path.flips, or -1. The first is any costly one."""
    rows, terms, prior = problem
    likelihood, n_tiles = log_likelihood(rows, terms, work.cells, path.rules, length)
    best, chosen = -np.inf, -1
    log_prior(prior, path.rules, 0, work.drawn[1])
    for index in range(n_flips):
        flip = path.flips[index]
        if not flip:
            continue
        rule = abs(flip) - 1
        price = -log_next(prior, work.drawn[1], rule)
        if flip > 0:
            after = score_insertions(rows, terms, work.cells, n_tiles, length, rule, work.scores[0])
        else:  # this overwrites the cells, which no later flip reads
            copy_rules(path.rules, work.trial, length)
            remove(work.trial, length, find(path.rules, length, rule))
            after = log_likelihood(rows, terms, work.cells, work.trial, length - 1)[0]
        gain = after - likelihood - np.sign(flip) * price
        if first:
            path.gain_alone[index] = gain
        helped = gain - path.gain_alone[index]
        merit = uniform(work.stream) + (gain < -VALLEY) if first else helped + gain
        if merit > best and (first or helped > LEAST_HELP):
            best, chosen = merit, index
    return chosen
