"""Random numbers for compiled code: the SplitMix64 generator, whose state is one word.

A NumPy generator would do, but handing one to a kernel runs Python code, which takes longer than
a small draw and cannot be interrupted safely.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from .compiled import kernel

_GOLDEN_GAP = np.uint64(0x9E3779B97F4A7C15)


def make_stream(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@register_jitable
def scramble(word: Any) -> Any:
    """Mix one word, or each of an array's, so that every bit depends on all of its bits."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def uniform(stream: np.ndarray) -> float:
    """Uniform on [0, 1)."""
    stream[0] += _GOLDEN_GAP
    return np.int64(scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel
def log_uniform(stream: np.ndarray) -> float:
    """A move is accepted if its log acceptance ratio exceeds this."""
    return math.log(1.0 - uniform(stream))


@kernel
def below(bound: int, stream: np.ndarray) -> int:
    """Uniform on 0, ..., bound - 1."""
    return int(uniform(stream) * bound)
