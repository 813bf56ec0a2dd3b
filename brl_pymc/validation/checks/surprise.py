"""How unusual the real outcomes are among outcomes drawn from the model.

Counts have the real outcomes first on their first axis, and the replicates after them. All get the
same treatment, so the real outcomes' rank is a p-value that allows for the whole search.
"""

import numpy as np
import pandas as pd

from ...rules.rule_list import INTERVAL


def standardise(excess: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Z-scores of counts. The added 1 keeps a stray row or two of a rare class from winning."""
    return excess / np.sqrt(variance + 1)


def z_scores(counts: np.ndarray) -> np.ndarray:
    """Each count against the mean and spread along the first axis."""
    excess = counts.astype(np.float32)
    excess -= excess.mean(axis=0)
    return standardise(excess, np.einsum("i...,i...->...", excess, excess) / len(counts))


def largest(z: np.ndarray) -> np.ndarray:
    """The most extreme z-score for each set of outcomes."""
    return np.abs(z).reshape(len(z), -1).max(axis=1, initial=0)


def p_values(real: np.ndarray, replicated: np.ndarray) -> np.ndarray:
    """How often the `replicated` scores reach the `real` ones, which broadcast against them."""
    return (1 + (replicated >= real).sum(axis=-1)) / (1 + replicated.shape[-1])


def rate_table(rates: np.ndarray, n_rows: np.ndarray) -> pd.DataFrame:
    """From rates (outcomes, group): the real ones, and the replicates' mean and 95% range."""
    lower, upper = np.quantile(rates[1:], INTERVAL, axis=0).reshape(2, -1)
    table = {"rows": n_rows, "observed": rates[0], "predicted": rates[1:].mean(axis=0)}
    return pd.DataFrame(table).assign(lower=lower, upper=upper)
