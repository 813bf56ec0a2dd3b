"""What every chain reads and none changes: the problem, and a first look at how hard it is."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .likelihood import make_terms
from .prior import make_prior
from .problem import Problem, make_workspace
from .proposals import SAMPLED_ROWS, Neighbours, fill_urn, find_neighbours
from .rewrite import NO_PHRASES
from .rows import arrange_rows, merge_rows, sample_rows
from .tempering import make_ladder, sweep

# Below this many blocks, sorting the rows saves less than it costs.
_WORTH_SORTING = 6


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
    typical_length: int

    @property
    def pool(self) -> int:
        return len(self.cardinalities)

    def under(self, priors: Priors) -> Self:
        """The same rows and pool with other prior parameters."""
        prior = make_prior(self.cardinalities, priors.expected_length, priors.expected_cardinality)
        terms = make_terms(priors.alpha, self.total_weight)
        return replace(self, problem=Problem(self.problem.rows, terms, prior))

    def suggested_proposals(self) -> int:
        """Proposals per draw that suffice for most posteriors with lists of this length."""
        return 400 + 8 * self.typical_length**2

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
    neighbours = find_neighbours(sample_rows(bits, distinct, SAMPLED_ROWS))
    problem = Problem(
        arrange_rows(bits, distinct, np.empty(0, np.int64)),
        make_terms(priors.alpha, total_weight),
        make_prior(cardinalities, priors.expected_length, priors.expected_cardinality),
    )
    typical = _pilot(problem, neighbours, capacity)
    if len(problem.rows.block_class) >= _WORTH_SORTING:
        terms, prior = problem.terms, problem.prior
        del problem  # so that two layouts are never in memory at once
        problem = Problem(arrange_rows(bits, distinct, typical), terms, prior)
    return Target(problem, neighbours, cardinalities, total_weight, capacity, len(typical))


def _pilot(problem: Problem, neighbours: Neighbours, capacity: int) -> np.ndarray:
    """A plausible list from one short run. It sizes and speeds the chains, but seeds none."""
    pool = len(problem.prior.group)
    work = make_workspace(problem, capacity, np.random.default_rng(0))
    rules, urn = np.empty(0, np.int64), fill_urn(np.zeros(pool))
    for beta in (0.1, 0.3, 1.0):
        ladder = make_ladder(np.array([beta]), [rules], capacity, pool)
        sweep(problem, neighbours, urn, NO_PHRASES, work, ladder, 100 + 10 * len(rules))
        rules = ladder.list_at(0)
    return rules
