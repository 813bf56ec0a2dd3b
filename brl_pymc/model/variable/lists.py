"""One variable's list under a surrogate: the sampler's slot updates, and what they learn."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...rules.prior import FEWEST_ROWS
from ...sampler.moves.proposals import Proposals, noted_pairs
from ...sampler.parabolas import ParabolaTerms, update_list
from ...sampler.problem import Problem, make_pairs, make_workspace
from ...sampler.stream import make_stream
from ...sampler.sums import sum_rows
from ...sampler.warm_up.guides import make_proposals, nearby_conditions


class Partition(NamedTuple):
    """A list, and the posterior of its standardised values under the surrogate."""

    rules: np.ndarray  # codes
    log_prior: float
    of_row: np.ndarray
    precisions: np.ndarray  # (rule + 1,): the likelihood's part
    pulls: np.ndarray


@dataclass
class Guide:
    """What one chain has met, and the proposals made from it."""

    pairs: np.ndarray
    visits: np.ndarray
    proposals: Proposals


class Lists:
    """What all chains share. It holds no state from one draw to the next."""

    def __init__(self, conditions: Any) -> None:
        op, capacity = conditions.owner.op, conditions.type.shape[0]
        self.basis, self.bits, self.n_rows = op.basis, op.bits, op.n_rows
        self._first_pairs, self._rules = nearby_conditions(self.basis), np.zeros(capacity, np.int64)
        terms = ParabolaTerms(float(min(FEWEST_ROWS, self.n_rows)))
        self._problem = Problem(sum_rows(self.bits, self.n_rows), terms, op.prior)
        self._problem.rows.statistics[:, 0] = 1
        self._work = make_workspace(self._problem, capacity, np.random.default_rng(0))

    def first_guide(self) -> Guide:
        visits = np.zeros(len(self.basis) + 1)
        proposals = make_proposals(self.basis, visits, self._first_pairs)
        return Guide(make_pairs(len(self.basis)), visits, proposals)

    def learn(self, guide: Guide) -> None:
        pairs = np.vstack([noted_pairs(guide.pairs), self._first_pairs])
        guide.proposals = make_proposals(self.basis, guide.visits, pairs)

    def prepare(
        self, guide: Guide, precisions: np.ndarray, pulls: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Take each row's parabola, in standardised values."""
        statistics = self._problem.rows.statistics
        statistics[:, 1], statistics[:, 2] = precisions, pulls
        self._work = self._work._replace(pairs=guide.pairs, stream=make_stream(rng))

    def update(
        self, guide: Guide, rules: np.ndarray, updates: int, beta: float = 1.0, bonus: float = 0.0
    ) -> Partition:
        self._rules[: len(rules)], cells = rules, self._work.cells
        length, log_prior = update_list(
            *(self._problem, guide.proposals, self._work, self._rules, len(rules)),
            *(updates, beta, bonus, guide.visits),
        )
        precisions, pulls = cells.sums[0, : length + 1, 1:3].T.copy()
        of_row = cells.of_row[: self.n_rows].astype(np.intp)
        return Partition(self._rules[:length].copy(), log_prior, of_row, precisions, pulls)
