from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression

from brl_pymc import (
    BayesianRuleListClassifier,
    NaiveBayesClassifier,
    evaluate,
    load_titanic,
    predictive_checks,
)


class Given(ClassifierMixin, BaseEstimator):
    """The first column is the risk."""

    def fit(self, X=None, y=None):
        self.classes_ = np.array([False, True])
        return self

    def predict_proba(self, X):
        risks = np.asarray(X)[:, 0].astype(float)
        return np.column_stack([1 - risks, risks])


def scored(risks, y, **options):
    return evaluate(Given().fit(), np.reshape(risks, (-1, 1)), y, **options)


def sample(seed, n=300):
    rng = np.random.default_rng(seed)
    risks = rng.uniform(0.05, 0.95, n).round(1 + seed % 3)
    return risks, rng.random(n) < expit(0.7 * logit(risks.clip(0.01, 0.99)) - 0.3), rng


@cache
def titanic_list():
    X, y = load_titanic()
    model = BayesianRuleListClassifier(draws=50, proposals_per_draw=100, random_state=0, n_jobs=1)
    return model.fit(X[::2], y[::2]), X[1::2], y[1::2]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.booleans())
def test_scores_agree_with_scikit_learn(seed, weighted):
    risks, y, rng = sample(seed)
    w = rng.lognormal(size=len(y)) if weighted else np.ones(len(y))
    ours = scored(risks, y, sample_weight=w, threshold=0.3).metrics["estimate"]
    called, odds, weights = risks >= 0.3, logit(risks), {"sample_weight": w}
    line = LogisticRegression(tol=1e-10).fit(odds[:, None], y, 1e9 * w)  # so, with no penalty
    theirs = {
        "auc": metrics.roc_auc_score(y, risks, **weights),
        "brier": metrics.brier_score_loss(y, risks, **weights),
        "log_loss": metrics.log_loss(y, risks, **weights),
        "calibration_slope": line.coef_[0, 0],
        "calibration_intercept": brentq(lambda a: w @ (y - expit(odds + a)), -5, 5),
        "observed_expected": w @ y / (w @ risks),
        "accuracy": metrics.accuracy_score(y, called, **weights),
        "sensitivity": metrics.recall_score(y, called, **weights),
        "specificity": metrics.recall_score(~y, ~called, **weights),
        "ppv": metrics.precision_score(y, called, **weights),
        "npv": metrics.precision_score(~y, ~called, **weights),
    }
    assert ours.to_dict() == pytest.approx(theirs, abs=1e-6)


def test_several_classes_agree_with_scikit_learn():
    X, y = load_wine(return_X_y=True)
    model = NaiveBayesClassifier().fit(X[::2, :3], y[::2])
    result, chances = evaluate(model, X[1::2, :3], y[1::2]), model.predict_proba(X[1::2, :3])
    ours, y = result.metrics["estimate"], y[1::2]
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(y, chances, multi_class="ovr"))
    assert ours["brier"] == pytest.approx(metrics.brier_score_loss(y, chances))
    assert ours["ppv[2]"] == pytest.approx(metrics.precision_score(y == 2, chances.argmax(1) == 2))
    assert len(result.plot().axes) == 3


def test_intervals_are_as_wide_as_the_jackknife_over_people_makes_them():
    risks, y, rng = sample(2, 400)
    people, w = np.argsort(np.argsort(y + 2 * rng.random(400))) // 5, rng.uniform(0.5, 2, 400)
    ours = scored(risks, y, sample_weight=w, groups=people).metrics
    left_out = pd.DataFrame(
        scored(risks[rest], y[rest], sample_weight=w[rest]).metrics["estimate"]
        for rest in (people != person for person in range(80))
    )
    widths = 2 * 1.99 * np.sqrt(79 * left_out.var(ddof=0))
    assert_allclose(ours["upper"] - ours["lower"], widths, rtol=0.08)


def test_counts_are_repeated_rows_and_copies_of_a_person_are_not():
    risks, y, rng = sample(0)
    counts = rng.integers(0, 4, len(y))
    rows, copies = np.repeat(np.arange(len(y)), counts), np.repeat(np.arange(len(y)), 5)
    assert_allclose(
        scored(risks, y, sample_weight=counts).metrics, scored(risks[rows], y[rows]).metrics
    )
    grouped = scored(risks[copies], y[copies], groups=copies)
    assert_allclose(grouped.metrics, scored(risks, y).metrics, atol=0.003)
    assert grouped.weighting.effective_rows == pytest.approx(len(y))


def test_a_worked_example_of_a_screening_test():
    """Of 100 cases 90 test positive, and of 100 controls 20; 1% of people are cases."""
    risks, y = np.repeat([0.6, 0.1, 0.6, 0.1], [90, 10, 20, 80]), np.arange(200) < 100
    result = scored(risks, y, prevalence=0.01, costs={"go": [0, 5], "test": [1, 1]})
    table = result.metrics
    assert table.loc["ppv", "estimate"] == pytest.approx(0.009 / (0.009 + 0.198))
    assert table.loc["cost", "estimate"] == pytest.approx(0.207 + 5 * 0.001)
    wilson = binomtest(90, 100).proportion_ci(method="wilson")
    assert_allclose(table.loc["sensitivity"], [0.9, *wilson])
    assert_allclose(result.decision_curve.loc[0.2], [0.009 - 0.198 / 4, 0.01 - 0.99 / 4, 0])
    assert result.spread.loc[0.6].tolist() == pytest.approx([0.9, 0.2])


def test_the_event_can_be_the_first_class():
    risks, y, _ = sample(1)
    assert_allclose(
        scored(risks, y, pos_label=False, threshold=0.305).metrics,
        scored(1 - risks, ~y, threshold=0.305).metrics,
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_what_the_rows_cannot_show_is_blank():
    ward = pd.Categorical(["a", "a", "b", "b", None], ["a", "b", "empty"])
    result = scored([0.1, 0.8, 0.2, 0.3, 1], [False, True, False, False, True], by={"ward": ward})
    auc = result.subgroups.xs("auc", level="score").loc["ward"]
    assert auc["rows"].to_dict() == {"a": 2, "b": 2, "empty": 0, "(missing)": 1}
    assert auc["estimate"].notna().tolist() == [True, False, False, False]
    assert result.metrics.loc["auc", "lower"] < 0.6  # five rows do not prove a perfect model
    assert np.isnan(result.metrics.loc["calibration_slope", "estimate"])
    assert "No row is True" in str(scored([0.1, 0.2], [False, False]))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["x", True], {}, "did not see, such as 'x'"),
        ([None, True], {}, "missing in 1 rows"),
        ([True], {}, "X has 2 rows"),
        ([False, True], {"threshold": 30}, "between 0 and 1"),
        ([False, True], {"by": "ward"}, "no column 'ward'"),
        ([True, True], {"prevalence": 0.1}, "rows of each class"),
    ],
)
def test_bad_input_is_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        scored([0.1, 0.9], y, **options)


@pytest.mark.filterwarnings("ignore:NOT converged")
def test_each_rule_stands_beside_its_new_rows():
    model, X, y = titanic_list()
    result = evaluate(model, X, y, by=["sex"])
    seen = (y == "yes").groupby(model.decision_rule(X)).agg(["size", "sum"])
    assert_allclose(result.rules[["rows", "events"]], seen)
    assert_allclose(result.rules["printed"], model.rule_list_.probabilities[:, 1])
    women = X["sex"] == "female"
    alone = evaluate(model, X[women], y[women])
    assert_allclose(result.subgroups.loc["sex", "female"].iloc[:, :3], alone.metrics)
    assert alone.shift.index[0] == "sex"
    assert not result.is_apparent
    assert evaluate(model, *(part[::2][::-1] for part in load_titanic())).is_apparent


def test_a_shifted_column_and_a_failed_subgroup_are_named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=4000), "b": rng.choice(["x", "y"], 4000)})
    y = rng.random(4000) < expit(X["a"])
    model = NaiveBayesClassifier(bins=10).fit(X[:2000], y[:2000])
    assert evaluate(Given().fit(), X.assign(a=expit(X["a"])), y).misses["p_value"].min() > 0.01
    moved = X[2000:].assign(b=np.where(np.arange(2000) < 400, "x", "y"))
    result = evaluate(model, moved, y[2000:] | (moved["b"] == "x"))
    before, now = np.array([(X["b"][:2000] == level).mean() for level in "xy"]), np.r_[0.2, 0.8]
    assert result.shift.loc["b", "psi"] == pytest.approx(
        (now - before) @ np.log(now / before), 0.01
    )
    assert result.shift.loc["a", "psi"] < result.shift.loc["a", "by_chance"]
    assert result.misses.loc[0, ["subgroup", "observed"]].tolist() == ["b = x", 1]


@pytest.mark.filterwarnings("ignore:NOT converged")
def test_the_scores_and_the_checks_speak_of_the_class_that_is_printed():
    model, X, y = titanic_list()
    other = clone(model).set_params(pos_label="no").fit(X, y)
    assert "The event is survived = no." in str(evaluate(other, X, y))
    worst = predictive_checks(other).subgroups.iloc[0]
    column, level = worst["subgroup"].replace("!=", "=").split(" = ")
    inside = (X[column] == level) != ("!=" in worst["subgroup"])
    assert (worst["outcome"], worst["observed"]) == (
        "no",
        pytest.approx((y[inside] == "no").mean()),
    )
    assert worst["lower"] < worst["predicted"] < worst["upper"]
