"""What to run next, given the verdict on what has been run."""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ..posterior.convergence import INCLUSION_GAP_LIMIT, Convergence

DRAWS, MOST_DRAWS = 500, 1000
# Shortfalls: below the first, more draws are the best bet; past the second, they are a poor one.
NEAR, _FAR = 2.0, 4.0
_LEAST_GROWTH = 1.5  # of a run that is extended
_STICKY = 0.2
_LEAST_SPEED_UP = 3.0  # that further pooling must promise, to be worth the draws that it discards
_MOST_REPEATS = 2


class Kind(Enum):
    SEARCH = auto()  # a whole warm-up; each after the first adds pooling and temperatures
    CATCH_UP = auto()  # a search, by the chains that lag
    POOL = auto()  # a short tuning, with proposals learned from all chains
    RESUME = auto()  # the same after an earlier fit, whose draws are kept
    APART = auto()  # many independent chains, once a few will not meet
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

    def within(self, proposals: float) -> "Round":
        """Cut to so many proposals."""
        share = min(proposals / self.proposals, 1)
        apart = max(int(share * self.proposals_per_draw), 1)
        return self._replace(warm_up=max(int(share * self.warm_up), 1), proposals_per_draw=apart)


class Signs(NamedTuple):
    """What the chains show beyond the report."""

    some_lag: bool  # one chain's best list is clearly below another's
    stickiness: float
    smooth: bool
    speed_up: Callable[[], float]  # that pooling promises; it takes a while to learn


def first_round(draws: int | None, proposals_per_draw: int, warm_up_pace: float) -> Round:
    draws = draws or DRAWS
    return Round(Kind.SEARCH, round(draws * warm_up_pace), draws, proposals_per_draw)


def last_round(report: Convergence, proposals: float) -> Round | None:
    """As many more draws as so many proposals a chain will buy, if that is enough to matter."""
    factor = 1 + proposals / (report.draws * report.proposals_per_draw)
    return _extension(report, factor, math.floor) if factor > _LEAST_GROWTH else None


def next_round(report: Convergence, played: list[Round], signs: Signs) -> Round | None:
    """None if the run is done."""
    kinds = [earlier.kind for earlier in played]
    pooled = Kind.POOL in kinds
    sticky = signs.stickiness > _STICKY or report.inclusion_gap > INCLUSION_GAP_LIMIT
    # Chains that start from the same peaks can agree only because none has had time to leave.
    untried = sticky and not pooled
    if report.converged and not untried:
        return None
    searches = [r.warm_up for r in played if r.kind in (Kind.SEARCH, Kind.CATCH_UP)]
    # A lag can be chance, so it is blamed only at first.
    lagging = signs.some_lag and report.shortfall > _FAR and not pooled
    if report.missed_a_mode or (
        lagging and not signs.smooth and not _repeated(Kind.CATCH_UP, kinds)
    ):
        return Round(Kind.CATCH_UP, 3 * searches[-1] // 2, report.draws, report.proposals_per_draw)

    if signs.smooth:
        return _extension(report)
    near = report.shortfall < NEAR
    worn = _repeated(Kind.EXTEND, kinds, 2 * _MOST_REPEATS if near and pooled else _MOST_REPEATS)
    may_extend = report.shortfall < _FAR and not untried and not worn
    if may_extend and (near or not sticky):
        return _extension(report)
    apart = report.proposals_per_draw * report.draws / DRAWS
    apart = math.ceil(apart if kinds[-1] == Kind.EXTEND else 2 * apart)
    promising = not _repeated(Kind.POOL, kinds) and signs.speed_up() > _LEAST_SPEED_UP
    if promising or not pooled:
        return Round(Kind.POOL, DRAWS * apart // 4, DRAWS, apart)
    if may_extend:
        return _extension(report)
    return Round(Kind.SEARCH, DRAWS * apart // 2, DRAWS, apart)


def _repeated(kind: Kind, kinds: list[Kind], times: int = _MOST_REPEATS) -> bool:
    """Whether it has been played so many times running, with only extensions between."""
    since = [*kinds]
    while since and since[-1] in (kind, Kind.EXTEND):
        since.pop()
    return kinds[len(since) :].count(kind) >= times


def _extension(
    report: Convergence, factor: float | None = None, rounded: Callable[[float], int] = math.ceil
) -> Round:
    """A round that makes the run so many times as long; by default, a little more than it lacks."""
    wanted = report.draws * (factor or max(1.2 * min(report.shortfall, _FAR), _LEAST_GROWTH))
    thin = math.ceil(wanted / MOST_DRAWS)
    more = 100 * rounded(wanted / thin / 100) - report.draws // thin
    return Round(Kind.EXTEND, 0, more, thin * report.proposals_per_draw, thin)
