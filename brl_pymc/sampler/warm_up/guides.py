"""Proposals made from what a chain has met. Any proposals leave the moves exact."""

import numpy as np

from ...data.grouped import scramble
from ...rules.antecedents import Antecedents
from ...rules.conjunctions import Conjunctions
from ..codes import NOTHING
from ..moves.proposals import Proposals, link, make_categorical
from .settings import TUNING

_KNOWN_RULES = 1 << 14
_STRIDES = (1, 2, 4, 8, 16, 32)


def nearby_conditions(space: Conjunctions) -> np.ndarray:
    """Pairs of numbers on one column: opposites, and cuts at doubling distances."""
    groups = space.groups
    firsts = [np.flatnonzero(groups[:-step] == groups[step:]) + 1 for step in _STRIDES]
    return np.vstack(
        [first[:, None] + [0, step] for first, step in zip(firsts, _STRIDES, strict=True)]
    )


def make_proposals(basis: Antecedents, visits: np.ndarray, pairs: np.ndarray) -> Proposals:
    """Favour members, by number, by the square root of how often lists have held them."""
    prior = _shares(
        np.exp(basis.log_weights) if isinstance(basis, Conjunctions) else np.ones(len(basis))
    )
    learned = _shares(np.sqrt(visits[1:])) if visits[1:].any() else prior
    chances = (1 - TUNING.nothing) * (TUNING.by_prior * prior + (1 - TUNING.by_prior) * learned)
    members = make_categorical(np.append(TUNING.nothing, chances), max(8 * len(basis), 4096))
    neighbour = TUNING.neighbour if isinstance(basis, Conjunctions) else TUNING.pool_neighbour
    nothing = np.full(1, NOTHING), make_categorical(np.ones(1), 1)
    return Proposals(members, link(pairs, len(basis)), *nothing, neighbour, 0.0)


def with_recall(proposals: Proposals, rules: np.ndarray, shares: np.ndarray) -> Proposals:
    """Also propose these whole rules, by the square root of the share of lists that hold each."""
    known, weights = np.full(_KNOWN_RULES + 1, NOTHING), np.zeros(_KNOWN_RULES + 1)
    order = np.argsort(shares)  # the last to be written keeps a place
    places = (scramble(rules[order].astype(np.uint64)) % _KNOWN_RULES).astype(np.intp)
    known[places], weights[places] = rules[order], np.sqrt(shares[order])
    weights = np.append(_shares(weights[:-1]), 2 * TUNING.nothing)
    recalled = make_categorical(weights, 2 * _KNOWN_RULES)
    return proposals._replace(known=known, recalled=recalled, recall_chance=TUNING.recall)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
