"""Proposals made from what a chain has met. Any proposals leave the moves exact."""

from typing import NamedTuple

import numpy as np

from ...data.grouped import scramble
from ...rules.antecedents import Antecedents
from ...rules.conjunctions import Conjunctions
from ..codes import NOTHING
from ..moves.proposals import Proposals, link, make_categorical
from ..problem import History
from .settings import TUNING

_KNOWN_RULES = 1 << 14
_STRIDES = (1, 2, 4, 8, 16, 32)


class Held(NamedTuple):
    """Rules, and how often each was held."""

    rules: np.ndarray = np.empty(0, np.int64)
    times: np.ndarray = np.empty(0)


def nearby_conditions(space: Conjunctions) -> np.ndarray:
    """Pairs of numbers on one column: opposites, and cuts at doubling distances."""
    groups = space.groups
    firsts = [np.flatnonzero(groups[:-step] == groups[step:]) + 1 for step in _STRIDES]
    return np.vstack(
        [first[:, None] + [0, step] for first, step in zip(firsts, _STRIDES, strict=True)]
    )


def noted(history: History) -> tuple[np.ndarray, Held]:
    """The pairs of members and the rules that a chain has noted."""
    pairs = history.pairs[history.pairs > 0].view(np.uint32).reshape(-1, 2)
    return pairs, Held(*history.rules[history.rules[:, 1] > 0].T)


def make_proposals(
    basis: Antecedents, visits: np.ndarray, pairs: np.ndarray, *held: Held
) -> Proposals:
    """Favour members (by number) and rules by the square root of how often lists have held them."""
    joins = isinstance(basis, Conjunctions)
    prior = _shares(
        np.exp(basis.log_weights) if isinstance(basis, Conjunctions) else np.ones(len(basis))
    )
    learned = _shares(np.sqrt(visits[1:])) if visits[1:].any() else prior
    chances = (1 - TUNING.nothing) * (TUNING.by_prior * prior + (1 - TUNING.by_prior) * learned)
    members = make_categorical(np.append(TUNING.nothing, chances), max(8 * len(basis), 4096))

    size = _KNOWN_RULES if joins else 1
    known, times = np.full(size + 1, NOTHING), np.zeros(size + 1)
    for rules, counts in held if joins else ():
        places = (scramble(rules.astype(np.uint64)) % size).astype(np.intp)
        for_order = np.argsort(counts)  # the last to be written keeps a place
        known[places[for_order]], times[places[for_order]] = (
            rules[for_order],
            _shares(counts)[for_order],
        )
    recall = TUNING.recall * times.any()
    weights = np.append(_shares(np.sqrt(times[:-1])), 2 * TUNING.nothing)
    kinds = np.cumsum([TUNING.neighbour, recall, TUNING.pair]).tolist()
    recalled = make_categorical(weights, 2 * size)
    return Proposals(members, link(pairs, len(basis)), known, recalled, tuple(kinds))


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
