"""The PyMC model, its step method, and running it until it converges."""

import warnings

# A slot that no list reaches is constant, so its R-hat is 0/0. pm.sample and az.summary both
# compute it and warn of the division; the NaN that they get is left as it is.
warnings.filterwarnings(
    "ignore", "invalid value encountered in scalar divide", RuntimeWarning, r"arviz_stats\.base\."
)
