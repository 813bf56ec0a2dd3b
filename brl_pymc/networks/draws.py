"""Exact posterior draws of a network, in the form that ArviZ and PyMC read."""

from typing import Any

import numpy as np
import xarray as xr

from .names import safe_names
from .network import Network
from .uncertainty import draw_states, table_blocks

CHAINS = 4
MAX_VALUES = 200_000_000  # 1.6 GB


def network_draws(
    network: Network, draws: int, seed: int, rows: tuple[np.ndarray, np.ndarray] | None = None
) -> xr.DataTree:
    """So many independent draws of every table in each chain.

    Given `rows`, their states and class codes, the result also has the class of each as ``y`` in
    ``observed_data``, and given its inputs in ``posterior_predictive`` and ``log_likelihood``.
    """
    per_draw = sum(counts.size for counts in network.counts) + (2 * len(rows[1]) if rows else 0)
    if CHAINS * draws * per_draw > MAX_VALUES:
        raise ValueError(
            f"The draws would hold more than {MAX_VALUES:,} numbers; use fewer draws or rows."
        )
    blocks = list(table_blocks(network, CHAINS * draws, seed))
    posterior = {
        f"p_{name}": _by_chain([np.exp(logs) for logs in tables], dims)
        for name, dims, tables in zip(
            safe_names(network.names), table_dims(network), zip(*blocks, strict=True), strict=True
        )
    }
    coords = {"chain": np.arange(CHAINS), "draw": np.arange(draws)}
    groups = {"posterior": xr.Dataset(posterior, coords | state_coords(network))}
    if rows:
        states, codes = rows
        replicated, log_likelihood = _predict(network, blocks, states, codes, seed)
        coords["row"] = np.arange(len(codes))
        groups["observed_data"] = xr.Dataset({"y": ("row", codes)}, {"row": coords["row"]})
        groups["posterior_predictive"] = xr.Dataset({"y": _by_chain(replicated, ["row"])}, coords)
        groups["log_likelihood"] = xr.Dataset({"y": _by_chain(log_likelihood, ["row"])}, coords)
    return xr.DataTree.from_dict(groups)


def _predict(
    network: Network,
    blocks: list[list[np.ndarray]],
    states: np.ndarray,
    codes: np.ndarray,
    seed: int,
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    rng = np.random.default_rng([seed, 1])
    replicated, log_likelihood = [], []
    for tables in blocks:
        probabilities = network.inference(tables).probabilities(states)
        replicated.append(draw_states(probabilities, rng))
        of_truth = probabilities[:, np.arange(len(codes)), codes]
        log_likelihood.append(np.log(np.maximum(of_truth, np.finfo(float).tiny)))
    return replicated, log_likelihood


def _by_chain(blocks: list[np.ndarray], dims: list[str]) -> tuple[list[str], np.ndarray]:
    values = np.concatenate(blocks)
    return ["chain", "draw", *dims], values.reshape(CHAINS, -1, *values.shape[1:])


def table_dims(network: Network) -> list[list[str]]:
    """The names of each table's axes."""
    names = safe_names(network.names)
    families = ((*of_node, node) for node, of_node in enumerate(network.parents))
    return [[f"state_{names[member]}" for member in family] for family in families]


def state_coords(network: Network) -> dict[str, Any]:
    """The states along each named axis."""
    named = zip(safe_names(network.names), network.variables, strict=True)
    return {f"state_{name}": list(variable.states) for name, variable in named}
