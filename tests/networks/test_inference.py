import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc import NaiveBayesClassifier, TANClassifier
from brl_pymc.networks.network import Network
from brl_pymc.networks.plan import cheapest_plan
from tests.network_examples import brute_force, clinic, joint, random_network, with_gaps


def random_rows(rng, network, n_rows=30):
    return np.array([rng.integers(size + 1, size=n_rows) for size in network.sizes], np.uint16)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from(["bayes", "mle"]))
def test_any_network_agrees_with_brute_force(seed, n_nodes, parameters):
    rng = np.random.default_rng(seed)
    network = random_network(rng, n_nodes, parameters)
    rows = random_rows(rng, network)
    expected = brute_force(network, rows)
    np.testing.assert_allclose(network.predict(rows), expected, atol=1e-12)
    one_by_one = [network.predict(rows[:, [row]])[0] for row in range(5)]
    np.testing.assert_allclose(one_by_one, expected[:5], atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_walking_the_plan_gives_the_class_marginal(seed):
    network = random_network(np.random.default_rng(seed), 7)
    axes = [[*parents, node] for node, parents in enumerate(network.parents)]
    factors = dict(enumerate(zip(network.probabilities, axes, strict=True)))

    def multiply(used, scope):
        operands = [part for index in used for part in factors.pop(index)]
        return np.einsum(*operands, np.ones(network.sizes[0]), [0], [0, *scope]), [0, *scope]

    for index, step in enumerate(network.plan.steps, 7):
        factors[index] = multiply(step.factors, step.scope)
    marginal, _ = multiply(network.plan.remaining, ())
    assert not factors
    np.testing.assert_allclose(marginal, joint(network).sum(axis=tuple(range(1, 7))))


def test_a_tree_is_summed_from_its_leaves():
    chain = ((), (0,), (0, 1), (0, 2), (0, 3), (0, 4))
    plan = cheapest_plan(chain, [2, 60, 2, 2, 2, 60])
    assert max(len(step.scope) for step in plan.steps) == 1


def test_many_rows_with_gaps_are_cut_into_chunks_without_harm(monkeypatch):
    X, y = clinic(600)
    model, rows = TANClassifier().fit(X, y), with_gaps(X, 0.2)
    monkeypatch.setattr("brl_pymc.networks.inference._CACHED_CELLS", 64)
    expected = brute_force(model.network_, model._states(rows))
    np.testing.assert_allclose(model.predict_proba(rows), expected)


def test_opposed_evidence_from_hundreds_of_inputs_does_not_underflow():
    y = np.repeat([0, 1], 200)
    model = NaiveBayesClassifier().fit(np.tile(y[:, None], 401), y)
    row = np.array([[0] * 200 + [1] * 201])
    assert model.predict_proba(row)[0, 1] == pytest.approx(200.5 / 201)


def test_a_network_survives_json():
    rng = np.random.default_rng(0)
    network = random_network(rng, 6)
    copy = Network.from_dict(json.loads(json.dumps(network.to_dict())))
    rows = random_rows(rng, network)
    np.testing.assert_array_equal(copy.predict(rows), network.predict(rows))
    assert copy.variables == network.variables
