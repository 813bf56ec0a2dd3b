"""The printed list: one short list, fitted to the posterior's predictions.

Only `search` and `scan` import Numba, which loading a model and predicting must not wait for.
"""

from .classes import fitted_list, length_curve

__all__ = ["fitted_list", "length_curve"]
