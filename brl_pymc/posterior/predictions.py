"""Predictions averaged over the posterior (the paper's BRL-post), and their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..data.bitsets import intersections, n_words, transpose, words_by_row
from ..data.grouped import lay_out, merge_rows, whole_weights
from ..data.weights import Weighting
from ..rules.antecedents import Antecedents
from ..rules.capture import first_positions
from ..rules.rule_list import INTERVAL
from .draws import Posterior, as_posterior

MOST_DRAWS = 1_000
_WORDS_AT_ONCE, _WORDS_COUNTED = 16, 128
_FIGURES_IN_BLOCK = 1 << 21
_FIGURES_IN_CACHE = 1 << 16


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Evenly spaced draws, cut down to the members of the basis that they use."""

    used: np.ndarray  # indices into the whole basis
    antecedents: Antecedents  # those members
    members: np.ndarray  # (rule, place): what each rule joins, as indices into `used`, or -1
    lists: np.ndarray  # (draw, slot): indices into `members`, padded with -1
    theta: np.ndarray  # (draw, slot + 1, class); the default rule follows the last rule at once
    draws: np.ndarray  # (draw,): which they are, counting through one chain after another
    weighting: Weighting | None = None

    @classmethod
    def of(cls, posterior: Posterior, also: Sequence[int] = (), most: int = MOST_DRAWS) -> Self:
        """The ensemble of a posterior; `also` are members to keep even if no draw has them."""
        n_chains, n_draws = posterior.lengths.shape
        total = n_chains * n_draws
        flat = np.linspace(0, total, min(total, most), endpoint=False).astype(np.intp)
        kept = np.divmod(flat, n_draws)
        lengths, theta = posterior.lengths[kept], posterior.theta[kept]
        theta[np.arange(len(flat)), lengths] = theta[:, -1]
        theta = np.ascontiguousarray(theta[:, : lengths.max() + 1])
        rules, lists = _renumbered(posterior.lists[kept][:, : lengths.max()])
        used, members = _renumbered(posterior.members[rules], also)
        return cls(
            used, posterior.basis.take(used), members, lists, theta, flat, posterior.weighting
        )

    def positions(self, bits: np.ndarray, n_rows: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For the rows `bits` (used, word), in blocks, the deciding rule's position (draw, row)."""
        for start in range(0, n_rows, 64 * _WORDS_AT_ONCE):
            stop = min(start + 64 * _WORDS_AT_ONCE, n_rows)
            misses = self._misses(bits[:, start // 64 : n_words(stop)])
            yield slice(start, stop), first_positions(misses.take(self.lists.T, 0), stop - start)

    def blocks(self, bits: np.ndarray, n_rows: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For the rows `bits` (used, word), in blocks, the probabilities (draw, row, class)."""
        step = max(_FIGURES_IN_BLOCK // self.theta[:, 0].size, 1)
        for rows, positions in self.positions(bits, n_rows):
            for start in range(0, positions.shape[1], step):
                drawn = _picked(self.theta, positions[:, start : start + step])
                yield slice(rows.start + start, rows.start + start + drawn.shape[1]), drawn

    def mean(self, patterns: np.ndarray, figures: np.ndarray) -> np.ndarray:
        """For rows from `distinct_rows`, their rules' mean `figures` (draw, rule, figure)."""
        sums = np.zeros((len(patterns), figures.shape[2]))
        for rows, positions in self.positions(transpose(patterns), len(patterns)):
            step = max(_FIGURES_IN_CACHE // sums[rows].size, 1)
            for start in range(0, len(figures), step):
                draws = slice(start, start + step)
                sums[rows] += _picked(figures[draws], positions[draws]).sum(axis=0)
        return sums / len(figures)

    def counts(
        self, patterns: np.ndarray, groups: np.ndarray, n_groups: int, weights: np.ndarray
    ) -> np.ndarray:
        """The weight of each group of these rows under each rule, as (draw, slot + 1, group)."""
        whole, unit = whole_weights(weights)
        rows = lay_out(np.arange(len(groups)), groups, whole)
        bits, everyone = words_by_row(patterns, rows.source).T, rows.everyone
        reaching = np.zeros((len(self.lists), self.lists.shape[1] + 2, n_groups))
        for start in range(0, len(everyone), _WORDS_COUNTED):
            words = slice(start, start + _WORDS_COUNTED)
            part = rows._replace(shifts=rows.shifts[words], groups=rows.groups[words])
            misses = self._misses(bits[:, words])
            left = np.tile(everyone[words], (len(self.lists), 1))
            reaching[:, 0] += part.weigh(left[:1], n_groups)
            for slot, rules in enumerate(self.lists.T, 1):
                left &= misses.take(rules, axis=0)
                reaching[:, slot] += part.weigh(left, n_groups)
        return -unit * np.diff(reaching, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior mean probabilities (row, class) for a table."""
        patterns, groups = distinct_rows(*self.antecedents.bits_and_length(X))
        return self.to_population(self.mean(patterns, self.theta))[groups]

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of the probabilities (row, class, 2) for a table."""
        patterns, groups = distinct_rows(*self.antecedents.bits_and_length(X))
        intervals = np.empty((len(patterns), self.theta.shape[2], 2))
        for rows, draws in self.blocks(transpose(patterns), len(patterns)):
            intervals[rows] = central_interval(self.to_population(draws))
        return intervals[groups]

    def to_population(self, figures: np.ndarray) -> np.ndarray:
        """Class probabilities (..., class) from `theta`, for the population's mix of classes."""
        return figures if self.weighting is None else self.weighting.to_population(figures)

    def _misses(self, bits: np.ndarray) -> np.ndarray:
        """The rows that each rule misses; the padding, -1, picks one that no row gets past."""
        matched = intersections(np.ascontiguousarray(bits), self.members)
        return np.vstack([~matched, np.zeros(bits.shape[1], np.uint64)])


def _renumbered(padded: np.ndarray, also: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
    """The numbers that occur, and the padded array as indices into them."""
    used = np.union1d(padded[padded >= 0], also).astype(np.intp)
    return used, np.where(padded >= 0, np.searchsorted(used, padded), -1)


def _picked(figures: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From `figures` (draw, rule, figure), those at `positions` (draw, row)."""
    n_draws, n_cells, width = figures.shape
    cells = positions + np.arange(0, n_draws * n_cells, n_cells)[:, None]
    return figures.reshape(-1, width).take(cells, axis=0)


def central_interval(draws: np.ndarray) -> np.ndarray:
    """The 95% interval of draws (draw, ...), as (..., 2)."""
    ordered = np.sort(np.moveaxis(draws, 0, -1), axis=-1)
    return ordered[..., np.round(np.multiply(INTERVAL, len(draws) - 1)).astype(np.intp)]


def distinct_rows(
    bits: np.ndarray, n_rows: int, sets: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that `sets` of `bits` do not tell apart, in an order of their own.

    Returns each group's pattern of matches as bits (group, word), and the group of each row.
    """
    examples, groups = merge_rows(bits if sets is None else bits[sets], np.zeros(n_rows))
    return transpose(bits, sets)[examples], groups


def check_average_allowed(source: Any) -> None:
    """Refuse to predict by the average for a model that promises to be monotone."""
    if getattr(source, "monotonic_cst", None) is not None:
        raise ValueError(
            "monotonic_cst binds the printed list, and the average over the posterior need "
            "not obey it; use predict_with='list', or fit without monotonic_cst."
        )


def _of_classes(source: Any) -> Ensemble:
    if (posterior := as_posterior(source)).family:
        raise ValueError(
            "This model has no classes. For its average over the posterior, set "
            "predict_with='posterior' and call predict or predict_interval."
        )
    return Ensemble.of(posterior)


def posterior_probabilities(source: Any, X: Any) -> np.ndarray:
    """Class probabilities averaged over the posterior, on up to 1,000 evenly spaced draws.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    X : DataFrame or array

    Returns
    -------
    ndarray of shape (rows, classes)
    """
    check_average_allowed(source)
    return _of_classes(source).predict_proba(X)


def posterior_intervals(source: Any, X: Any) -> np.ndarray:
    """The 95% intervals around `posterior_probabilities`, as (rows, classes, 2)."""
    check_average_allowed(source)
    return _of_classes(source).predict_interval(X)
