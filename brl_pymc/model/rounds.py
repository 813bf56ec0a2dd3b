"""What to run next, given the verdict on what has been run."""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ..posterior.convergence import INCLUSION_GAP_LIMIT, Convergence

DRAWS, MOST_DRAWS = 500, 1000
# Shortfalls: below the first, more draws are the best bet; past the second, they are a poor one.
_NEAR, _FAR = 2.0, 4.0
_STICKY = 0.2
_LEAST_SPEED_UP = 3.0  # that a further lesson must promise, to be worth the draws that it discards
_MOST_REPEATS = 2


class Kind(Enum):
    SEARCH = auto()  # a whole warm-up; each after the first adds a lesson and temperatures
    CATCH_UP = auto()  # a search, by the chains that lag
    LESSON = auto()  # a short tuning, with proposals learned from all chains
    EXTEND = auto()  # more draws, with nothing adapted


class Round(NamedTuple):
    """After a warm-up the draws replace the earlier ones. Otherwise they join every `thin`-th."""

    kind: Kind
    warm_up: int  # proposals for each chain
    draws: int
    proposals_per_draw: int
    thin: int = 1

    @property
    def proposals(self) -> int:
        return self.warm_up + self.draws * self.proposals_per_draw


class Signs(NamedTuple):
    """What the chains show beyond the report."""

    some_lag: bool  # one chain's best list is clearly below another's
    stickiness: float
    speed_up: Callable[[], float]  # that a lesson promises; it takes a while to learn


def next_round(report: Convergence, played: list[Round], signs: Signs) -> Round | None:
    """None if the run is done."""
    kinds = [earlier.kind for earlier in played]
    taught = Kind.LESSON in kinds
    sticky = signs.stickiness > _STICKY or report.inclusion_gap > INCLUSION_GAP_LIMIT
    # Chains that start from the same peaks can agree only because none has had time to leave.
    untried = sticky and not taught
    if report.converged and not untried:
        return None
    searches = [r.warm_up for r in played if r.kind in (Kind.SEARCH, Kind.CATCH_UP)]
    # A lag can be chance, so it is blamed only at first.
    lagging = signs.some_lag and report.shortfall > _FAR and not taught
    if report.missed_a_mode or (lagging and not _repeated(Kind.CATCH_UP, kinds)):
        return Round(Kind.CATCH_UP, 3 * searches[-1] // 2, report.draws, report.proposals_per_draw)

    near = report.shortfall < _NEAR
    worn = _repeated(Kind.EXTEND, kinds, 2 * _MOST_REPEATS if near and taught else _MOST_REPEATS)
    may_extend = report.shortfall < _FAR and not untried and not worn
    if may_extend and (near or not sticky):
        return _extension(report)
    apart = report.proposals_per_draw * report.draws / DRAWS
    apart = math.ceil(apart if kinds[-1] == Kind.EXTEND else 2 * apart)
    promising = not _repeated(Kind.LESSON, kinds) and signs.speed_up() > _LEAST_SPEED_UP
    if promising or not taught:
        return Round(Kind.LESSON, DRAWS * apart // 4, DRAWS, apart)
    if may_extend:
        return _extension(report)
    return Round(Kind.SEARCH, DRAWS * apart // 2, DRAWS, apart)


def _repeated(kind: Kind, kinds: list[Kind], times: int = _MOST_REPEATS) -> bool:
    """Whether it has been played so many times running, with only extensions between."""
    since = [*kinds]
    while since and since[-1] in (kind, Kind.EXTEND):
        since.pop()
    return kinds[len(since) :].count(kind) >= times


def _extension(report: Convergence) -> Round:
    wanted = report.draws * max(1.2 * report.shortfall, 1.5)
    thin = math.ceil(wanted / MOST_DRAWS)
    more = 100 * math.ceil(wanted / thin / 100) - report.draws // thin
    return Round(Kind.EXTEND, 0, more, thin * report.proposals_per_draw, thin)
