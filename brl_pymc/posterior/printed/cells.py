"""What the posterior says of the groups of rows, or cells, that a list's rules decide."""

from typing import NamedTuple

import numpy as np

from ...data.bitsets import transpose
from ...data.grouped import merge_rows
from ...data.sampling import systematic_rows
from ...rules.capture import first_match
from ..predictions import Ensemble
from ..subsample import take_rows

MOST_ROWS_OF_RULE = 10_000  # that its figures are averaged over
_ROUNDING = 1e-9  # a draw that gives two cells one value supports no difference between them


class Rows(NamedTuple):
    """Labelled rows, as a list and the posterior see them."""

    bits: np.ndarray  # (rule of the list, word)
    members: np.ndarray  # (member of the ensemble, word)
    outcomes: np.ndarray
    weights: np.ndarray
    counts: np.ndarray | None = None  # the observed rows, where the weights are not those


class CellSummary(NamedTuple):
    """What the posterior says of the rows that each rule of a list decides."""

    positions: np.ndarray  # (row,): the rule that decides it
    weights: np.ndarray  # (rule + 1,)
    directions: list[int]  # (rule,), for `in_order`
    means: np.ndarray  # (rule + 1, figure): the posterior mean of theta over the rule's rows
    draws: np.ndarray  # (draw, rule + 1, figure): of that, for all such rows and not only these
    support: np.ndarray  # (rule,)


def cells_of(ensemble: Ensemble, rows: Rows, directions: list[int]) -> CellSummary:
    """The cells of a list, each of which must hold some of `rows`."""
    n_rules, n_rows = len(rows.bits), len(rows.weights)
    positions = first_match(rows.bits, range(n_rules), n_rows)
    later = rows.bits.copy()
    later[1:] &= np.bitwise_or.accumulate(rows.bits[:-1])
    later[:1] = 0
    routes = positions * (n_rules + 1) + first_match(later, range(n_rules), n_rows)
    flows = np.bincount(routes, rows.weights, (n_rules + 1) ** 2).reshape(n_rules + 1, -1)
    weights = flows.sum(axis=1)  # flows are from a row's first matching rule to its second
    shared = _shared_weights(ensemble, rows, positions, n_rules + 1)
    # Another sample would hold another mix of rows: the Bayesian bootstrap draws such mixes.
    mixed = np.random.default_rng(0).standard_gamma(shared.clip(0)) + 1e-12 * shared
    plain, draws = (
        (counts / counts.sum(axis=1, keepdims=True)).swapaxes(1, 2) @ ensemble.theta
        for counts in (shared, mixed)
    )
    contrasts = (draws - flows / weights[:, None] @ draws)[:, :-1]
    support = (_agreement(contrasts) > _ROUNDING).mean(axis=0)
    return CellSummary(positions, weights, directions, plain.mean(axis=0), draws, support)


def joint_support(cells: CellSummary) -> float:
    """The posterior probability that the cells, taken together, differ as the list says."""
    shares = cells.weights / cells.weights.sum()
    contrasts = cells.draws - (shares @ cells.draws)[:, None]
    return float((_agreement(contrasts) @ shares > _ROUNDING).mean())


def _agreement(contrasts: np.ndarray) -> np.ndarray:
    """How far each draw's contrasts (draw, cell, figure) go the way of their mean, in no unit."""
    mean = contrasts.mean(axis=0)
    size = (mean**2).sum(axis=1).max(initial=0)
    return (contrasts * mean).sum(axis=2) / max(size, 1e-300)


def patterns_of(bits: np.ndarray, sets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For some rows, which of `sets` they are in, as bits (row, word)."""
    return transpose(take_rows(bits, sets, rows))[: len(rows)]


def at_most(most: int, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A systematic sample if the rows are many, with the weight that each stands for."""
    if len(rows) <= most:
        return rows, weights
    kept, hits = np.unique(systematic_rows(weights, most), return_counts=True)
    return rows[kept], hits * weights.sum() / most


def _shared_weights(
    ensemble: Ensemble, rows: Rows, positions: np.ndarray, n_cells: int
) -> np.ndarray:
    """The weight that each cell shares with each rule of each draw, as (draw, slot + 1, cell)."""
    examples, of_row = merge_rows(rows.members, positions)
    totals, cells = np.bincount(of_row, rows.weights), positions[examples]
    parts = [
        at_most(MOST_ROWS_OF_RULE, examples[cells == cell], totals[cells == cell])
        for cell in range(n_cells)
    ]
    kept, weights = map(np.concatenate, zip(*parts, strict=True))
    patterns = patterns_of(rows.members, np.arange(len(rows.members)), kept)
    return ensemble.counts(patterns, positions[kept], n_cells, weights)
