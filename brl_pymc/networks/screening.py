"""Which inputs of a wide table enter the search for a Markov blanket."""

from collections.abc import Collection

import numpy as np

from .counts import Sample
from .families import gains
from .plan import CLASS

MAX_SEARCH_INPUTS = 62  # with the class, a set of nodes fits the bits of one integer

_DIRECT_INPUTS = 48
_LEADERS = 8


def screen(sample: Sample, required: Collection[int]) -> list[int]:
    """The class, the required nodes, and the inputs most likely to be in the blanket."""
    inputs = range(1, len(sample.sizes))
    if len(inputs) <= MAX_SEARCH_INPUTS:
        return [CLASS, *inputs]
    if len({*required} - {CLASS}) > MAX_SEARCH_INPUTS:
        raise ValueError(f"At most {MAX_SEARCH_INPUTS} inputs can be forced.")
    direct = _ranked(np.array(gains(sample, CLASS, [], inputs)))
    # A child's other parent may be unrelated to the class until that child is given.
    jointly = [
        np.array(gains(sample, CLASS, [leader], inputs)) - gains(sample, CLASS, [], [leader])
        for leader in direct[:_LEADERS]
    ]
    candidates = [CLASS, *required, *direct[:_DIRECT_INPUTS], *_ranked(np.max(jointly, axis=0))]
    return sorted(list(dict.fromkeys(candidates))[: MAX_SEARCH_INPUTS + 1])


def _ranked(scores: np.ndarray) -> list[int]:
    return (np.argsort(-scores.round(6), kind="stable") + 1).tolist()
