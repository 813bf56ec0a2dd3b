"""The peak of a mode, and how much of the posterior lies around it.

At temperature 1 a narrow mode shows higher lists than a wide one that holds far more. So sharpen
the posterior: multiply it by exp((beta - 1) * U), where U is the log likelihood less the prior's
price of the rules. A list that cools freezes at its mode's peak. Heating it again is thermodynamic
integration, since d log Z / d beta is the mean of U:

    log mass = log posterior of the peak + log (number of lists as good, by order or by twin rules)
               + the integral, from beta = 1 on, of (U at the peak - mean U).

A short run makes that a few nats too low. It only chooses where a chain starts.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ...data.compiled import entry
from ..codes import decode
from ..likelihood import log_likelihood, score_insertions
from ..moves.positions import sum_positions
from ..moves.proposals import Proposals
from ..moves.tempering import Ladder
from ..prior import member_prices
from ..problem import Problem, Workspace, copy_rules, remove
from ..target import Target

_COLDEST = 4.0
# Closest together near 1, where U changes fastest.
_BETAS = np.linspace(1, _COLDEST ** (-2 / 3), 8) ** -1.5


class Mode(NamedTuple):
    log_posterior: float
    rules: list[int]


class Thawed(NamedTuple):
    log_mass: float
    rules: list[int]  # an ordinary list of the mode


class Annealer(NamedTuple):
    target: Target
    work: Workspace
    guide: Proposals

    def freeze(self, rules: list[int], proposals: int) -> Mode:
        """The best list met in cooling."""
        alone, prices = self.target.ladder([1.0], [rules]), self._prices(len(rules))
        for beta in _BETAS:
            self._hold(alone, beta, prices, proposals // len(_BETAS))
        return Mode(*alone.best())

    def thaw(self, peak: Mode, proposals: int) -> Thawed:
        """Heat a peak back to temperature 1, and weigh its mode on the way."""
        rules, prices = np.array(peak.rules, np.int64), self._prices(len(peak.rules))
        likelihood, log_orders = _count_orders(self.target.problem, self.work, rules)
        alone, drops, log_twins = self.target.ladder([1.0], [rules]), [], 0.0
        for beta in _BETAS[::-1]:
            mean = self._hold(alone, beta, prices, proposals // len(_BETAS))
            drops.append(likelihood - prices[decode(rules) + 1].sum() - mean)
            if len(drops) == 1:  # rules that still trade places at the coldest, at no loss
                entropy = entr(np.minimum(alone.visits[1:] / alone.sweeps, 1)).sum()
                log_twins = max(entropy - beta * max(drops[0], 0), 0)
        log_mass = peak.log_posterior + log_orders + log_twins + np.trapezoid(drops[::-1], _BETAS)
        return Thawed(float(log_mass), alone.list_at(0).tolist())

    def _prices(self, length: int) -> np.ndarray:
        return member_prices(self.target.problem.prior, length)

    def _hold(self, alone: Ladder, beta: float, prices: np.ndarray, proposals: int) -> float:
        """Run on at this beta, and return the mean of U. The ladder's sums start again."""
        alone.beta[0], self.work.penalty[:] = beta, (beta - 1) * prices
        alone.counters[0] = alone.likelihood_sum[0] = alone.visits[:] = 0
        self.target.sweep(alone, self.work, proposals, self.guide)
        self.work.penalty[:] = 0
        return (alone.likelihood_sum[0] - np.sum(alone.visits * prices)) / alone.sweeps


@entry
def _count_orders(problem: Problem, work: Workspace, rules: np.ndarray) -> tuple[float, float]:
    """The log likelihood, and about the log of how many orders are as good at the coldest.

    Each rule counts the earlier places that suit it as well, which gives m! if order is nothing.
    """
    rows, terms, _ = problem
    others, log_orders, scores = len(rules) - 1, 0.0, work.scores[0]
    for position in range(len(rules)):
        copy_rules(rules, work.trial, len(rules))
        rule = remove(work.trial, len(rules), position)
        n_tiles = log_likelihood(rows, terms, work.cells, work.trial, others)[1]
        score_insertions(rows, terms, work.cells, n_tiles, others, rule, scores)
        here = scores[position]
        for earlier in range(position + 1):
            scores[earlier] = _COLDEST * (scores[earlier] - here)
        log_orders += sum_positions(scores, position + 1)
    return log_likelihood(rows, terms, work.cells, rules, len(rules))[0], log_orders
