"""The checks must pass a true model and flag a wrong one, for the list and for the networks."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

from brl_pymc import (
    Antecedents,
    BayesianRuleListClassifier,
    MarkovBlanketClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    predictive_checks,
)
from brl_pymc.posterior.convergence import without_rows
from brl_pymc.posterior.predictions import posterior_probabilities
from tests import small_posterior as small

NETWORKS = [NaiveBayesClassifier, TANClassifier, MarkovBlanketClassifier]


def rows(chance, n=1500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 5)) < 0.5, columns=list("abcde"))
    return X, pd.Series(rng.random(n) < chance(X), name="ill")


def a_list(X):
    return np.select([X["a"], X["b"]], [0.9, 0.5], 0.1)


@cache
def fitted(chance=a_list, alpha=1.0):
    X, y = rows(chance)
    pool = Antecedents.from_columns(X)
    prior = {"expected_length": 2, "expected_cardinality": 1, "alpha": alpha}
    return BayesianRuleListClassifier(antecedents=pool, random_state=0, **prior).fit(X, y)


def test_a_true_list_passes_on_training_and_new_rows():
    assert predictive_checks(fitted()).passed
    assert predictive_checks(fitted().idata_, *rows(a_list, seed=1)).passed


def test_an_interaction_that_the_pool_lacks_is_found_and_named():
    checks = predictive_checks(fitted(lambda X: np.where(X["c"] ^ X["d"], 0.65, 0.35)))
    assert not checks.passed
    assert "subgroup search" in checks.verdict
    assert checks.search["subgroup"][0] == "c and d"


def test_a_mild_interaction_is_found_on_the_training_rows_of_an_additive_model():
    X, y = rows(lambda X: np.where(X["c"] ^ X["d"], 0.6, 0.4), 1000)
    checks = predictive_checks(NaiveBayesClassifier().fit(X, y), X, y)
    assert list(checks.to_frame()["passed"]) == [True, True, False]


def test_a_shift_in_an_unused_subgroup_is_found_with_its_real_rate():
    X, y = rows(lambda X: a_list(X) + np.where(X["e"], 0.09, -0.09), 3000, seed=1)
    checks = predictive_checks(fitted(), X, y)
    worst = checks.subgroups.iloc[0]
    assert list(checks.to_frame()["passed"]) == [True, False, False]
    assert (worst["subgroup"], worst["rows"]) == ("e", X["e"].sum())
    assert worst["observed"] == pytest.approx(y[X["e"]].mean())
    expected = posterior_probabilities(fitted(), X[X["e"]])[:, 1].mean()
    assert worst["predicted"] == pytest.approx(expected, abs=0.005)
    assert set(checks.subgroups["subgroup"]) == set("cde")


def test_calibration_fails_on_overconfidence_and_on_a_prior_that_is_too_strong():
    flatter = rows(lambda X: 0.15 + 0.7 * a_list(X), seed=1)
    assert predictive_checks(fitted(), *flatter).p_values["Calibration"] <= 0.01
    assert predictive_checks(fitted(alpha=300.0)).p_values["Calibration"] <= 0.01


def test_p_values_are_uniform_on_labels_drawn_from_the_model():
    posterior, rng = small.sampled()["posterior"], np.random.default_rng(0)
    X, found = small.X.sample(200, replace=True, random_state=0), []
    for draw in rng.integers(1000, size=80):
        rules, theta = posterior["antecedents"].values[0, draw], posterior["theta"].values[0, draw]
        chance = dict(zip(rules[rules >= 0], theta[:, 1], strict=False)) | {-1: theta[-1, 1]}
        y = rng.random(200) < [chance[rule] for rule in small.deciding(rules[rules >= 0], X)]
        found.append(predictive_checks(small.sampled(), X, y, random_state=rng).p_values)
    found = pd.DataFrame(found)
    assert kstest(found["Subgroup search"], "uniform").pvalue > 0.01
    assert ((found <= 0.05).mean() <= 0.125).all()


def naive_rows(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=2000)
    X = pd.DataFrame(
        rng.random((2000, 3)) < np.array([0.2, 0.5, 0.8])[y, None], columns=list("abc")
    )
    return X, pd.Series(np.array(list("pqr"))[y], name="kind")


@pytest.mark.parametrize("network", NETWORKS)
def test_a_true_network_passes_on_training_and_new_rows(network):
    model = network().fit(*naive_rows(0))
    assert predictive_checks(model, *naive_rows(0)).passed
    assert predictive_checks(model, *naive_rows(1)).passed


def test_naive_bayes_is_caught_counting_evidence_twice_and_tan_is_not():
    X, y = naive_rows(0)
    X = X.assign(copy=X["a"], another=X["a"])
    assert predictive_checks(NaiveBayesClassifier().fit(X, y), X, y).p_values["Calibration"] <= 0.01
    assert predictive_checks(TANClassifier().fit(X, y), X, y).passed


def test_weights_are_repeated_rows_and_a_sample_is_declared():
    (X, y), weights = rows(a_list, 200, seed=1), np.arange(200) % 3
    repeated = np.repeat(np.arange(200), weights)
    weighted = predictive_checks(fitted(), X, y, sample_weight=weights)
    assert weighted.search.equals(
        predictive_checks(fitted(), X.take(repeated), y.take(repeated)).search
    )
    assert "a random 300 of 1,500 training rows" in str(predictive_checks(fitted(), max_rows=300))


def test_arrays_are_read_by_position():
    X, y = naive_rows(0)
    model = TANClassifier().fit(X, y)
    assert predictive_checks(model, X.to_numpy(), y).search.equals(
        predictive_checks(model, X, y).search
    )


def test_a_model_without_rows_asks_for_some():
    X, y = rows(a_list, 100)
    saved = without_rows(fitted().idata_)
    assert predictive_checks(saved, X, y).rows == 100
    for model in (saved, NaiveBayesClassifier().fit(X, y)):
        with pytest.raises(ValueError, match="give X and y"):
            predictive_checks(model)
        with pytest.raises(ValueError, match="did not see"):
            predictive_checks(model, X, ["maybe"] * 100)
        with pytest.raises(ValueError, match="100 rows, but y has 99"):
            predictive_checks(model, X, y[1:])
