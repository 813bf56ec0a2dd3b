"""What every chain reads and none changes: the problem, and a first look at how hard it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .likelihood import make_terms
from .lookalikes import SAMPLED_ROWS, find_lookalikes
from .prior import make_prior
from .problem import Problem, Workspace, log_posterior, make_workspace
from .proposals import fill_urn, link_rivals
from .rows import Rows, arrange_rows, merge_rows, sample_rows, sort_rows
from .tempering import PROPOSALS_PER_SWEEP, Guide, Ladder, Rules, make_ladder, sweep

_LOOKALIKE_CHANCE = 0.3
_MOST_WARM_UP = 4e6  # proposals
_LONGEST_DRAW, _LONGEST_WARM_UP = 0.03, 15.0  # nominal seconds
_FEW_BLOCKS = 6  # fewer gain nothing from sorting
_SORTING_REPAID = 5e-8  # nominal seconds of sampling, for each byte
_MOST_COPIED = 1 << 27  # bytes; chains share larger tables, in the pilot run's order


class Priors(NamedTuple):
    expected_length: float
    expected_cardinality: float
    alpha: np.ndarray  # (class,)


@dataclass(frozen=True)
class Target:
    problem: Problem
    first_guide: Guide  # for runs that must not lean on what others have found
    cardinalities: np.ndarray
    total_weight: int
    capacity: int
    typical_length: int = 0
    gained: float = 0.0  # nats, by a typical list over the empty one
    unexplained: float = 0.0  # minus its log posterior

    @property
    def pool(self) -> int:
        return len(self.cardinalities)

    def sorted_by(self, typical: Rules, proposals: float) -> Self:
        """With rows of its own, if so many proposals near that list would repay sorting them."""
        rows = self.problem.rows
        repaid = proposals * self.cost() > _SORTING_REPAID * rows.matches.nbytes
        if len(rows.block_class) < _FEW_BLOCKS or rows.matches.nbytes > _MOST_COPIED or not repaid:
            return self
        return replace(self, problem=self.problem._replace(rows=sort_rows(rows, typical)))

    def under(self, priors: Priors) -> Self:
        """The same rows and pool with other prior parameters."""
        problem = _problem(self.problem.rows, self.cardinalities, self.total_weight, priors)
        return replace(self, problem=problem)

    def ladder(self, beta: ArrayLike, lists: Sequence[Rules]) -> Ladder:
        return make_ladder(beta, lists, self.capacity, self.pool)

    def sweep(self, ladder: Ladder, guide: Guide, work: Workspace, proposals: int) -> None:
        """Make about so many proposals, shared among the ladder's levels."""
        sweeps = max(round(proposals / (PROPOSALS_PER_SWEEP * len(ladder.beta))), 1)
        sweep(self.problem, guide, work, ladder, sweeps)

    def suggested_proposals(self) -> int:
        """Proposals per draw that suffice for most posteriors of this size."""
        length = self.typical_length
        wanted = 450 + length**2 * max(length / 20, 1) * (0.7 + math.sqrt(self.pool) / 12)
        # Strong rules make deep valleys, however short the lists.
        wanted += min(self.gained / 4, 1500)
        return math.ceil(min(wanted, _LONGEST_DRAW / self.cost()))

    def suggested_warm_up(self) -> int:
        """Proposals in which a chain has a fair chance to find even a narrow best mode.

        Such a mode needs several rules at once, so the effort grows faster than the pool. It also
        grows with what is at stake, since the valleys between modes are then deeper.
        """
        stake = min(self.gained, self.unexplained, 1000) / 1000
        wanted = self.typical_length * min(self.pool, 2000) ** 2 / 8 * stake
        wanted = min(wanted, _MOST_WARM_UP, _LONGEST_WARM_UP / self.cost())
        return max(int(wanted), 300 * self.suggested_proposals())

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
) -> Target:
    """Prepare `bits` (antecedent, word), with class codes and whole weights, for sampling."""
    distinct, total_weight = merge_rows(bits, labels, weights), int(weights.sum())
    pairs = find_lookalikes(sample_rows(bits, distinct, SAMPLED_ROWS))
    guide = Guide(fill_urn(np.zeros(len(bits))), link_rivals(pairs, len(bits), _LOOKALIKE_CHANCE))
    problem = _problem(arrange_rows(bits, distinct), cardinalities, total_weight, priors)
    target = Target(problem, guide, cardinalities, total_weight, capacity)
    typical = _typical_list(target)
    if len(problem.rows.block_class) >= _FEW_BLOCKS:
        sort_rows(problem.rows, typical, in_place=True)
    return _sized(target, typical)


def _problem(rows: Rows, cardinalities: np.ndarray, total_weight: int, priors: Priors) -> Problem:
    prior = make_prior(cardinalities, priors.expected_length, priors.expected_cardinality)
    return Problem(rows, make_terms(priors.alpha, total_weight), prior)


def _sized(target: Target, typical: np.ndarray) -> Target:
    work = make_workspace(target.problem, target.capacity, np.random.default_rng(0))
    empty, full = (log_posterior(target.problem, work, typical, n) for n in (0, len(typical)))
    return replace(target, typical_length=len(typical), gained=full - empty, unexplained=-full)


def _typical_list(target: Target) -> np.ndarray:
    """A plausible list from one short run. It sizes and speeds the chains, but starts none."""
    work = make_workspace(target.problem, target.capacity, np.random.default_rng(0))
    rules = np.empty(0, np.int64)
    for beta in (0.1, 0.3, 1.0):
        ladder = target.ladder([beta], [rules])
        target.sweep(ladder, target.first_guide, work, 2400 + 240 * min(len(rules), 40))
        rules = ladder.list_at(0)
    return rules
