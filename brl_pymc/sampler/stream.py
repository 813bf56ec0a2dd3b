"""Random numbers for compiled code: the SplitMix64 generator, whose state is one word.

A NumPy generator would do, but handing one to a kernel runs Python code, which takes longer than
a small draw and cannot be interrupted safely.
"""

import math

import numpy as np
from numba.extending import register_jitable

from ..data.compiled import kernel
from ..data.grouped import scramble

_GOLDEN_GAP = np.uint64(0x9E3779B97F4A7C15)
register_jitable(scramble)


def make_stream(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=1, dtype=np.uint64)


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
def symmetric(stream: np.ndarray) -> float:
    """Triangular on (-1, 1): the step of a random walk."""
    return uniform(stream) - uniform(stream)


@kernel
def below(bound: int, stream: np.ndarray) -> int:
    """Uniform on 0, ..., bound - 1."""
    return int(uniform(stream) * bound)
