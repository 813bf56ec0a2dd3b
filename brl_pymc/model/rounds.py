"""What to run next, given the verdict on what has been run."""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..posterior.convergence import INCLUSION_GAP_LIMIT, Convergence
from ..sampler.target import Target

DRAWS, MOST_DRAWS = 500, 1000
POOL_SECONDS, SECONDS = 100.0, 7.0
FIRST_SHARE = 0.5
EFFORT = 30_000
# Shortfalls: below the first, more draws are the best bet; past the second, they are a poor one.
_NEAR, _FAR = 2.0, 4.0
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
    speed_up: Callable[[], float]  # that pooling promises; it takes a while to learn


def budget(target: Target, n_chains: int) -> float:
    """In nominal seconds (see `Target.cost`), for all chains together."""
    if target.is_pool:
        return POOL_SECONDS * n_chains
    rows = 512 * len(target.problem.rows.block_class)
    return SECONDS * n_chains * max(rows / 12_000, 1) ** 0.6


def first_round(draws: int | None, proposals_per_draw: int, warm_up_pace: float) -> Round:
    draws = draws or DRAWS
    return Round(Kind.SEARCH, round(draws * warm_up_pace), draws, proposals_per_draw)


def is_out_of_reach(target: Target, proposals: float) -> bool:
    return False


def is_hopeless(report: Convergence, plan: Round, proposals: float) -> bool:
    return plan.proposals > proposals


def many_chains(target: Target, proposals: float, n_earlier: int) -> tuple[int, Round]:
    wanted = EFFORT * (target.typical_length + 1)
    n_chains = int(np.clip(proposals / wanted, max(8 - n_earlier, 0), 32))
    each = max(proposals / max(n_chains, 1), 1000)
    draws = 1600 // (n_chains + n_earlier) + 1
    return n_chains, Round(Kind.APART, int(0.6 * each), draws, int(0.4 * each / draws) + 1)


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
    if report.missed_a_mode or (lagging and not _repeated(Kind.CATCH_UP, kinds)):
        return Round(Kind.CATCH_UP, 3 * searches[-1] // 2, report.draws, report.proposals_per_draw)

    near = report.shortfall < _NEAR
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


def _extension(report: Convergence) -> Round:
    wanted = report.draws * max(1.2 * report.shortfall, 1.5)
    thin = math.ceil(wanted / MOST_DRAWS)
    more = 100 * math.ceil(wanted / thin / 100) - report.draws // thin
    return Round(Kind.EXTEND, 0, more, thin * report.proposals_per_draw, thin)
