"""The target of a list whose outcome belongs to one of the `families`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..data.grouped import gather, merge_rows, whole_weights
from ..data.responses import distinct_values
from ..families.family import Family, hyperprior_of, log_hyperprior
from ..families.poisson import Poisson
from ..families.survival import Survival
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import Conjunctions
from ..rules.prior import FEWEST_ROWS, Priors
from .kinds import Kind
from .lanes import LANES
from .moves.shared import SharedTerms
from .moves.tempering import Rules
from .prior import make_prior
from .problem import Problem, Workspace
from .sums import aligned_zeros, sum_rows
from .target import Target, first_pairs, surveyed


@dataclass(frozen=True, kw_only=True)
class FamilyTarget(Target):
    """Where a classifier has alpha, this has the parameters that the family's rules share."""

    family: Family
    values: np.ndarray  # (row, 2)
    weights: np.ndarray
    places: np.ndarray  # (row,): the merged row that holds it

    @property
    def n_rows(self) -> int:
        return len(self.problem.rows.statistics)

    def sorted_by(self, typical: Rules, proposals: float, *, in_place: bool = False) -> Self:
        """Sums take as long in any order."""
        return self

    def terms_at(self, alpha: np.ndarray) -> Any:
        terms = self.problem.terms
        rest = self.weights @ self.family.log_rest(alpha, *self.values.T)
        table = self.statistics(alpha) if len(terms.events) else terms.table
        return terms._replace(alpha=np.append(alpha, rest), table=table)

    def statistics(self, shared: np.ndarray) -> np.ndarray:
        """Of the merged rows."""
        table = aligned_zeros(self.n_rows)
        for which, values in enumerate([1, *self.family.statistics(shared, *self.values.T)]):
            table[:, which] = np.bincount(self.places, self.weights * values)
        return table

    def log_hyperprior(self, terms: Any) -> float:
        return log_hyperprior(terms.hyperprior, terms.alpha[:-1])

    def draw_theta(
        self, work: Workspace, terms: Any, length: int, slots: int, _: Any, rng: np.random.Generator
    ) -> np.ndarray:
        sums, cells = np.zeros((3, slots + 1)), work.cells.sums[0, :, :3]
        sums[:, :length], sums[:, -1] = cells[:length].T, cells[length]
        return self.family.draw(terms.alpha[:-1], sums, rng)

    def loss(self, log_posterior: float) -> float:
        """A density has no floor, so this is what noise costs a row: half a nat on average."""
        return float(self.weights.sum()) / 2

    def cost(self) -> float:
        return 1e-9 * (140 + 0.17 * self.n_rows + 16 * (self.typical_length + 1))


def make_family_target(
    family: Family,
    basis: Antecedents,
    bits: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    priors: Priors,
    capacity: int,
) -> FamilyTarget:
    """Prepare the basis's rows `bits` (member, word), with their values and weights."""
    codes = np.zeros(len(weights), np.int64)
    kept, places = merge_rows(bits, codes)
    rows = sum_rows(gather(bits, np.pad(kept, (0, -len(kept) % 64), constant_values=-1)), len(kept))
    pairs = first_pairs(basis, bits, codes, whole_weights(weights)[0])
    # Sums must not depend on the order of the rows, even in their last digits: ties would break.
    distinct, which = distinct_values(values)
    kinds, kind_of_row = np.unique(places * len(distinct) + which, return_inverse=True)
    places, which = np.divmod(kinds, len(distinct))
    values, weights = distinct[which], np.bincount(kind_of_row, weights)
    fewest = min(FEWEST_ROWS, weights.sum()) * isinstance(basis, Conjunctions)
    fixed = float(fewest), hyperprior_of(family), float(weights.sum())
    outcomes = _outcomes(family, values, weights, places)
    terms = SharedTerms(priors.alpha, aligned_zeros(0), Kind.of(family), *fixed, *outcomes)
    problem = Problem(rows, terms, make_prior(basis, priors, capacity))
    given: dict[str, Any] = {"family": family, "values": values, "weights": weights}
    target = FamilyTarget(problem, basis, priors, capacity, pairs, places=places, **given)
    rows.statistics[:] = target.statistics(priors.alpha)
    return surveyed(replace(target, problem=problem._replace(terms=target.terms_at(priors.alpha))))


def _outcomes(
    family: Family, values: np.ndarray, weights: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`SharedTerms.outcomes` and `SharedTerms.events`."""
    if isinstance(family, Survival):
        part, into = family.parts(family.at_risk(*values.T))
        by_time = np.array([part, into, weights, places]).take(np.argsort(part), axis=1)
        return by_time, np.bincount(part, weights * values[:, 1], len(family.knots) - 1)
    if isinstance(family, Poisson):
        distinct, which = distinct_values(values)
        outcomes = np.tile([[0.0], [1.0], [0.0]], -(-len(distinct) // LANES) * LANES)
        outcomes[:, : len(distinct)] = *distinct.T, np.bincount(which, weights)
        outcomes[2] *= family.power(outcomes[1])
        return outcomes, np.empty(0)
    return np.empty((0, 0)), np.empty(0)
