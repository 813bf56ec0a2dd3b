"""Drawing the rules' class probabilities, given a list."""

import numpy as np

# An exact 0 or 1 would have no finite Dirichlet density.
_SMALLEST, _LARGEST = np.finfo(np.float64).tiny, np.nextafter(1.0, 0.0)


def draw_theta(
    counts: np.ndarray,
    alpha: np.ndarray,
    unused_alpha: np.ndarray,
    slots: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """A Dirichlet row for each slot, and a last for the default rule, which is last in `counts`."""
    length = len(counts) - 1
    shape = np.empty((slots + 1, len(alpha)))
    shape[:length] = counts[:-1] + alpha
    shape[length:] = unused_alpha
    shape[-1] = counts[-1] + alpha
    if min(alpha.tolist()) >= 0.1:
        gammas = rng.standard_gamma(shape)
    else:
        # A whole row could underflow. Gamma(a) is Gamma(a + 1) * U ** (1 / a), which has a log.
        logs = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
        gammas = np.exp(logs - logs.max(axis=1, keepdims=True))
    gammas /= gammas.dot(np.ones(len(alpha)))[:, None]  # quicker than a sum over a short axis
    return np.minimum(np.maximum(gammas, _SMALLEST), _LARGEST)
