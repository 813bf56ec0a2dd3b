from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation import worlds
from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier
from brl_pymc.networks.plan import cells
from tests.network_examples import clinic, with_gaps

BLANKET = ["cold", "cough", "fever", "smoker"]

both_structures = pytest.mark.parametrize("structure", ["score", "pc"])


def noise(n_rows, n_columns, seed=0):
    values = np.random.default_rng(seed).integers(3, size=(n_rows, n_columns))
    return pd.DataFrame(values).add_prefix("noise")


@both_structures
@pytest.mark.parametrize("test", ["g2", "chi2"])
def test_finds_the_parent_the_children_and_the_spouse(structure, test):
    X, y = clinic()
    model = MarkovBlanketClassifier(structure=structure, test=test).fit(X, y)
    assert model.blanket_ == model.columns_used_ == BLANKET
    assert {("ill", "cough"), ("cold", "cough")} <= set(model.edges_)
    np.testing.assert_array_equal(model.predict_proba(X[BLANKET]), model.predict_proba(X))


@both_structures
def test_reports_the_test_behind_a_removed_edge(structure):
    tests = MarkovBlanketClassifier(structure=structure).fit(*clinic()).tests_
    age = tests.set_index(["first", "second"]).loc["ill", "age"]
    assert (age.given, age.degrees_of_freedom, age.outcome) == (["smoker"], 4, "removed")
    assert age.p_value > 0.01


@both_structures
def test_gaps_in_training_do_not_hide_the_blanket(structure):
    X, y = clinic(8000)
    model = MarkovBlanketClassifier(structure=structure).fit(with_gaps(X, 0.2), y)
    assert model.blanket_ == BLANKET


@both_structures
def test_unrelated_inputs_give_the_class_prior(structure):
    X, y = noise(1000, 6), np.arange(1000) < 300
    model = MarkovBlanketClassifier(structure=structure).fit(X, y)
    assert model.blanket_ == model.edges_ == []
    np.testing.assert_allclose(model.predict_proba(X[:3]), [[701 / 1002, 301 / 1002]] * 3)


def test_a_wide_table_is_screened_without_losing_the_spouse():
    X, y = clinic(1500)
    with pytest.warns(UserWarning, match="Of 207 inputs, the 62 most related"):
        model = MarkovBlanketClassifier().fit(X.join(noise(1500, 200)), y)
    assert model.blanket_ == BLANKET


def test_inputs_that_matter_only_together_are_found():
    X = noise(1000, 8)
    model = MarkovBlanketClassifier().fit(X, (X.noise2 + X.noise5) % 3)
    assert model.blanket_ == ["noise2", "noise5"]


@both_structures
def test_forced_inputs_and_arcs_are_kept(structure):
    arcs = [("fever", "ill"), ("syrup", "age")]
    model = MarkovBlanketClassifier(structure=structure, forced_inputs=["noise", "fever"])
    model.set_params(forced_arcs=arcs).fit(*clinic())
    assert {*arcs, ("ill", "noise")} <= set(model.edges_)
    assert {"noise", "fever"} <= set(model.blanket_)
    assert list(TopologicalSorter(dict(enumerate(model.network_.parents))).static_order())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"forced_inputs": ["coughs"]}, "did you mean 'cough'"),
        ({"forced_inputs": ["constant"]}, "'constant' cannot be forced"),
        ({"forced_arcs": [("age", "ill"), ("ill", "cold"), ("cold", "age")]}, "cycle"),
        ({"forced_arcs": [("age", "age")]}, "cycle"),
        ({"forced_arcs": ("age", "ill")}, "pairs"),
        ({"forced_arcs": [(f"noise{i}", "ill") for i in range(8)]}, "more than 4,096 cells"),
    ],
)
def test_impossible_constraints_are_refused(settings, message):
    X, y = clinic(100)
    with pytest.raises(ValueError, match=message):
        MarkovBlanketClassifier(**settings).fit(X.join(noise(100, 8)).assign(constant=1), y)


def test_pc_keeps_an_edge_that_it_has_too_few_rows_to_test():
    with pytest.warns(UserWarning, match="under 5 rows per degree"):
        model = MarkovBlanketClassifier(structure="pc").fit(noise(9, 1), np.arange(9) % 2)
    assert model.blanket_ == ["noise0"]
    assert model.tests_.outcome.tolist() == ["kept: too few rows"]


def test_pc_says_when_it_runs_out_of_tests_and_still_bounds_its_tables():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(2000, 1))
    X = hidden + rng.normal(size=(2000, 12))
    with pytest.warns(UserWarning, match="max_tests=10,.*Weak arcs were dropped"):
        model = MarkovBlanketClassifier(structure="pc", max_tests=10).fit(X, hidden[:, 0] > 0)
    network = model.network_
    assert max(cells((s.node, *s.scope), network.sizes) for s in network.plan.steps) <= 4096
    assert len(model.blanket_) == 12


def test_a_hidden_common_cause_does_not_push_useful_inputs_out():
    rng = np.random.default_rng(0)
    y = rng.integers(15, size=9000)
    X = (
        rng.normal(size=(9000, 1))
        + rng.normal(size=(9000, 12))
        + 0.6 * rng.normal(size=(15, 12))[y]
    )
    blanket, everything = (
        model.fit(X[:7000], y[:7000]).score(X[7000:], y[7000:])
        for model in (MarkovBlanketClassifier(), NaiveBayesClassifier())
    )
    assert blanket > everything - 0.02


@both_structures
def test_a_gap_is_summed_out_knowing_what_an_outside_node_linked(structure):
    rng = np.random.default_rng(0)
    cause = rng.random(6000) < 0.5
    a, b = cause ^ (rng.random((2, 6000)) < 0.1)
    y = rng.random(6000) < 0.1 + 0.4 * a + 0.4 * b
    X = pd.DataFrame({"cause": cause, "a": a, "b": b})
    model = MarkovBlanketClassifier(structure=structure).fit(X, y)
    assert model.blanket_ == ["a", "b"]
    assert model.predict_proba({"a": True, "b": None})[0, 1] == pytest.approx(
        y[a].mean(), abs=0.005
    )


@pytest.mark.parametrize("seed", [105, 120])
def test_few_rows_are_not_memorised(seed):
    X, y, _ = worlds.draw("simple", 200, seed)
    rows = np.unique(np.random.default_rng(seed).integers(200, size=200))
    model = MarkovBlanketClassifier().fit(X.iloc[rows], y[rows])
    assert model.score(X.iloc[rows], y[rows]) < 0.85
