"""The printed list: one short list, fitted to the posterior's predictions.

Only `search` and `scan` import Numba, which loading a model and predicting must not wait for.
"""

from .classes import fitted_list, length_curve
from .settings import check_length

__all__ = ["check_length", "fitted_list", "length_curve"]
