"""Lists whose rules have normal values, where each row's log likelihood is a parabola.

A row of value u adds b u - w u ** 2 / 2. With a standard normal value summed out, a cell whose
rows' w and b add up to W and B has the log evidence (B ** 2 / (1 + W) - log(1 + W)) / 2.
"""

from typing import Any, NamedTuple

import numpy as np

from ..data.compiled import entry
from ..families.special import log
from .likelihood import log_likelihood
from .moves.proposals import Proposals
from .moves.slot import update_slot
from .moves.tempering import note_visits
from .prior import log_prior
from .problem import Problem, Workspace
from .sums import log_evidence, prepare


class Parabola(NamedTuple):
    """As much of a family as scoring lists needs. A row's statistics are 1, w and b."""

    precision: float = 1.0  # of a value's prior


class ParabolaTerms(NamedTuple):
    fewest: float
    family: Parabola = Parabola()
    alpha: np.ndarray = np.zeros(1)  # nothing is shared
    table: np.ndarray = np.zeros((0, 4))


@prepare.register(Parabola)
def _prepare(family: Parabola, shared: np.ndarray) -> tuple[float]:
    return (family.precision,)


@log_evidence.register(Parabola)
def _log_evidence(family: Parabola, prior: Any, weight: Any, first: Any, second: Any) -> Any:
    return 0.5 * (second * second / (prior[0] + first) - log(prior[0] + first))


@entry
def update_list(
    problem: Problem,
    proposals: Proposals,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    updates: int,
    beta: float,
    bonus: float,
    visits: np.ndarray,
) -> tuple[int, float]:
    """Make so many slot updates, which together are reversible, as each is.

    Returns the list's length and log prior, and leaves its cells in the workspace.
    """
    for _ in range(updates):
        length = update_slot(problem, proposals, work, rules, length, beta, bonus)[0]
        note_visits(problem, visits, rules, length)
    log_likelihood(problem.rows, problem.terms, work.cells, rules, length)
    return length, log_prior(problem.prior, rules, length, work.drawn[0])
