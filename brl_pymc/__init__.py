"""Bayesian Rule Lists on PyMC, and three Bayesian-network classifiers."""

import lazy_loader

from ._home import spare_a_read_only_home

__version__ = "0.1.0"

# PyMC takes seconds to import, so each name in __init__.pyi loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

spare_a_read_only_home()
