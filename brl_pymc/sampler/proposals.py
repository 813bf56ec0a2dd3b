"""Which antecedent a slot update tries next: a rival of the present one, or a useful one."""

from typing import NamedTuple

import numpy as np

from .compiled import kernel
from .stream import below, scramble, uniform

# An antecedent with fewer rivals than this often proposes none, rather than the same ones again.
LEAST_DEGREE = 8
# The urn's shares: leaving the slot empty, and spread evenly so that nothing is out of reach.
_EMPTY_SHARE, _EVEN_SHARE = 0.15, 0.3


class Rivals(NamedTuple):
    """Antecedents that have been about as good as each other in one slot.

    It is a symmetric graph in compressed rows. The empty slot, numbered last, has no rivals.
    """

    start: np.ndarray
    others: np.ndarray
    log_degree: np.ndarray  # (antecedent + 1,): at least log(LEAST_DEGREE)
    chance: float  # of proposing a rival rather than a ball from the urn


class Urn(NamedTuple):
    """Antecedents and the empty slot, each repeated in proportion to its chance."""

    balls: np.ndarray
    log_count: np.ndarray  # (antecedent + 1,)


def no_sightings(pool: int) -> np.ndarray:
    """A hash table for pairs of rivals. A new pair may push out an old one."""
    return np.zeros(1 << min(16 * pool, 50_000).bit_length(), np.uint64)


@kernel
def note_rivals(sightings: np.ndarray, one: int, other: int) -> None:
    pair = np.uint64(max(one, other) << 32 | min(one, other))
    sightings[scramble(pair) & np.uint64(len(sightings) - 1)] = pair


def sighted_pairs(sightings: np.ndarray) -> np.ndarray:
    return sightings[sightings > 0].view(np.uint32).reshape(-1, 2)


def link_rivals(pairs: np.ndarray, pool: int, chance: float) -> Rivals:
    """From (pair, 2) pool indices. One that stands twice is proposed twice as often."""
    sources, others = np.concatenate([pairs, pairs[:, ::-1]]).astype(np.int64).T
    degree = np.bincount(sources, minlength=pool + 1)
    others = np.sort(sources << 32 | others).astype(np.int32)
    log_degree = np.log(np.maximum(degree, LEAST_DEGREE))
    return Rivals(np.append(0, np.cumsum(degree)), others, log_degree, chance)


def fill_urn(visits: np.ndarray) -> Urn:
    """Favour the antecedents that lists have held, by the square root of how often."""
    pool = len(visits)
    learned = np.sqrt(visits) if visits.any() else np.ones(pool)
    chances = _EVEN_SHARE / max(pool, 1) + (1 - _EVEN_SHARE) * learned / learned.sum()
    chances = np.append((1 - _EMPTY_SHARE) * chances, _EMPTY_SHARE)
    counts = np.ceil(chances * max(8 * pool, 4096)).astype(np.int64)
    return Urn(np.repeat(np.arange(pool + 1, dtype=np.int32), counts), np.log(counts))


@kernel
def propose(rivals: Rivals, urn: Urn, filler: int, stream: np.ndarray) -> tuple[int, float]:
    """Another filler, and log Q(back) - log Q(there). Each of the two kinds is reversible."""
    if uniform(stream) >= rivals.chance:
        candidate = urn.balls[below(len(urn.balls), stream)]
        return candidate, urn.log_count[filler] - urn.log_count[candidate]
    degree = rivals.start[filler + 1] - rivals.start[filler]
    index = below(max(degree, LEAST_DEGREE), stream)
    if index >= degree:
        return filler, 0.0
    candidate = rivals.others[rivals.start[filler] + index]
    return candidate, rivals.log_degree[filler] - rivals.log_degree[candidate]
