"""Learning the rewrite move's phrasebook in warm-up, by comparing lists that the chain has met."""

import numpy as np

from .compiled import entry, kernel
from .problem import Problem, Workspace, log_posterior
from .rewrite import LONGEST, splice
from .stream import below, uniform

# A pair is kept if the exchange costs fewer nats than this in the list where it was tried.
TOLERANCE = 7.0
NEW_RULES = 3


def find_pairs(
    problem: Problem, work: Workspace, lists: list[np.ndarray], trials: int, most: int
) -> np.ndarray:
    """Up to `most` pairs of interchangeable phrases, as (pair, 2, LONGEST) padded with -1."""
    lengths = np.array([len(rules) for rules in lists])
    archive = np.full((len(lists), lengths.max() + 1), -1, np.int64)
    archive[np.arange(archive.shape[1]) < lengths[:, None]] = np.concatenate(lists)
    pairs = np.full((most, 2, LONGEST), -1, np.int64)
    return pairs[: _try_exchanges(problem, work, archive, lengths, trials, pairs)]


@entry
def _try_exchanges(
    problem: Problem,
    work: Workspace,
    archive: np.ndarray,
    lengths: np.ndarray,
    trials: int,
    pairs: np.ndarray,
) -> int:
    """Cut two lists at a rule that they share, or at their ends, and try one's run in the other."""
    found, stream = 0, work.stream
    for _ in range(trials):
        one, two = below(len(archive), stream), below(len(archive), stream)
        host, donor = archive[one], archive[two]
        start = below(lengths[one], stream)
        stop = min(start + 1 + below(LONGEST, stream), lengths[one])
        # The padding after the last rule is shared too, so tails are found like any other run.
        donor_stop = _position(donor, host[stop])
        donor_start = _position(donor, host[start - 1]) + 1 if start else 0
        if uniform(stream) < 0.5:
            size = 1 + below(LONGEST, stream)
            if uniform(stream) < 0.5:
                donor_start = donor_stop - size
            else:
                donor_stop = donor_start + size
        if donor_start < 0 or donor_stop > lengths[two]:
            continue
        while (
            start + 1 < stop and donor_start + 1 < donor_stop and host[start] == donor[donor_start]
        ):
            start, donor_start = start + 1, donor_start + 1
        while (
            start + 1 < stop
            and donor_start + 1 < donor_stop
            and host[stop - 1] == donor[donor_stop - 1]
        ):
            stop, donor_stop = stop - 1, donor_stop - 1
        size, new_size = stop - start, donor_stop - donor_start
        if size < 1 or not 1 <= new_size <= LONGEST:
            continue
        shared = 0
        for position in range(start, stop):
            shared += donor_start <= _position(donor, host[position]) < donor_stop
        if size + new_size - 2 * shared < NEW_RULES:
            continue
        length = splice(work, host, lengths[one], start, size, donor[donor_start:], new_size)
        if length < 0:
            continue
        change = log_posterior(problem, work, work.trial, length)
        change -= log_posterior(problem, work, host, lengths[one])
        if abs(change) > TOLERANCE:
            continue
        for offset in range(size):
            pairs[found, 0, offset] = host[start + offset]
        for offset in range(new_size):
            pairs[found, 1, offset] = donor[donor_start + offset]
        found += 1
        if found == len(pairs):
            break
    return found


@kernel
def _position(rules: np.ndarray, antecedent: int) -> int:
    """Where the antecedent stands, or far beyond the end."""
    for position in range(len(rules)):
        if rules[position] == antecedent:
            return position
    return 2 * len(rules) + 2 * LONGEST
