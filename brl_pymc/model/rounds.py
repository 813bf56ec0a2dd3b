"""What to run next, given the verdict on what has been run."""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..posterior.convergence import (
    INCLUSION_GAP_LIMIT,
    MANY_CHAINS,
    PREDICTION_GAP_LIMIT,
    Convergence,
)
from ..sampler.target import Target

DRAWS, MOST_DRAWS = 500, 1000
# The budget, in nominal seconds for each chain: for a fixed pool, and for all conjunctions on up to
# so many distinct rows, past which it grows with this power of them.
POOL_SECONDS, SECONDS, _ROWS, _POWER = 100.0, 5.0, 12_000, 0.6
FIRST_SHARE = 0.4  # of the budget, at most
# Independent chains: how many, the proposals that each needs for a rule, and all their draws.
_FEWEST_APART, _MOST_APART, _EFFORT, _DRAWS_APART = MANY_CHAINS, 48, 2500, 1600
# Shares of the budget: the least and the most for independent chains, and what a run that has nearly
# converged may take beyond it.
_KEPT_FOR_APART, _MOST_FOR_APART, _OVERRUN = 0.25, 0.55, 0.6
# Shortfalls: below the first, more draws are the best bet; past the second, they are a poor one.
_NEAR, _FAR = 2.0, 4.0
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


def budget(target: Target, n_chains: int) -> float:
    """The proposals that all chains together may make."""
    seconds = POOL_SECONDS if target.is_pool else SECONDS * max(target.n_rows / _ROWS, 1) ** _POWER
    return n_chains * seconds / target.cost()


def overrun(report: Convergence, budget: float) -> float:
    """The proposals beyond the budget that are worth spending on this run."""
    return _OVERRUN * budget * (report.shortfall < _NEAR and not report.converged)


def first_round(draws: int | None, proposals_per_draw: int, warm_up_pace: float) -> Round:
    draws = draws or DRAWS
    return Round(Kind.SEARCH, round(draws * warm_up_pace), draws, proposals_per_draw)


def is_hopeless(report: Convergence, plan: Round, left: float, spent: float, smooth: bool) -> bool:
    """Whether to give up convergence, and keep the proposals that are `left` for many chains.

    Those are of no use where the chains already predict much alike. Where modes are deep, an early
    report says little: one search, or one pooling, may mend it.
    """
    if report.prediction_gap < 2 * PREDICTION_GAP_LIMIT or (report.usable and not smooth):
        return False
    wanted = report.chains * report.draws * report.proposals_per_draw * (report.shortfall - 1)
    after, whole = left - report.chains * plan.proposals, left + spent
    return after < _KEPT_FOR_APART * whole or (wanted > 2 * left and (smooth or after < whole / 2))


def last_round(report: Convergence, proposals: float) -> Round | None:
    """As many more draws as so many proposals a chain will buy, if that is enough to matter."""
    factor = 1 + proposals / (report.draws * report.proposals_per_draw)
    return _extension(report, factor, math.floor) if factor > _LEAST_GROWTH else None


def many_chains(target: Target, left: float, spent: float, n_earlier: int) -> tuple[int, Round]:
    """How many independent chains to add to the earlier ones, and the round for each."""
    proposals = min(left, _MOST_FOR_APART * (left + spent))
    wanted = _EFFORT * (target.typical_length + 1)
    fewest = max(_FEWEST_APART - n_earlier, 0)
    n_chains = int(np.clip(proposals / wanted, fewest, _MOST_APART))
    each = max(proposals / max(n_chains, 1), 2000)
    draws = math.ceil(_DRAWS_APART / (n_chains + n_earlier))
    return n_chains, Round(Kind.APART, int(0.7 * each), draws, int(0.3 * each / draws) + 1)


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


def _extension(
    report: Convergence, factor: float | None = None, rounded: Callable[[float], int] = math.ceil
) -> Round:
    """A round that makes the run so many times as long; by default, a little more than it lacks."""
    wanted = report.draws * (factor or max(1.2 * min(report.shortfall, _FAR), _LEAST_GROWTH))
    thin = math.ceil(wanted / MOST_DRAWS)
    more = 100 * rounded(wanted / thin / 100) - report.draws // thin
    return Round(Kind.EXTEND, 0, more, thin * report.proposals_per_draw, thin)
