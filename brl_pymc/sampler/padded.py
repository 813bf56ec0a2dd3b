"""A list as a PyMC model holds it, (slot, place) padded with -1: its rows and its log prior.

NUTS asks for both at every leapfrog step, so they are compiled.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..data.compiled import entry
from .codes import NOTHING, SHIFTS
from .prior import ConjunctionPrior, log_prior


@entry
def first_slots(conditions: np.ndarray, bits: np.ndarray, out: np.ndarray) -> None:
    """Give each row of `out` the slot of its first rule, or else the number of slots."""
    for row in range(len(out)):
        out[row] = len(conditions)
    for word in range(bits.shape[1]):
        free = ~np.uint64(0)
        for slot in range(len(conditions)):
            if conditions[slot, 0] < 0:
                break
            taken = free
            for place in range(conditions.shape[1]):
                if 0 <= conditions[slot, place] < len(bits):
                    taken &= bits[conditions[slot, place], word]
            free ^= taken
            while taken:
                at = 64 * word + np.int64(trailing_zeros(taken))  # type: ignore[call-arg]
                if at < len(out):
                    out[at] = slot
                taken &= taken - np.uint64(1)


@entry
def log_padded_prior(
    prior: ConjunctionPrior, conditions: np.ndarray, rules: np.ndarray, drawn: np.ndarray
) -> tuple[float, int]:
    """The log prior and the length. What is no list has no probability.

    `rules` (slot,) and `drawn` (group + 1,) are working memory.
    """
    length = 0
    for slot in range(len(conditions)):
        rules[slot], last = NOTHING, -1
        for place in range(conditions.shape[1]):
            index = conditions[slot, place]
            if index == -1:
                last = len(prior.group)  # no condition may follow
            elif last < index < len(prior.group) - 1 and slot == length:
                rules[slot], last = rules[slot] + ((index + 1) << SHIFTS[place]), index
            else:
                return -np.inf, 0
        length += rules[slot] != NOTHING
    return log_prior(prior, rules, length, drawn), length
