"""What every chain reads and none changes: the problem, and a first look at how hard it is."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.grouped import whole_weights
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import Conjunctions
from ..rules.prior import FEWEST_ROWS, Priors, log_alpha_density
from .blocks import ROWS
from .consequents import draw_theta
from .likelihood import Terms, make_terms
from .moves.proposals import Proposals
from .moves.rewrite import RewriteTable, make_rewrite_table
from .moves.tempering import (
    FIXED_ALPHA,
    PROPOSALS_PER_SWEEP,
    Alphas,
    Ladder,
    Rules,
    make_ladder,
    sweep,
)
from .prior import make_prior
from .problem import Problem, Workspace, make_workspace, score
from .rows import arrange_rows, sort_rows
from .warm_up.guides import make_proposals, nearby_conditions
from .warm_up.similar import similar_pairs

_NO_REWRITES = make_rewrite_table({})
_MOST_WARM_UP = 4e6  # proposals
_LONGEST_DRAW, _LONGEST_WARM_UP, _LONGEST_STAGE = 0.03, 15.0, 0.3  # nominal seconds
_DRAW_COST = 1000  # proposals that take as long as PyMC and the step do to record one draw
_FEW_BLOCKS = 6  # fewer gain nothing from sorting
_SORTING_REPAID = 5e-8  # nominal seconds of sampling, for each byte
_MOST_COPIED = 1 << 27  # bytes; chains share larger tables, in the first run's order


@dataclass(frozen=True)
class Target:
    problem: Problem  # a random alpha is at a typical value here
    basis: Antecedents
    priors: Priors
    capacity: int
    first_pairs: np.ndarray  # neighbours that are known before any run
    typical: tuple[int, ...] = ()  # a plausible list
    filled: float = 0.5  # the share of the blocks in which a cell has rows
    gained: float = 0.0  # nats, by a typical list over the empty one
    unexplained: float = 0.0  # minus its log posterior

    @property
    def typical_length(self) -> int:
        return len(self.typical)

    @property
    def is_pool(self) -> bool:
        return not isinstance(self.basis, Conjunctions)

    @property
    def is_smooth(self) -> bool:
        """Whether a list of conjunctions leaves more unexplained than it explains.

        Such a posterior has many shallow modes, where one of exact logic has a few deep ones.
        """
        return not self.is_pool and self.unexplained > self.gained

    @cached_property
    def first_proposals(self) -> Proposals:
        """For runs that must not lean on what others have found."""
        return make_proposals(self.basis, np.zeros(len(self.basis) + 1), self.first_pairs)

    @property
    def n_rows(self) -> int:
        """About how many distinct rows there are."""
        return ROWS * len(self.problem.rows.block_class)

    def sorted_by(self, typical: Rules, proposals: float, *, in_place: bool = False) -> Self:
        """With rows of its own, if so many proposals near that list would repay sorting them."""
        rows = self.problem.rows
        repaid = proposals * self.cost() > _SORTING_REPAID * rows.matches.nbytes
        too_large = rows.matches.nbytes > _MOST_COPIED and not in_place
        if len(rows.block_class) < _FEW_BLOCKS or too_large or not repaid:
            return self
        rows = sort_rows(rows, typical, in_place=in_place)
        return replace(self, problem=self.problem._replace(rows=rows))

    def under(self, priors: Priors, alpha: np.ndarray) -> Self:
        """The same rows with other prior parameters, at this value of alpha."""
        prior = make_prior(self.basis, priors, self.capacity)
        problem = Problem(self.problem.rows, self.terms_at(alpha), prior)
        return replace(self, problem=problem, priors=priors)

    def terms_at(self, alpha: np.ndarray) -> Terms:
        terms = self.problem.terms
        return make_terms(alpha, terms.totals[:-1], terms.unit, terms.fewest)

    def workspace(self, seed: int | np.random.Generator) -> Workspace:
        return make_workspace(self.problem, self.capacity, np.random.default_rng(seed))

    def ladder(
        self, beta: ArrayLike, lists: Sequence[Rules], terms: Sequence[Terms] = ()
    ) -> Ladder:
        """A random alpha is sampled only if each level is given `terms` to start from."""
        alphas = FIXED_ALPHA
        if self.priors.random_alpha and terms:
            starts = np.array([t.alpha for t in terms]), np.array([t.table for t in terms])
            alphas = Alphas(self.priors.alpha, *starts)
        return make_ladder(beta, lists, self.capacity, len(self.basis), alphas)

    def sweep(
        self,
        ladder: Ladder,
        work: Workspace,
        count: float,
        proposals: Proposals,
        rewrites: RewriteTable = _NO_REWRITES,
    ) -> None:
        """Make about `count` proposals, shared among the ladder's levels."""
        sweeps = max(round(count / (PROPOSALS_PER_SWEEP * len(ladder.beta))), 1)
        sweep(self.problem, proposals, rewrites, work, ladder, sweeps)

    def log_posterior(self, work: Workspace, rules: Rules, terms: Terms | None = None) -> float:
        """Of a list, and of log alpha if that is random. It leaves the counts in `work.cells`."""
        problem = self.problem if terms is None else self.problem._replace(terms=terms)
        total = score(problem, work, np.asarray(rules, np.int64))[0]
        return total + (self.log_hyperprior(problem.terms) if self.priors.random_alpha else 0.0)

    def log_hyperprior(self, terms: Terms) -> float:
        return log_alpha_density(np.log(terms.alpha[:-1] / self.priors.alpha))

    def draw_theta(
        self,
        work: Workspace,
        terms: Terms,
        length: int,
        slots: int,
        unused_alpha: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """For each slot and the default rule, of the list that `log_posterior` was last given."""
        counts = terms.unit * work.cells.counts[:-1, : length + 1].T
        return draw_theta(counts, terms.alpha[:-1], unused_alpha, slots, rng)

    def loss(self, log_posterior: float) -> float:
        """The nats that a list of this log posterior leaves unexplained."""
        return -log_posterior

    def suggested_proposals(self) -> int:
        """Proposals per draw that suffice for most posteriors of this size."""
        length = self.typical_length
        wanted = 450 + length**2 * max(length / 20, 1) * (0.7 + math.sqrt(self._breadth) / 12)
        # Strong rules make deep valleys, however short the lists.
        wanted += min(self.gained / 4, 1500)
        # A smooth posterior nearly always needs more, and longer steps are cheaper than more draws.
        wanted += _DRAW_COST * self.is_smooth
        return math.ceil(min(wanted, _LONGEST_DRAW / self.cost()))

    def suggested_warm_up(self) -> int:
        """Proposals in which a chain has a fair chance to find even a narrow best mode.

        Such a mode needs several rules at once, so the effort grows faster than the pool. It also
        grows with what is at stake, since the valleys between modes are then deeper.
        """
        stake = min(self.gained, self.unexplained, 1000) / 1000
        wanted = self.typical_length * min(self._breadth, 2000) ** 2 / 8 * stake
        wanted = min(wanted, _MOST_WARM_UP, _LONGEST_WARM_UP / self.cost())
        return max(int(wanted), (100 if self.is_smooth else 300) * self.suggested_proposals())

    @property
    def _breadth(self) -> int:
        return len(self.basis) if self.is_pool else 2000

    def timed_cost(self) -> float:
        """Wall seconds for one proposal, on this machine and now."""
        ladder, work = self.ladder([1.0], [[*self.typical]]), self.workspace(0)
        count, started = max(int(0.02 / self.cost()), 100), time.perf_counter()
        self.sweep(ladder, work, count, self.first_proposals)
        return (time.perf_counter() - started) / count

    def cost(self) -> float:
        """Nominal seconds for one proposal. It reads no clock, so that a seed fixes the run."""
        blocks = len(self.problem.rows.block_class)
        each = len(self.problem.terms.alpha) + blocks * (0.1 + 0.85 * self.filled)
        return 1e-9 * (75 + each * (self.typical_length + 1))


def make_target(
    basis: Antecedents,
    bits: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    priors: Priors,
    capacity: int,
) -> Target:
    """Prepare the basis's rows `bits` (member, word), with class codes and weights."""
    whole, unit = whole_weights(weights)
    rows, fewest = arrange_rows(bits, labels, whole), 0
    if isinstance(basis, Conjunctions):
        fewest = min(int(FEWEST_ROWS / unit), whole.sum())
    totals = np.bincount(labels, whole, len(priors.alpha)).astype(np.int64)
    terms = make_terms(priors.alpha, totals, unit, int(fewest))
    problem = Problem(rows, terms, make_prior(basis, priors, capacity))
    pairs = first_pairs(basis, bits, labels, whole)
    return surveyed(Target(problem, basis, priors, capacity, pairs))


def first_pairs(
    basis: Antecedents, bits: np.ndarray, labels: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    if isinstance(basis, Conjunctions):
        return nearby_conditions(basis)
    return similar_pairs(bits, labels, whole)


def surveyed[T: Target](target: T) -> T:
    """With what a first short run shows of it."""
    earlier, typical, terms = _typical_state(target)
    target = target.sorted_by(typical, math.inf, in_place=True)
    problem, work = target.problem._replace(terms=terms), target.workspace(0)
    empty, full = (score(problem, work, rules)[0] for rules in (typical[:0], typical))
    tiles = score(problem, work, earlier)[1]
    return replace(
        target,
        problem=problem,
        typical=tuple(typical.tolist()),
        filled=tiles / (len(earlier) + 1) / problem.rows.matches.shape[1],
        gained=full - empty,
        unexplained=target.loss(full),
    )


def _typical_state(target: Target) -> tuple[np.ndarray, np.ndarray, Terms]:
    """Two plausible lists, and an alpha, from one short run. They size and speed the chains."""
    work, lists, terms = target.workspace(0), [np.empty(0, np.int64)], target.problem.terms
    for beta in (0.1, 0.3, 1.0) if target.is_pool else (0.1, 0.3, 1.0, 1.0):
        ladder, length = target.ladder([beta], lists[-1:], [terms]), len(lists[-1])
        count = (2400 + 240 * min(length, 40)) * (1 if target.is_pool else 5)
        affordable = _LONGEST_STAGE / replace(target, typical=(0,) * max(length, 40)).cost()
        target.sweep(ladder, work, min(count, max(affordable, 5000)), target.first_proposals)
        lists, terms = [*lists, ladder.list_at(0)], ladder.terms_at(0, terms)
    return lists[-2], lists[-1], terms
