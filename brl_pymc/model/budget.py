"""How many proposals a fit may make, and when to spend them on many independent chains."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..posterior.convergence import MANY_CHAINS, PREDICTION_GAP_LIMIT, Convergence
from ..sampler.target import Target
from .rounds import NEAR, Kind, Round

# In nominal seconds for each chain: for a fixed pool, and for all conjunctions on up to so many
# distinct rows, past which the budget grows with this power of them.
POOL_SECONDS, SECONDS, _ROWS, _POWER = 100.0, 5.0, 12_000, 0.6
_SAMPLING_SHARE = 0.8  # of `max_time`; the rest is for judging the draws and for the printed list
FIRST_SHARE = 0.4  # of the budget, for the first round
_OVERRUN = 0.6  # of the budget, for a run that has nearly converged
# Independent chains: the least and the most of the budget that they get, how many there may be,
# the proposals that each needs for a rule, and all their draws.
_LEAST_SHARE, _MOST_SHARE = 0.25, 0.55
# On very many rows their lists are long and unlike, and cost many times the nominal seconds.
_MOST_SECONDS_APART = 25.0
_MOST_CHAINS, _EFFORT, _DRAWS = 48, 2500, 1600


class Budget:
    """In proposals, of all chains together. Without a deadline it reads no clock."""

    def __init__(self, target: Target, n_chains: int, deadline: float, n_jobs: int) -> None:
        self.target, self.deadline, self.spent = target, deadline, 0
        self.is_timed = deadline < math.inf
        growth = max(target.n_rows / _ROWS, 1) ** _POWER
        seconds = POOL_SECONDS if target.is_pool else SECONDS * growth
        self._default = n_chains * seconds / target.cost()
        # Wall seconds for a proposal, with all jobs at work.
        self._pace = 1.3 * target.timed_cost() / n_jobs if self.is_timed else math.nan

    def left(self, report: Convergence | None = None) -> float:
        """With a report, it includes what is worth spending to finish a near miss."""
        if self.is_timed:
            return max(_SAMPLING_SHARE * (self.deadline - time.time()), 0) / self._pace
        near = report is not None and report.shortfall < NEAR and not report.converged
        return self._default * (1 + _OVERRUN * near) - self.spent

    @contextmanager
    def spending(self, proposals: int) -> Iterator[None]:
        started = time.time() if self.is_timed else math.nan
        yield
        self.spent += proposals
        if self.is_timed:
            self._pace = (time.time() - started) / proposals

    def is_hopeless(self, report: Convergence, plan: Round) -> bool:
        """Whether to give up convergence, and keep what is left for `many_chains`.

        Those are of no use where the chains already predict much alike. Where modes are deep, an
        early report says little: one search, or one pooling, may mend it.
        """
        left, smooth = self.left(), self.target.is_smooth
        after, whole = left - report.chains * plan.proposals, left + self.spent
        alike = report.prediction_gap < 2 * PREDICTION_GAP_LIMIT or (report.usable and not smooth)
        if alike or self.target.is_pool or left < _LEAST_SHARE * whole / 2:
            return False
        wanted = report.chains * report.draws * report.proposals_per_draw * (report.shortfall - 1)
        if smooth:
            return wanted > left + _OVERRUN * whole
        return after < _LEAST_SHARE * whole or (wanted > 2 * left and after < whole / 2)

    def many_chains(self, n_earlier: int) -> tuple[int, Round]:
        """How many independent chains to add to the earlier ones, and the round for each."""
        left = self.left()
        proposals = min(left, _MOST_SHARE * (left + self.spent))
        if not self.is_timed:
            proposals = min(proposals, _MOST_SECONDS_APART / self.target.cost())
        affordable = proposals / (_EFFORT * (self.target.typical_length + 1))
        n_chains = int(np.clip(affordable, max(MANY_CHAINS - n_earlier, 0), _MOST_CHAINS))
        each = max(proposals / max(n_chains, 1), 2000)
        draws = math.ceil(_DRAWS / (n_chains + n_earlier))
        return n_chains, Round(Kind.APART, int(0.7 * each), draws, int(0.3 * each / draws) + 1)
