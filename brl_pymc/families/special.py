"""Functions that families use on arrays, and that the sampler compiles in forms of its own."""

from typing import Any

import numpy as np
from scipy.special import gammaln

TINY = 1e-300  # a gamma draw of small shape can round to 0, which has no density


def log(x: Any) -> Any:
    return np.log(x)


def log_gamma(x: Any) -> Any:
    return gammaln(x)
