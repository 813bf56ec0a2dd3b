"""Which antecedent a slot update tries next: a neighbour of the present one, or a useful one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..data.bitsets import count
from .blocks import ROWS, WORDS, both, load, weigh
from .compiled import entry

NEIGHBOURS = 16
SAMPLED_ROWS = 2 * ROWS
# The urn's shares: leaving the slot empty, and spread evenly so that nothing is out of reach.
_EMPTY_SHARE, _EVEN_SHARE = 0.15, 0.3


class Neighbours(NamedTuple):
    """A symmetric graph in compressed rows. The empty slot, numbered last, has no neighbours."""

    start: np.ndarray
    others: np.ndarray


class Urn(NamedTuple):
    """Antecedents and the empty slot, each repeated in proportion to its chance."""

    balls: np.ndarray
    log_count: np.ndarray  # (antecedent + 1,)


def find_neighbours(sample: np.ndarray) -> Neighbours:
    """Link each antecedent with those most like it on a sample (antecedent, word) of the rows."""
    pool = len(sample)
    each = max(min(NEIGHBOURS, pool - 1), 0)
    nearest = np.zeros((pool, each), np.int64)
    if each:
        no_shifts = np.zeros(WORDS, np.uint64)
        _find_nearest(sample, count(sample), no_shifts, nearest, np.full((pool, each), -1.0))
    links = (np.repeat(np.arange(pool), each), nearest.ravel())
    graph = sparse.csr_array((np.ones(nearest.size), links), shape=(pool + 1, pool + 1))
    graph = graph + graph.T
    return Neighbours(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))


@entry
def _find_nearest(
    sample: np.ndarray,
    sizes: np.ndarray,
    no_shifts: np.ndarray,
    nearest: np.ndarray,
    similarity: np.ndarray,
) -> None:
    """Keep in each row of `nearest` the antecedents of highest Jaccard index, the lowest last."""
    pool, each = nearest.shape
    blocks = SAMPLED_ROWS // ROWS
    for one in range(pool):
        for other in range(pool):
            shared = np.int64(0)
            for block in range(blocks):
                rows = both(
                    load(sample, one * blocks + block), load(sample, other * blocks + block)
                )
                shared += np.int64(weigh(rows, load(no_shifts, 0)))
            either = sizes[one] + sizes[other] - shared + 1
            if shared > similarity[one, each - 1] * either and other != one:
                rank = each - 1
                while rank and shared > similarity[one, rank - 1] * either:
                    similarity[one, rank] = similarity[one, rank - 1]
                    nearest[one, rank] = nearest[one, rank - 1]
                    rank -= 1
                similarity[one, rank], nearest[one, rank] = shared / either, other


def fill_urn(visits: np.ndarray) -> Urn:
    """Favour the antecedents that lists have held, by the square root of how often."""
    pool = len(visits)
    learned = np.sqrt(visits) if visits.any() else np.ones(pool)
    chances = _EVEN_SHARE / max(pool, 1) + (1 - _EVEN_SHARE) * learned / learned.sum()
    chances = np.append((1 - _EMPTY_SHARE) * chances, _EMPTY_SHARE)
    counts = np.ceil(chances * max(8 * pool, 4096)).astype(np.int64)
    return Urn(np.repeat(np.arange(pool + 1, dtype=np.int32), counts), np.log(counts))
