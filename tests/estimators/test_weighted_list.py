import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta

from brl_pymc import BayesianRuleListClassifier, fitted_list, load, predictive_checks, score_rules

pytestmark = pytest.mark.filterwarnings("ignore:NOT converged")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 4)).round(2), columns=["dose", "a", "b", "c"])
Y = RNG.random(300) < np.where(X["dose"] > 0, 0.8, 0.2)
NOISE = RNG.random(300) < 0.3


def brief(**settings):
    return BayesianRuleListClassifier(
        draws=50, proposals_per_draw=100, random_state=0, n_jobs=1, **settings
    )


def odds(chances):
    return chances[:, 1] / (1 - chances[:, 1])


def test_weights_by_class_earn_no_rules_on_noise():
    model = brief().fit(X[:100], NOISE[:100], np.where(NOISE[:100], 10, 1))
    events = NOISE[:100].sum()
    assert len(model.rule_list_) == 0
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(10 * events / (100 + 9 * events), 0.03)
    assert f"{events} of 100" in str(model.rule_list_)
    assert "count as 100 independent rows" in str(model.rule_list_)


def test_a_prevalence_moves_every_prediction_by_bayes_rule(tmp_path):
    plain, stated = brief().fit(X, Y), brief(prevalence=0.01).fit(X, Y)
    factor = 0.01 / 0.99 * (1 - Y.mean()) / Y.mean()
    stated.save(tmp_path / "model.nc")
    saved = load(tmp_path / "model.nc")
    assert str(saved.rule_list_) == str(stated.rule_list_) == str(fitted_list(stated.idata_))
    assert_allclose(stated.rule_list_.counts, plain.rule_list_.counts)
    pairs = [(stated, plain), (stated.with_length(0), plain.with_length(0))]
    pairs += [(saved.with_rules(["a > 0"], X, Y), plain.with_rules(["a > 0"]))]
    for how in "list", "posterior":
        for model, original in pairs:
            model.predict_with = original.predict_with = how
            assert_allclose(odds(model.predict_proba(X)), factor * odds(original.predict_proba(X)))
            bounds = [odds(each.predict_interval(X)) for each in (model, original)]
            assert_allclose(bounds[0], factor * bounds[1])
    assert stated.rule_actions()["probability_best"].min() == 1
    assert predictive_checks(stated).passed
    assert predictive_checks(stated, X, Y, sample_weight=np.where(Y, factor, 1)).passed
    assert not predictive_checks(stated, X, Y).passed


def test_repeated_visits_earn_no_rules_and_no_narrower_interval():
    people = np.random.default_rng(1).permutation(np.arange(600) // 10)
    visits, outcomes = X.iloc[people], NOISE[people]
    model = brief().fit(visits, outcomes, groups=people)
    assert len(model.rule_list_) == 0 < len(brief().fit(visits, outcomes).rule_list_)
    assert model.rule_list_.counts.sum() == 600
    exact = beta.interval(0.95, NOISE[:60].sum() + 1, (~NOISE[:60]).sum() + 1)
    assert_allclose(model.rule_list_.intervals[0, 1], exact, atol=0.05)
    assert predictive_checks(model).rows == 60


def test_a_written_list_follows_the_same_rule():
    weights = np.where(X["dose"] > 0, 8.5, 1)
    plain, weighted = (score_rules(["dose > 0"], X, Y, sample_weight=w) for w in (None, weights))
    assert_allclose(weighted.counts, plain.counts)
    assert_allclose(weighted.probabilities[0], plain.probabilities[0], atol=0.02)
    assert (np.ptp(weighted.intervals[:, 1], axis=1) > 0.9 * np.ptp(plain.intervals[:, 1], 1)).all()


def test_one_persons_exact_value_is_not_kept_as_typical():
    people = np.arange(600) // 10
    visits = pd.DataFrame({"age": np.random.default_rng(0).uniform(20, 80, 60)[people]})
    model = brief().fit(visits, visits["age"] > 50, groups=people)
    assert model.input_columns_[0].typical not in set(visits["age"])
