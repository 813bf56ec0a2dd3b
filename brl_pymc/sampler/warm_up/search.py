"""A search for the posterior's best modes, among which a chain chooses its starts.

A hot replica that cools falls into the widest mode, which need not be the best. So warm-up makes
many short runs from the empty list, keeps a population of the best unlike results, breaks and
crosses those, and walks on from the best. None of this samples the posterior, and none of it is
kept as a draw.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..codes import decode
from ..moves.proposals import Proposals, noted_pairs
from ..moves.tempering import PROPOSALS_PER_SWEEP, Ladder
from ..problem import Workspace
from ..target import Target
from .guides import make_proposals
from .peaks import Mode
from .settings import TUNING

# Lists that are more alike than this compete for one place, to keep the rest unlike.
_ALIKE = 0.5


class Run(NamedTuple):
    """A short run from `rules`, which cools from `beta` and `bonus` to the posterior."""

    rules: list[int]
    effort: float = 1.0
    beta: float = 1.0
    bonus: float = 0.0


type Propose = Callable[[list[Mode], np.random.Generator], Run]
type Progress = Iterator[tuple[int, np.ndarray]]


def learned_proposals(target: Target, work: Workspace, visits: np.ndarray) -> Proposals:
    """From how often each member has been held, and what the workspace's chain has noted."""
    pairs = noted_pairs(work.pairs)
    if not TUNING.learn_neighbours:
        pairs = target.first_pairs
    elif not target.is_pool:
        pairs = np.vstack([pairs, target.first_pairs])
    return make_proposals(target.basis, visits, pairs)


class ModeSearch:
    def __init__(self, n_members: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.modes: list[Mode] = []
        self.uses = np.zeros(n_members + 1)  # how many runs have kept each member

    def improve(self, target: Target, work: Workspace, proposals: int) -> Progress:
        """Yield, for each run, the proposals that it took and the list where it ended.

        New lists first compete among themselves, or they would never outlive their polished elders.
        """
        elders, self.modes = self.modes, []
        yield from self._runs(_fresh, target, work, max(TUNING.fresh * proposals, 1))
        yield from self._runs(_recombined, target, work, TUNING.recombine * proposals)
        target = target.sorted_by(max(self.modes).rules, proposals / 2)
        yield from self._walk(target, work, TUNING.walk * proposals)
        for elder in elders:
            _admit(self.modes, elder)
        yield from self._runs(_recombined, target, work, TUNING.recombine_all * proposals)

    def _runs(self, propose: Propose, target: Target, work: Workspace, left: float) -> Progress:
        # What earlier runs used would only lead a fresh one to the modes that they found.
        fresh = propose is _fresh
        guide = target.first_proposals if fresh else learned_proposals(target, work, self.uses)
        while left > 0:
            run = propose(self.modes, self.rng)
            proposals = int(run.effort * _short_run(target))
            left -= proposals
            yield proposals, self._keep(_settle(run, target, work, guide, proposals))

    def _walk(self, target: Target, work: Workspace, left: float) -> Progress:
        """Wander among good lists, by making the members of recent ones dearer.

        Heat would melt a narrow mode along with the valleys around it. A penalty moves the list
        on while its fit stays good, and a run without it then shows how good.
        """
        guide, rules = learned_proposals(target, work, self.uses), max(self.modes).rules
        penalty, stride = np.zeros_like(work.penalty), _short_run(target) // 2
        for nats in np.geomspace(*TUNING.penalties, int(left / stride / 2)):
            work.penalty[1:] = penalty[1:]
            away = _settle(Run(rules), target, work, guide, stride).list_at(0)
            work.penalty[:] = 0
            penalty *= TUNING.fading
            penalty[decode(away) + 1] += nats
            freed = _settle(Run(away.tolist()), target, work, guide, stride)
            rules = freed.best()[1]
            yield 2 * stride, self._keep(freed)

    def _keep(self, alone: Ladder) -> np.ndarray:
        """Learn from a finished run, and return the list where it ended."""
        self.uses += alone.visits > 0.3 * alone.sweeps
        _admit(self.modes, Mode(*alone.best()))
        return alone.list_at(0)


def _short_run(target: Target) -> int:
    """Proposals in which a list settles."""
    return PROPOSALS_PER_SWEEP * (20 + 7 * target.typical_length) * (1 if target.is_pool else 3)


def _settle(run: Run, target: Target, work: Workspace, guide: Proposals, proposals: int) -> Ladder:
    rules: list[int] | np.ndarray = run.rules[: target.capacity]
    stages = (0.0,) if run.beta == 1 else (1.0, 0.66, 0.33, 0.0)
    for heat in stages:
        alone = target.ladder([run.beta**heat], [rules])
        alone.bonus[0] = run.bonus * heat
        target.sweep(alone, work, proposals // len(stages), guide)
        rules = alone.list_at(0)
    return alone


def best_log_posterior(target: Target, proposals: int, seed: int) -> float:
    """The best at which a run of one whole search ends."""
    rng = np.random.default_rng(seed)
    work = target.workspace(rng)
    runs = ModeSearch(len(target.basis), rng).improve(target, work, proposals)
    return max(target.log_posterior(work, rules) for _, rules in runs)


def _fresh(modes: list[Mode], rng: np.random.Generator) -> Run:
    """No one schedule suits every posterior, so each run draws its own."""
    effort, heat, richness, kind = rng.random(4)
    return Run([], 4**effort) if kind < 0.5 else Run([], 4**effort, 0.1**heat, 3 * richness)


def _recombined(modes: list[Mode], rng: np.random.Generator) -> Run:
    """Cut, thin, shuffle, cross or heat lists of the population."""
    one, other = (modes[index].rules for index in rng.integers(len(modes), size=2))
    start, stop = sorted(rng.integers(len(one) + 1, size=2))
    share = rng.random()
    match rng.integers(7):
        case 0:
            rules = one[:start]
        case 1:
            rules = one[:start] + one[stop:]
        case 2:
            rules = [rule for rule in one if rng.random() > 0.6 * share]
        case 3:
            rules = one[:start] + rng.permutation(one[start:stop]).tolist() + one[stop:]
        case 4:
            rules = one[:stop] + other
        case 5:
            rules = one[: int(share * len(one))] + other[int(share * len(other)) :]
        case _:
            return Run(one, beta=0.05**share, bonus=2 * share)
    return Run(list(dict.fromkeys(rules)))


def _admit(modes: list[Mode], new: Mode) -> None:
    """The new list competes with the one most like it, or else with the worst."""
    likeness = [_likeness(new.rules, mode.rules) for mode in modes]
    if max(likeness, default=0) > _ALIKE:
        place = likeness.index(max(likeness))
    elif len(modes) >= TUNING.population:
        place = modes.index(min(modes))
    else:
        modes.append(new)
        return
    modes[place] = max(modes[place], new)


def _likeness(one: list[int], other: list[int]) -> float:
    """The share of their rules that both hold. Early rules shape the rest, and count more."""
    ones, others = ({rule: 1 / n for n, rule in enumerate(rules, 2)} for rules in (one, other))
    both = sum(ones[rule] + others[rule] for rule in ones.keys() & others.keys()) / 2
    return (both + 1e-9) / (sum(ones.values()) + sum(others.values()) - both + 1e-9)
