"""How much each input matters: in general, and in one prediction."""

from graphlib import TopologicalSorter
from itertools import permutations
from math import factorial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from .network import Network
from .uncertainty import draw_states

_SIMULATED_STATES = 100_000
_HELD_STATES = 2**25
_LOOK_UPS = 200 * 201  # inputs hidden in turn, times nodes
_EXACT_ORDERS = 720
_SAMPLED_STEPS = 6_000  # pairs of orders times inputs

_importances: WeakKeyDictionary[Network, pd.DataFrame] = WeakKeyDictionary()


def importance(network: Network) -> pd.DataFrame:
    """The information, in bits, that each input has about the class; most important first.

    ``alone`` is the mutual information under the network. ``given_others`` is what remains of it
    when all other inputs are known, from simulated rows. ``importance`` is their mean, as a share.
    Beyond 200 inputs, ``given_others`` is found only for the strongest, and counts as 0 elsewhere.
    """
    if network not in _importances:
        _importances[network] = _importance(network)
    return _importances[network].copy()


def _importance(network: Network) -> pd.DataFrame:
    n_nodes = len(network.variables)
    rows = simulate(network, max(500, _SIMULATED_STATES // n_nodes), np.random.default_rng(0))
    informed = network.predict(rows)
    bits = np.full((n_nodes - 1, 2), np.nan)
    bits[:, 0] = _information_alone(network, rows)
    for index in np.argsort(-bits[:, 0], kind="stable")[: max(_LOOK_UPS // n_nodes, 20)]:
        without = rows.copy()
        without[index + 1] = network.sizes[index + 1]
        bits[index, 1] = _bits(informed, network.predict(without)).mean()
    total = np.nansum(bits, axis=1)
    table = pd.DataFrame(bits, pd.Index(network.names[1:], name="input"), ["alone", "given_others"])
    table.insert(0, "importance", total / (total.sum() or 1))
    return table.sort_values("importance", ascending=False, kind="stable")


def contributions(network: Network, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class probabilities before any input is known, and each input's share (input, class).

    A share is the mean change when the input becomes known, over orders of learning the inputs
    (its Shapley value). The shares lead exactly to the row's prediction.
    """
    unknown = np.array(network.sizes, dtype=np.uint16)
    known = np.flatnonzero(states != unknown)
    turns = _turns(len(known))
    paths = []
    for orders in _in_blocks(turns, len(unknown) * (len(known) + 1)):
        rows = np.tile(unknown[:, None, None], (1, len(orders), len(known) + 1))
        for node, turn in zip(known, orders.T, strict=True):
            rows[node, turn[:, None] < np.arange(len(known) + 1)] = states[node]
        paths.append(network.predict(rows.reshape(len(unknown), -1)).reshape(*rows.shape[1:], -1))
    path = np.concatenate(paths)
    shares = np.zeros((len(unknown), unknown[0]))
    shares[known] = np.take_along_axis(np.diff(path, axis=1), turns[..., None], axis=1).mean(axis=0)
    return path[0, 0], shares[1:]


def simulate(network: Network, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """States (node, row) drawn from the network."""
    states = np.empty((len(network.variables), n_rows), dtype=np.uint16)
    for node in TopologicalSorter(dict(enumerate(network.parents))).static_order():
        given = tuple(states[parent] for parent in network.parents[node])
        chances = np.broadcast_to(network.probabilities[node][given], (n_rows, network.sizes[node]))
        states[node] = draw_states(chances, rng)
    return states


def _information_alone(network: Network, rows: np.ndarray) -> list[float]:
    """Each state's exact effect on the class, weighted by its share of the simulated rows."""
    sizes = np.array(network.sizes, dtype=np.uint16)
    each_state = [(node, state) for node, size in enumerate(sizes) for state in range(size)]
    blocks = []
    for block in _in_blocks(np.array(each_state), len(sizes)):
        evidence = np.repeat(sizes[:, None], len(block), axis=1)
        evidence[block[:, 0], np.arange(len(block))] = block[:, 1]
        blocks.append(network.predict(evidence))
    predicted = np.concatenate(blocks)
    prior = predicted[:1]  # the class's own state is never read
    bits = _bits(predicted, prior)
    starts = np.cumsum(sizes, dtype=int)
    return [bits[start + row].mean() for start, row in zip(starts, rows[1:], strict=False)]


def _in_blocks(items: np.ndarray, states_each: int) -> list[np.ndarray]:
    size = max(_HELD_STATES // states_each, 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def _bits(after: np.ndarray, before: np.ndarray) -> np.ndarray:
    nats = rel_entr(after, np.maximum(before, np.finfo(float).tiny)).sum(axis=-1)
    return np.maximum(nats, 0) / np.log(2)


def _turns(n_inputs: int) -> np.ndarray:
    """When each input is learned, in every order or in a fixed sample of orders and reverses."""
    if factorial(n_inputs) <= _EXACT_ORDERS:
        return np.array(list(permutations(range(n_inputs))), dtype=int)
    n_pairs = min(max(_SAMPLED_STEPS // n_inputs, 4), _EXACT_ORDERS)
    turns = np.random.default_rng(0).random((n_pairs, n_inputs)).argsort(axis=1)
    return np.concatenate([turns, n_inputs - 1 - turns])
