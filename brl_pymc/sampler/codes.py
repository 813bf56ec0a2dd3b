"""A rule as one integer, its code.

A rule joins up to four members of the basis, which are numbered from 1 here. Their numbers stand in
rising order in the code's fields, and 0 fills the rest. The code is that integer less 1: so a rule
of one member has its index in the basis as its code, and -1 is no rule.
"""

import numpy as np

from ..data.compiled import kernel
from ..rules.conjunctions import MOST_MEMBERS

NOTHING = -1
# The first field is wider, to hold the largest fixed pool.
SHIFTS, MASKS = (0, 18, 33, 48), (2**18 - 1, 2**15 - 1, 2**15 - 1, 2**15 - 1)


def encode(members: np.ndarray) -> np.ndarray:
    """The codes of rules (..., place), given as rising indices padded with -1."""
    return ((members.astype(np.int64) + 1) << SHIFTS[: members.shape[-1]]).sum(axis=-1) - 1


def list_codes(padded: np.ndarray) -> np.ndarray:
    """The codes in one list, given as (slot,) codes or (slot, place) indices."""
    codes = padded.astype(np.int64) if padded.ndim == 1 else encode(padded)
    return codes[codes >= 0]


def decode(codes: np.ndarray, places: int = MOST_MEMBERS) -> np.ndarray:
    """The inverse of `encode`."""
    return ((codes[..., None] + 1) >> SHIFTS[:places] & MASKS[:places]) - 1


@kernel
def member(rule: int, place: int) -> int:
    """The number in one field."""
    return (rule + 1) >> SHIFTS[place] & MASKS[place]


@kernel
def size_of(rule: int) -> int:
    return (
        (rule >= 0) + (rule >= 1 << SHIFTS[1]) + (rule >= 1 << SHIFTS[2]) + (rule >= 1 << SHIFTS[3])
    )


@kernel
def join(a: int, b: int, c: int, d: int) -> int:
    """The code of the rule with these numbers, in any order."""
    # Less 1 and unsigned, a 0 sorts last.
    w, x, y, z = np.uint32(a - 1), np.uint32(b - 1), np.uint32(c - 1), np.uint32(d - 1)
    w, x, y, z = min(w, x), max(w, x), min(y, z), max(y, z)
    w, y, x, z = min(w, y), max(w, y), min(x, z), max(x, z)
    x, y = min(x, y), max(x, y)
    a, b = np.int64(np.int32(w)).item() + 1, np.int64(np.int32(x)).item() + 1
    c, d = np.int64(np.int32(y)).item() + 1, np.int64(np.int32(z)).item() + 1
    return (a | b << SHIFTS[1] | c << SHIFTS[2] | d << SHIFTS[3]) - 1


@kernel
def with_member(rule: int, place: int, number: int) -> int:
    """The rule with another number, or 0, in one field."""
    changed = ((rule + 1) & ~(MASKS[place] << SHIFTS[place]) | number << SHIFTS[place]) - 1
    return join(member(changed, 0), member(changed, 1), member(changed, 2), member(changed, 3))
