"""Every conjunction of some conditions, which are far too many to list."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.conditions import Conjunction, OneOf, Range
from .antecedents import Antecedents

MOST_MEMBERS = 4
# Two conditions on one column may share a rule only if their senses add up to zero: the two ends
# of a range, or two sets of levels to leave out. Any other pair says no more than one condition.
ABOVE, BELOW, EXCLUDING, OTHER = 1, -1, 0, 2
ALONE = 3  # a whole antecedent of the user's, which is joined to nothing


class Conjunctions(Antecedents):
    """The conditions that the default model joins into antecedents; `mine_antecedents` makes it.

    As a pool it holds the user's own antecedents, and then each single condition.

    Attributes
    ----------
    groups : ndarray of int
        The number of each one's column. Each of the user's antecedents is a group of its own.
    log_weights : ndarray
        The log prior probability of each one within its group.
    n_own : int
        How many, at the start, are the user's antecedents.
    max_cardinality : int
        The most conditions in an antecedent.
    """

    groups: np.ndarray
    log_weights: np.ndarray
    n_own: int
    max_cardinality: int

    @classmethod
    def of(
        cls, pool: Antecedents, weights: ArrayLike, n_own: int, max_cardinality: int
    ) -> Conjunctions:
        """The conjunctions of a pool's members, whose prior `weights` need not add up to 1."""
        space = cls.__new__(cls)
        space._keep(pool.conditions, pool.members, pool.cardinalities)
        columns: dict[str, int] = {}
        singles = pool.conjunctions[n_own:]
        numbers = [columns.setdefault(each[0].column.name, len(columns)) for each in singles]
        space.groups = np.append(np.arange(n_own), n_own + np.array(numbers, np.int64))
        weights = np.asarray(weights, float)
        space.log_weights = np.log(weights / np.bincount(space.groups, weights)[space.groups])
        space.n_own, space.max_cardinality = n_own, max_cardinality
        return space

    def __repr__(self) -> str:
        return (
            f"<Conjunctions of up to {self.max_cardinality} of {len(self):,} conditions "
            f"on {len(self.columns):,} columns>"
        )

    @cached_property
    def senses(self) -> np.ndarray:
        """What each member may be joined to."""
        singles = self.conjunctions[self.n_own :]
        return np.array([*[ALONE] * self.n_own, *map(_sense, singles)], np.int64)

    def to_dict(self) -> dict[str, Any]:
        weights = np.exp(self.log_weights).tolist()
        joining = {"weights": weights, "n_own": self.n_own, "max_cardinality": self.max_cardinality}
        return super().to_dict() | {"joining": joining}


def basis_from_dict(plain: Mapping[str, Any]) -> Antecedents:
    """The inverse of `to_dict`, for a fixed pool or for `Conjunctions`."""
    pool = Antecedents.from_dict(plain)
    return Conjunctions.of(pool, **plain["joining"]) if "joining" in plain else pool


def most_members(basis: Antecedents) -> int:
    """How many members of a pool one rule may join."""
    return basis.max_cardinality if isinstance(basis, Conjunctions) else 1


def _sense(single: Conjunction) -> int:
    match single[0]:
        case Range(low=None):
            return BELOW
        case Range():
            return ABOVE
        case OneOf(negated=True):
            return EXCLUDING
    return OTHER
