"""What to run next, given the verdict on what has been run."""

import math
from typing import NamedTuple

from ..posterior.convergence import Convergence

DRAWS, MOST_DRAWS = 500, 1000
# Past these, more draws from the same ladder are a worse bet than another warm-up: a shortfall,
# and the length of the run as a multiple of its warm-up.
_MOST_SHORTFALL, _MOST_PER_WARM_UP = 4, 12


class Round(NamedTuple):
    """After a warm-up the draws replace the earlier ones. Otherwise they join every `thin`-th."""

    warm_up: int  # proposals for each chain
    draws: int
    proposals_per_draw: int
    thin: int = 1
    laggards_only: bool = False

    @property
    def proposals(self) -> int:
        return self.warm_up + self.draws * self.proposals_per_draw


def next_round(report: Convergence, played: list[Round], some_lag: bool) -> Round:
    """`some_lag` says that some chain's best list is clearly below another's."""
    apart = report.proposals_per_draw
    last_warm_up = [earlier.warm_up for earlier in played if earlier.warm_up][-1]
    catch_up = Round(3 * last_warm_up // 2, report.draws, apart, laggards_only=True)
    if report.missed_a_mode:
        return catch_up
    wanted = report.draws * max(1.2 * report.shortfall, 1.5)
    if report.shortfall < _MOST_SHORTFALL and wanted * apart < _MOST_PER_WARM_UP * last_warm_up:
        thin = math.ceil(wanted / MOST_DRAWS)
        more = 100 * math.ceil(wanted / thin / 100) - report.draws // thin
        return Round(0, more, thin * apart, thin)
    # A lag can be chance, so it is blamed at most twice running.
    if some_lag and not all(earlier.laggards_only for earlier in played[-2:]):
        return catch_up
    apart = math.ceil(apart * report.draws / DRAWS * (2.5 if played[-1].warm_up else 1.0))
    return Round(DRAWS * apart // 2, DRAWS, apart)
