"""The prior over lists of any conjunctions, plainly: its density and its random draws.

A rule's conditions are drawn one by one: a column from a Polya urn, and then one of the column's
conditions by its weight. The whole is conditioned on the list making sense: no rule holds two
conditions of which one would do, and each rule, the default too, decides `FEWEST_ROWS`.
"""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..data.bitsets import intersections, unpack
from .capture import first_match
from .conjunctions import ALONE
from .prior import COLUMN_CONCENTRATION, FEWEST_ROWS, log_cardinalities

_MOST_TRIES = 20_000


def log_conditions(
    padded: np.ndarray,
    groups: np.ndarray,
    log_weights: np.ndarray,
    senses: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray,
) -> float:
    """The log density of a list (slot, place) given its rules' sizes, less a constant."""
    rules = [[int(m) for m in line if m != -1] for line in padded if (line != -1).any()]
    tidy = np.full(padded.shape, -1)
    for line, rule in zip(tidy, rules, strict=False):
        line[: len(rule)] = np.clip(sorted(rule), 0, len(groups) - 1)
    if (tidy != padded).any() or not all(_is_joinable(rule, groups, senses) for rule in rules):
        return -np.inf
    cells = first_match(intersections(bits, tidy[: len(rules)]), range(len(rules)), len(weights))
    if np.bincount(cells, weights, len(rules) + 1).min() < min(FEWEST_ROWS, weights.sum()):
        return -np.inf
    drawn, share = padded[padded >= 0], COLUMN_CONCENTRATION / (groups.max() + 1)
    urn = (gammaln(np.bincount(groups[drawn]) + share) - gammaln(share)).sum()
    urn -= gammaln(len(drawn) + COLUMN_CONCENTRATION) - gammaln(COLUMN_CONCENTRATION)
    return float(urn + log_weights[drawn].sum() + sum(gammaln(len(rule) + 1) for rule in rules))


def draw_list(
    rng: np.random.Generator,
    places: int,
    length_rate: Any,
    cardinality_rate: Any,
    geometric: Any,
    groups: np.ndarray,
    log_weights: np.ndarray,
    senses: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray,
    longest: float = np.inf,
) -> np.ndarray:
    """A list (rule, place), by rejection."""
    by_size = np.exp(log_cardinalities(np.arange(1, places + 1), cardinality_rate)).cumsum()
    running, fewest = np.exp(log_weights).cumsum(), min(FEWEST_ROWS, weights.sum())
    for _ in range(_MOST_TRIES):
        length = rng.poisson(rng.exponential(length_rate) if geometric else length_rate)
        if length > longest:
            continue
        rules, free = np.full((length, places), -1), np.ones(len(weights), bool)
        columns: list[int] = []
        for line in rules:
            size = np.searchsorted(by_size[:-1], rng.random()) + 1
            for _ in range(size):
                ball = int(rng.random() * (len(columns) + COLUMN_CONCENTRATION))
                columns.append(
                    columns[ball] if ball < len(columns) else rng.integers(groups[-1] + 1)
                )
            # Each group's weights add up to 1, and the groups stand in order.
            line[:size] = np.sort(np.searchsorted(running[:-1], columns[-size:] + rng.random(size)))
            taken = free & unpack(np.bitwise_and.reduce(bits[line[:size]]), len(weights))
            free ^= taken
            enough = min(weights @ taken, weights @ free) >= fewest
            if not (enough and _is_joinable(line[:size].tolist(), groups, senses)):
                break
        else:
            return rules
    raise ValueError(
        f"Hardly any list of about {float(length_rate):g} rules drawn at random gives each rule "
        f"{FEWEST_ROWS:g} rows, so the prior cannot be simulated; lower expected_length."
    )


def _is_joinable(rule: list[int], groups: np.ndarray, senses: np.ndarray) -> bool:
    return not any(
        a == b or senses[a] == ALONE or (groups[a] == groups[b] and senses[a] + senses[b] != 0)
        for a, b in combinations(rule, 2)
    )
