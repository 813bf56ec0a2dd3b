"""Rows laid out by group, so that one pass over a set's bits counts its weight in every group."""

import numpy as np

from ..data.bitsets import pack, words_by_row


def weight_digits(weights: np.ndarray) -> list[np.ndarray]:
    """For 1, 2, 4, ..., whether it is a part of each row's weight."""
    whole = weights.astype(np.int64)
    if np.any(whole != weights):
        raise ValueError(
            "A rule list takes sample_weight as numbers of rows, so it must be whole numbers."
        )
    return [whole & (1 << digit) > 0 for digit in range(int(whole.max()).bit_length())]


class GroupedRows:
    """Sets of weighted rows, with the rows of each word all in one group and of one weight.

    A row stands once for each binary digit of its weight.

    Parameters
    ----------
    patterns : uint64 (row, word)
        The sets that each row is in; the `transpose` of their bits.
    groups : (row,)
    n_groups : int
    digits : list of booleans (row,)
        From `weight_digits`.

    Attributes
    ----------
    by_word : uint64 (word, set)
        Bits outside `everyone` mean nothing, and neither do sets past the last.
    everyone, groups, weights : (word,)
    totals : (group,)
    """

    def __init__(
        self, patterns: np.ndarray, groups: np.ndarray, n_groups: int, digits: list[np.ndarray]
    ) -> None:
        members = [np.flatnonzero(digit) for digit in digits]
        runs = np.concatenate([groups[rows] * len(digits) + d for d, rows in enumerate(members)])
        sizes = np.bincount(runs, minlength=n_groups * len(digits))
        lengths = -(-sizes // 64)
        starts, run_of_word = lengths.cumsum() - lengths, np.arange(len(sizes)).repeat(lengths)
        to_come = (64 * starts + sizes)[run_of_word] - 64 * np.arange(len(run_of_word))
        filled = np.arange(64, dtype=np.int8) < np.minimum(to_come, 64).astype(np.int8)[:, None]
        sources = np.zeros(filled.shape, np.intp)
        order = np.argsort(runs.astype(np.min_scalar_type(len(sizes))), kind="stable")
        sources[filled] = np.concatenate(members)[order]
        self.by_word = words_by_row(patterns, sources.ravel())
        self.everyone = pack(filled.ravel())
        self.groups, digit = np.divmod(run_of_word, len(digits))
        self.weights = 1 << digit
        self.totals = sizes.reshape(n_groups, -1) @ (1 << np.arange(len(digits)))
        self._run_starts = starts[lengths > 0]

    def joined(self, members: np.ndarray) -> np.ndarray:
        """The rows that are in all the sets of a line of `members`, as bits (line, word)."""
        return np.bitwise_and.reduce(self.by_word.T[members.T], axis=0) & self.everyone

    def count(self, bits: np.ndarray) -> np.ndarray:
        """The weight of each group in some sets (set, word) within `everyone`, as (set, group)."""
        starts = self._run_starts
        by_run = np.add.reduceat(np.bitwise_count(bits), starts, axis=1, dtype=np.uint32)
        groups, firsts = np.unique(self.groups[starts], return_index=True)
        counts = np.zeros((len(bits), len(self.totals)), np.int64)
        counts[:, groups] = np.add.reduceat(by_run * self.weights[starts], firsts, axis=1)
        return counts
