"""A posterior with two modes that no single change connects, small enough to enumerate."""

import numpy as np

from brl_pymc.rules.prior import Priors
from tests.enumeration import Small


def two_modes(twins=1, spoilt=0, longest=2):
    """Antecedents 0 and 1 halve the rows of class 1. So does any of the next `twins` with any of
    the last `twins`, except that those of the second kind also match `spoilt` rows of class 0.
    """
    ones, left, upper = np.random.default_rng(0).random((3, 2000)) < 0.5
    wrong = np.isin(np.arange(len(ones)), np.flatnonzero(~ones)[:spoilt])
    second = [ones & upper] * twins + [ones & ~upper | wrong] * twins
    matches = np.array([ones & left, ones & ~left, *second]).T
    priors = Priors(1e-7, 1.0, np.ones(2))  # so that no list holds a spare rule
    return Small(matches, ones.astype(int), [1] * matches.shape[1], priors, longest)
