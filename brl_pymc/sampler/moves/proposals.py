"""Which rule a slot update tries next. Each kind of proposal is reversible by itself.

- Edit. A rule of k members has n(k) = min(k + 1, most members) places, counting one empty place.
  One is picked, and gets a member or nothing, drawn with chances q.
  Q(back) / Q(there) = n(k) q(old) / (n(k') q(new)).
- Neighbour. A member is replaced by one of its neighbours in a symmetric graph.
  Q(back) / Q(there) = degree(old) / degree(new).
- Recall. A whole rule that some chain has held, or nothing, is drawn with chances r, whatever the
  present rule. Q(back) / Q(there) = r(old) / r(new), which is 0 if the old one is not among them.
"""

from typing import NamedTuple

import numpy as np

from ...data.compiled import kernel
from ...data.grouped import scramble
from ..codes import NOTHING, member, size_of, with_member
from ..stream import below, uniform

# A member with fewer neighbours than this often proposes none, rather than the same ones again.
LEAST_DEGREE = 8
_LOG_PLACES = np.log([1.0, 1.0, 2.0, 3.0, 4.0])


class Categorical(NamedTuple):
    """A distribution over 0, 1, ..., as a table that repeats each in proportion to its chance."""

    table: np.ndarray
    log_chance: np.ndarray


class Neighbours(NamedTuple):
    """A symmetric graph on the members, in compressed rows. Number 0 has no neighbours."""

    start: np.ndarray
    others: np.ndarray
    log_degree: np.ndarray  # (member + 1,): at least log(LEAST_DEGREE)


class Proposals(NamedTuple):
    members: Categorical  # by number; 0 is nothing
    neighbours: Neighbours
    known: np.ndarray  # a hash table of rules, with NOTHING in its last place
    recalled: Categorical  # of those places
    neighbour_chance: float
    recall_chance: float


def make_categorical(weights: np.ndarray, size: int) -> Categorical:
    """With a table of about this size. A weight above 0 is never rounded to 0."""
    counts = np.ceil(weights * (size / weights.sum())).astype(np.int64)
    log_chance = np.log(counts / counts.sum(), np.full(len(counts), -np.inf), where=counts > 0)
    return Categorical(np.repeat(np.arange(len(counts), dtype=np.int32), counts), log_chance)


def link(pairs: np.ndarray, n_members: int) -> Neighbours:
    """From (pair, 2) numbers. One that stands twice is proposed twice as often."""
    sources, others = np.concatenate([pairs, pairs[:, ::-1]]).astype(np.int64).T
    degree = np.bincount(sources, minlength=n_members + 1)
    others = np.sort(sources << 32 | others).astype(np.int32)
    log_degree = np.log(np.maximum(degree, LEAST_DEGREE))
    return Neighbours(np.append(0, np.cumsum(degree)), others, log_degree)


@kernel
def propose(
    proposals: Proposals, places: int, rule: int, stream: np.ndarray
) -> tuple[int, float, int, int]:
    """Another rule, log Q(back) - log Q(there), and the old and new member, or zeros."""
    kind, size, members = uniform(stream), size_of(rule), proposals.members
    if kind < proposals.neighbour_chance:
        place, graph = below(size, stream) if places > 1 else 0, proposals.neighbours
        old = member(rule, place)
        degree = graph.start[old + 1] - graph.start[old]
        index = below(max(degree, LEAST_DEGREE), stream)
        if index >= degree:
            return rule, 0.0, 0, 0
        new = graph.others[graph.start[old] + index]
        changed = with_member(rule, place, new) if places > 1 else new - 1
        return changed, graph.log_degree[old] - graph.log_degree[new], old, new
    if places > 1 and kind > 1 - proposals.recall_chance:
        known, log_chance = proposals.known, proposals.recalled.log_chance
        old = len(known) - 1 if rule == NOTHING else _hash(rule, len(known) - 1)
        if known[old] != rule:
            return rule, 0.0, 0, 0
        new = _draw(proposals.recalled, stream)
        return known[new], log_chance[old] - log_chance[new], 0, 0
    place = below(min(size + 1, places), stream) if places > 1 else 0
    old, new = member(rule, place), _draw(members, stream)
    changed = with_member(rule, place, new) if places > 1 else new - 1
    log_ratio = members.log_chance[old] - members.log_chance[new]
    log_ratio += _LOG_PLACES[min(size + 1, places)] - _LOG_PLACES[min(size_of(changed) + 1, places)]
    return changed, log_ratio, old, new


@kernel
def _draw(chances: Categorical, stream: np.ndarray) -> int:
    return np.int64(chances.table[below(len(chances.table), stream)]).item()


@kernel
def _hash(key: int, size: int) -> int:
    return np.int64(scramble(np.uint64(key)) & np.uint64(size - 1)).item()


@kernel
def note_pair(pairs: np.ndarray, one: int, other: int) -> None:
    """Enter it in a hash table, where it may push out an old one."""
    pair = max(one, other) << 32 | min(one, other)
    pairs[_hash(pair, len(pairs))] = pair


def noted_pairs(pairs: np.ndarray) -> np.ndarray:
    """What `note_pair` has entered, as (pair, 2)."""
    return pairs[pairs > 0].view(np.uint32).reshape(-1, 2)
