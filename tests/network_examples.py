"""Small networks with known structure, and slow, obvious answers to check against."""

from itertools import product

import numpy as np
import pandas as pd

from brl_pymc.data.columns import Column
from brl_pymc.networks.counts import Sample
from brl_pymc.networks.network import Network
from brl_pymc.networks.variables import Variable


def clinic(n_rows=3000, seed=0):
    """age -> smoker -> ill -> cough <- cold, cough -> syrup, ill -> fever; and noise."""
    rng = np.random.default_rng(seed)

    def flip(chance):
        return rng.random(n_rows) < chance

    age = rng.integers(3, size=n_rows)
    smoker = flip(0.15 + 0.3 * age)
    ill = flip(0.15 + 0.5 * smoker)
    cold = flip(0.4)
    cough = flip(0.05 + 0.45 * ill + 0.45 * cold)
    flags = {"smoker": smoker, "cold": cold, "cough": cough, "noise": flip(0.5)}
    flags |= {"syrup": flip(0.1 + 0.7 * cough), "fever": flip(0.2 + 0.5 * ill)}
    X = pd.DataFrame({name: np.where(flag, "yes", "no") for name, flag in flags.items()})
    X["age"] = np.array(["young", "middle", "old"])[age]
    return X, pd.Series(np.where(ill, "yes", "no"), name="ill")


def with_gaps(X, share, seed=0):
    return X.mask(np.random.default_rng(seed).random(X.shape) < share)


def sample_of(*nodes, weights=None):
    """A Sample of complete rows, class first."""
    states = np.array(nodes, dtype=np.uint16)
    weights = np.ones(states.shape[1]) if weights is None else weights
    return Sample(states, tuple((states.max(axis=1) + 1).tolist()), weights)


def random_network(rng, n_nodes, parameters="bayes"):
    """Any acyclic graph, with the class anywhere in it, and sparse counts."""
    sizes = rng.integers(2, 4, n_nodes)
    rank = rng.permutation(n_nodes)
    parents = tuple(
        tuple(p for p in range(n_nodes) if rank[p] < rank[node] and rng.random() < 0.45)
        for node in range(n_nodes)
    )
    states = [tuple("abc"[:size]) for size in sizes]
    variables = tuple(Variable(Column(f"n{i}", "category", s), s) for i, s in enumerate(states))
    counts = tuple(rng.poisson(1.5, sizes[[*of, node]]) * 1.0 for node, of in enumerate(parents))
    return Network(variables, parents, counts, rng.integers(1, 9, sizes[0]) * 1.0, parameters)


def joint(network):
    """The whole joint distribution, one cell at a time."""
    cells = np.ones(network.sizes)
    for cell in product(*map(range, network.sizes)):
        for node, parents in enumerate(network.parents):
            cells[cell] *= network.probabilities[node][tuple(cell[n] for n in (*parents, node))]
    return cells


def brute_force(network, states):
    """Class probabilities by adding up every cell that agrees with each row."""
    cells, answers = joint(network), []
    for row in states.T:
        agree = [slice(None) if s == size else s for s, size in zip(row, cells.shape, strict=True)]
        scores = cells[(slice(None), *agree[1:])].reshape(network.sizes[0], -1).sum(axis=1)
        scores = scores if scores.any() else network.class_counts
        answers.append(scores / scores.sum())
    return np.array(answers)
