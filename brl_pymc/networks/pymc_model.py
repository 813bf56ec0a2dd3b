"""A fitted network as a PyMC model."""

import numpy as np
import pymc as pm

from .draws import state_coords, table_dims
from .names import safe_names
from .network import PRIOR_ROWS, Network


def network_model(network: Network) -> pm.Model:
    """Dirichlet tables ``p_<node>`` and their observed multinomial ``counts_<node>``."""
    if network.class_factors or any((counts % 1).any() for counts in network.counts):
        raise ValueError(
            "A PyMC model needs whole counts, but the fit had fractional weights, weights by "
            "class, groups or a stated prevalence; use sample_posterior."
        )
    with pm.Model(coords=state_coords(network)) as model:
        for name, dims, counts in zip(
            safe_names(network.names), table_dims(network), network.counts, strict=True
        ):
            prior = np.full(counts.shape, PRIOR_ROWS / counts.size)
            table = pm.Dirichlet(f"p_{name}", prior, dims=dims)
            observed = counts.astype(np.int64)
            pm.Multinomial(f"counts_{name}", observed.sum(-1), table, observed=observed, dims=dims)
    return model
