"""Learning the rewrite move's phrasebook in warm-up, by comparing lists that the chain has met."""

import numpy as np

from .compiled import entry, kernel
from .problem import Problem, Workspace, log_posterior
from .rewrite import LONGEST, splice
from .stream import below, uniform

# A pair is kept if the exchange costs fewer nats than this in the list where it was tried.
TOLERANCE = 7.0
# Rules that are in only one of the two runs. With fewer, a slot update does the same job.
LEAST_DIFFERENT = 3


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
    """Try a run of one list's rules in another list, and keep the pair if little changes."""
    found, stream = 0, work.stream
    for _ in range(trials):
        one, two = below(len(archive), stream), below(len(archive), stream)
        host, donor = archive[one], archive[two]
        start, size, donor_start, new_size = _choose_runs(
            host, lengths[one], donor, lengths[two], stream
        )
        if not size:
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
def _choose_runs(
    host: np.ndarray, length: int, donor: np.ndarray, donor_length: int, stream: np.ndarray
) -> tuple[int, int, int, int]:
    """The start and size of a run in each list, cut at shared rules; zeros if there is none."""
    start = below(length, stream)
    stop = min(start + 1 + below(LONGEST, stream), length)
    # The padding after the last rule is shared too, so tails are found like any other run.
    end = _position(donor, host[stop])
    begin = _position(donor, host[start - 1]) + 1 if start else 0
    if uniform(stream) < 0.5:  # cut at one shared rule only
        size = 1 + below(LONGEST, stream)
        begin, end = (end - size, end) if uniform(stream) < 0.5 else (begin, begin + size)
    if begin < 0 or end > donor_length or stop == start:
        return 0, 0, 0, 0
    while start + 1 < stop and begin + 1 < end and host[start] == donor[begin]:
        start, begin = start + 1, begin + 1
    while start + 1 < stop and begin + 1 < end and host[stop - 1] == donor[end - 1]:
        stop, end = stop - 1, end - 1
    different = stop - start + end - begin
    for position in range(start, stop):
        different -= 2 * (begin <= _position(donor, host[position]) < end)
    if different < LEAST_DIFFERENT or not 1 <= end - begin <= LONGEST:
        return 0, 0, 0, 0
    return start, stop - start, begin, end - begin


@kernel
def _position(rules: np.ndarray, antecedent: int) -> int:
    """Where the antecedent stands, or far beyond the end."""
    for position in range(len(rules)):
        if rules[position] == antecedent:
            return position
    return 2 * len(rules) + 2 * LONGEST
