"""One variable's list under a surrogate: the sampler's slot updates, and what they learn."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...data.bitsets import pack
from ...rules.prior import FEWEST_ROWS
from ...sampler.moves.proposals import Proposals
from ...sampler.problem import MOVES, History, Problem, Workspace, make_history
from ...sampler.standard_normal import Parabolas, make_sums, update_list
from ...sampler.stream import make_stream
from ...sampler.warm_up.guides import make_proposals, nearby_conditions, noted


class Cells(NamedTuple):
    """A list, and the posterior of its standardised values under the surrogate."""

    rules: np.ndarray  # codes
    log_prior: float
    of_row: np.ndarray
    precisions: np.ndarray  # (rule + 1,): the likelihood's part
    pulls: np.ndarray


@dataclass
class Guide:
    """What one chain has met, and the proposals made from it."""

    history: History
    visits: np.ndarray
    proposals: Proposals


class Lists:
    """What all chains share. It holds no state from one call to the next but `tally`."""

    def __init__(self, conditions: Any) -> None:
        op, self.capacity = conditions.owner.op, conditions.type.shape[0]
        self.basis, self.bits, self.n_rows, prior = op.basis, op.bits, op.n_rows, op.prior
        self.first_pairs = nearby_conditions(self.basis)
        matches = np.vstack([pack(np.ones(self.n_rows, bool)), self.bits])
        rows: Any = Parabolas(matches, np.zeros((self.n_rows, 2)))
        fewest: Any = float(min(FEWEST_ROWS, self.n_rows))
        self._problem, self._statistics = Problem(rows, fewest, prior), rows.statistics
        self._rules, self.tally = np.zeros(self.capacity, np.int64), np.zeros((len(MOVES), 2), int)
        self._cells: Any = make_sums(rows, self.capacity)
        self._work = Workspace(
            cells=self._cells,
            trial=np.zeros(self.capacity, np.int64),
            drawn=np.zeros((2, len(prior.group_size) + 1), np.int64),
            scores=np.zeros((4, self.capacity + 1)),
            tally=self.tally,
            stream=np.zeros(1, np.uint64),
            history=make_history(len(self.basis)),
            penalty=np.zeros(len(prior.group)),
        )

    def first_guide(self) -> Guide:
        visits = np.zeros(len(self.basis) + 1)
        proposals = make_proposals(self.basis, visits, self.first_pairs)
        return Guide(make_history(len(self.basis)), visits, proposals)

    def learn(self, guide: Guide) -> None:
        pairs, held = noted(guide.history)
        pairs = np.vstack([pairs, self.first_pairs])
        guide.proposals = make_proposals(self.basis, guide.visits, pairs, held)

    def prepare(
        self, guide: Guide, precisions: np.ndarray, pulls: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Take each row's parabola, in standardised values."""
        self._statistics[:, 0], self._statistics[:, 1] = precisions, pulls
        self._work = self._work._replace(history=guide.history, stream=make_stream(rng))

    def update(
        self, guide: Guide, rules: np.ndarray, updates: int, beta: float = 1.0, bonus: float = 0.0
    ) -> Cells:
        self._rules[: len(rules)] = rules
        length, log_prior = update_list(
            *(self._problem, guide.proposals, self._work, self._rules, len(rules)),
            *(updates, beta, bonus, guide.visits),
        )
        precisions, pulls, _ = self._cells.sums[: length + 1].T.copy()
        of_row = self._cells.of_row.astype(np.intp)
        return Cells(self._rules[:length].copy(), log_prior, of_row, precisions, pulls)
