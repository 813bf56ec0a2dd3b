"""A search for the posterior's best modes, which gives a chain its starting points.

A hot replica that cools falls into the widest mode, which need not be the best. So warm-up makes
many short runs from the empty list, keeps a population of the best unlike results, and then breaks
and crosses those. None of this samples the posterior, and none of it is kept as a draw.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .problem import Workspace, log_posterior, make_workspace
from .proposals import Urn, fill_urn
from .rewrite import NO_PHRASES
from .target import Target
from .tempering import PROPOSALS_PER_SWEEP

POPULATION = 12
# Shares of the effort: runs from the empty list, breeding those, breeding with earlier searches'.
FRESH, APART, TOGETHER = 0.45, 0.35, 0.2
# Lists that share more of their rules than this compete for one place, to keep the rest unlike.
_ALIKE = 0.7
_CLOSE = 4.0  # nats


class Mode(NamedTuple):
    log_posterior: float
    rules: list[int]


class Run(NamedTuple):
    """A short run from `rules`, which cools from `beta` and `bonus` to the posterior."""

    rules: list[int]
    effort: float = 1.0
    beta: float = 1.0
    bonus: float = 0.0


type Propose = Callable[[list[Mode], np.random.Generator], Run]
type Progress = Iterator[tuple[int, np.ndarray]]


class Search:
    def __init__(self, pool: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.modes: list[Mode] = []
        self.uses = np.zeros(pool)  # how many runs have kept each antecedent

    def improve(self, target: Target, work: Workspace, proposals: int) -> Progress:
        """Yield, for each run, the proposals that it took and the list where it ended.

        New lists first compete among themselves, or they would never outlive their polished elders.
        """
        elders, self.modes = self.modes, []
        yield from self._runs(_fresh, target, work, FRESH * proposals)
        yield from self._runs(_bred, target, work, APART * proposals)
        for elder in elders:
            _admit(self.modes, elder)
        yield from self._runs(_bred, target, work, TOGETHER * proposals)

    def starts(self) -> list[list[int]]:
        """The best list found, then its close rivals.

        A worse mode is no start: swaps go by likelihood, so a replica that could not leave it
        would spend more time at temperature 1 than it deserves.
        """
        ranked = sorted(self.modes, reverse=True)
        floor = ranked[0].log_posterior - _CLOSE
        return [mode.rules for mode in ranked if mode.log_posterior > floor]

    def _runs(self, propose: Propose, target: Target, work: Workspace, left: float) -> Progress:
        # What earlier runs used would only lead a fresh one to the modes that they found.
        urn = fill_urn(self.uses * (propose is _bred))
        unit = PROPOSALS_PER_SWEEP * (20 + 7 * target.typical_length)
        while left > 0:
            run = propose(self.modes, self.rng)
            proposals = int(run.effort * unit)
            left -= proposals
            yield proposals, self._settle(run, target, work, urn, proposals)

    def _settle(
        self, run: Run, target: Target, work: Workspace, urn: Urn, proposals: int
    ) -> np.ndarray:
        rules: list[int] | np.ndarray = run.rules[: target.capacity]
        stages = (0.0,) if run.beta == 1 else (1.0, 0.66, 0.33, 0.0)
        for heat in stages:
            alone = target.ladder([run.beta**heat], [rules])
            alone.bonus[0] = run.bonus * heat
            target.sweep(alone, urn, NO_PHRASES, work, proposals // len(stages))
            rules = alone.list_at(0)
        self.uses += alone.visits > 0.3 * alone.sweeps
        _admit(self.modes, Mode(*alone.best()))
        return alone.list_at(0)


def best_height(target: Target, proposals: int, rng: np.random.Generator) -> float:
    """The best log posterior at which a run of one whole search ends."""
    work = make_workspace(target.problem, target.capacity, rng)
    runs = Search(target.pool, rng).improve(target, work, proposals)
    return max(log_posterior(target.problem, work, rules, len(rules)) for _, rules in runs)


def _fresh(modes: list[Mode], rng: np.random.Generator) -> Run:
    """No one schedule suits every posterior, so each run draws its own."""
    effort, heat, richness, kind = rng.random(4)
    return Run([], 4**effort) if kind < 0.5 else Run([], 4**effort, 0.1**heat, 3 * richness)


def _bred(modes: list[Mode], rng: np.random.Generator) -> Run:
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
    held = set(new.rules)
    shared = [len(held.intersection(mode.rules)) for mode in modes]
    likeness = [
        (both + 1e-9) / (len(held) + len(mode.rules) - both + 1e-9)
        for both, mode in zip(shared, modes, strict=True)
    ]
    if max(likeness, default=0) > _ALIKE:
        rival = likeness.index(max(likeness))
    elif len(modes) == POPULATION:
        rival = modes.index(min(modes))
    else:
        modes.append(new)
        return
    modes[rival] = max(modes[rival], new)
