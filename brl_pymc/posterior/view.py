"""The draws as ArviZ should see them: only quantities that mean something as numbers."""

from typing import Any

import numpy as np
import xarray as xr

from ..data.parameters import check_whole
from .draws import PRIOR_PARAMETERS, Posterior
from .inclusion import visits
from .variable import any_posterior

_SHARED_GROUPS = ("observed_data", "log_likelihood", "posterior_predictive")
_RAREST = 0.01


def arviz_view(source: Any, n_rules: int = 10) -> xr.DataTree:
    """The draws without pool indices and unused rows of ``theta``, for any ArviZ function.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    n_rules : int
        How many of the most probable antecedents get an indicator.

    Returns
    -------
    xarray.DataTree
        Its posterior has ``log_posterior``, ``length``, ``mean_cardinality``, ``included`` (0 or 1
        for each antecedent, by name) and any variables of your own. What all but never changes has
        no R-hat worth reading, so it is left out, and named in ``attrs["constant"]``.
    """
    posterior = any_posterior(source)
    check_whole("n_rules", n_rules, 0)
    traces = {
        "log_posterior": posterior.log_posterior,
        "length": posterior.lengths,
        "mean_cardinality": mean_cardinalities(posterior),
    }
    constant = [name for name, trace in traces.items() if np.ptp(trace.round(9)) == 0]
    view = {name: (("chain", "draw"), traces[name]) for name in traces if name not in constant}

    shares, names = visits(posterior) / posterior.lengths.size, posterior.antecedents.names
    constant += [names[index] for index in np.flatnonzero(shares > 1 - _RAREST)]
    uncertain = np.flatnonzero((shares >= _RAREST) & (shares <= 1 - _RAREST))
    chosen = uncertain[np.argsort(-shares[uncertain], kind="stable")[:n_rules]]
    dataset = xr.Dataset(view).merge(_own_variables(posterior))
    if len(chosen):
        included = np.stack([(posterior.lists == each).any(axis=-1) for each in chosen], axis=-1)
        dataset["included"] = ("chain", "draw", "antecedent"), included.astype(np.int64)
        dataset = dataset.assign_coords(antecedent=[names[index] for index in chosen])
    groups = {
        name: posterior.idata[name].to_dataset()
        for name in _SHARED_GROUPS
        if name in posterior.idata.children
    }
    tree = xr.DataTree.from_dict({"posterior": dataset, **groups})
    tree.attrs["constant"] = constant
    return tree


def _own_variables(posterior: Posterior) -> xr.Dataset:
    """The user's variables, less the model's copies of them under the prior parameters' names."""
    draws = posterior.idata["posterior"].to_dataset().drop_dims(["slot", "rule"])
    draws = draws.drop_vars("length")
    own = [draws[name] for name in draws if name not in PRIOR_PARAMETERS]
    copies = [
        name for name in PRIOR_PARAMETERS if name in draws and any(map(draws[name].equals, own))
    ]
    return draws.drop_vars(copies)


def mean_cardinalities(posterior: Posterior) -> np.ndarray:
    """The conditions for each rule in every draw (chain, draw); 0 for an empty list."""
    sizes = np.append(posterior.antecedents.cardinalities, 0)
    return sizes[posterior.lists].sum(axis=-1) / np.maximum(posterior.lengths, 1)
