"""Summing out where a rule stands, and drawing it again."""

import math

import numpy as np

from ...data.compiled import kernel
from ..stream import uniform

# A term this far below the largest does not change a floating-point sum.
_NEGLIGIBLE = -37.0


@kernel
def sum_positions(weights: np.ndarray, count: int) -> float:
    """The log of the sum of these log weights, which become running sums for `draw_position`."""
    largest, total = -np.inf, 0.0
    for position in range(count):
        largest = max(largest, weights[position])
    for position in range(count):
        if weights[position] - largest > _NEGLIGIBLE:
            total += math.exp(weights[position] - largest)
        weights[position] = total
    return largest + math.log(total)


@kernel
def draw_position(running: np.ndarray, count: int, stream: np.ndarray) -> int:
    point, chosen = uniform(stream) * running[count - 1], 0
    for position in range(count - 1):
        chosen += running[position] <= point
    return chosen
