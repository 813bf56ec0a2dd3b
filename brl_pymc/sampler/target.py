"""What every chain reads and none changes: the problem, and a first look at how hard it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .likelihood import make_terms
from .prior import make_prior
from .problem import Problem, Workspace, make_workspace
from .proposals import SAMPLED_ROWS, Neighbours, Urn, fill_urn, find_neighbours
from .rewrite import NO_PHRASES, Phrasebook
from .rows import Rows, arrange_rows, merge_rows, sample_rows
from .tempering import PROPOSALS_PER_SWEEP, Ladder, Rules, make_ladder, sweep

_LONGEST_DRAW = 0.03  # nominal seconds


class Priors(NamedTuple):
    expected_length: float
    expected_cardinality: float
    alpha: np.ndarray  # (class,)


@dataclass(frozen=True)
class Target:
    problem: Problem
    neighbours: Neighbours
    cardinalities: np.ndarray
    total_weight: int
    capacity: int
    typical_length: int = 0

    @property
    def pool(self) -> int:
        return len(self.cardinalities)

    @property
    def worth_sorting(self) -> bool:
        """Whether sorting the rows by a typical list saves more than it costs."""
        return len(self.problem.rows.block_class) >= 6

    def under(self, priors: Priors) -> Self:
        """The same rows and pool with other prior parameters."""
        problem = _problem(self.problem.rows, self.cardinalities, self.total_weight, priors)
        return replace(self, problem=problem)

    def ladder(self, beta: ArrayLike, lists: Sequence[Rules]) -> Ladder:
        return make_ladder(beta, lists, self.capacity, self.pool)

    def sweep(
        self, ladder: Ladder, urn: Urn, book: Phrasebook, work: Workspace, proposals: int
    ) -> None:
        """Make about so many proposals, shared among the ladder's levels."""
        sweeps = max(round(proposals / (PROPOSALS_PER_SWEEP * len(ladder.beta))), 1)
        sweep(self.problem, self.neighbours, urn, book, work, ladder, sweeps)

    def suggested_proposals(self) -> int:
        """Proposals per draw that suffice for most posteriors of this size."""
        wanted = 400 + 8 * self.typical_length * min(self.typical_length, 32)
        # More rows deepen the valleys between modes, however short the lists.
        wanted = max(wanted, min(self.total_weight // 3, 3000))
        return min(wanted, 1 + int(_LONGEST_DRAW / self.cost()))

    def cost(self) -> float:
        """Nominal seconds for one proposal. It reads no clock, so that a seed fixes the run."""
        cells = self.typical_length + 1
        tiles = cells * (1 + len(self.problem.rows.block_class) / 4)
        return 1e-9 * (50 + 1.5 * tiles + 1.5 * cells * len(self.problem.terms.alpha))


def make_target(
    bits: np.ndarray,
    cardinalities: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    priors: Priors,
    capacity: int,
    typical: np.ndarray | None = None,
) -> Target:
    """Prepare `bits` (antecedent, word), with class codes and whole weights, for sampling.

    `typical` is a list like those to be sampled; without one, a short run finds it.
    """
    distinct, total_weight = merge_rows(bits, labels, weights), int(weights.sum())
    neighbours = find_neighbours(sample_rows(bits, distinct, SAMPLED_ROWS))

    def arranged(typical: np.ndarray) -> Target:
        rows = arrange_rows(bits, distinct, typical)
        problem = _problem(rows, cardinalities, total_weight, priors)
        return Target(problem, neighbours, cardinalities, total_weight, capacity, len(typical))

    if typical is not None:
        return arranged(typical)
    target = arranged(np.empty(0, np.int64))
    typical = _typical_list(target)
    if not target.worth_sorting:
        return replace(target, typical_length=len(typical))
    del target  # so that two layouts are never in memory at once
    return arranged(typical)


def _problem(rows: Rows, cardinalities: np.ndarray, total_weight: int, priors: Priors) -> Problem:
    prior = make_prior(cardinalities, priors.expected_length, priors.expected_cardinality)
    return Problem(rows, make_terms(priors.alpha, total_weight), prior)


def _typical_list(target: Target) -> np.ndarray:
    """A plausible list from one short run. It sizes and speeds the chains, but starts none."""
    work = make_workspace(target.problem, target.capacity, np.random.default_rng(0))
    rules, urn = np.empty(0, np.int64), fill_urn(np.zeros(target.pool))
    for beta in (0.1, 0.3, 1.0):
        ladder = target.ladder([beta], [rules])
        target.sweep(ladder, urn, NO_PHRASES, work, 2400 + 240 * min(len(rules), 40))
        rules = ladder.list_at(0)
    return rules
