import pickle
from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score

from brl_pymc import (
    BayesianRuleListClassifier,
    allow_unfamiliar_rows,
    fitted_list,
    load,
    load_titanic,
    posterior_probabilities,
)
from brl_pymc.data.conditions import count_conditions

pytestmark = [
    pytest.mark.filterwarnings("ignore:NOT converged"),
    pytest.mark.filterwarnings("ignore:Gaps that training"),
]
GRADES = ["A", "B", "C", "D"]
SIGNS = {"rate": 1, "inquiries": 1, "income": -1, "grade": 1, "owner": -1}


def loans(n_rows=1500, seed=0):
    """The true risk is monotone in none of rate, inquiries and grade."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "rate": rng.uniform(5, 25, n_rows).round(3),
            "inquiries": rng.poisson(1.2, n_rows),
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(50, 15, n_rows)),
            "grade": pd.Categorical(rng.choice(GRADES, n_rows), GRADES, ordered=True),
            "owner": rng.integers(2, size=n_rows),
            "region": rng.choice(["north", "south", "west"], n_rows),
        }
    )
    logit = 2 * X["rate"].between(14, 21) + 1.5 * X["inquiries"].isin([1, 2]) - 1.5 * X["owner"]
    logit += 1.5 * (X["income"] < 40) + 1.5 * (X["grade"] == "C") + (X["region"] == "west") - 2
    return X, pd.Series(np.where(rng.logistic(size=n_rows) < logit, "bad", "good"), name="loan")


X, Y = loans()


def quick(**settings):
    brief = {"chains": 2, "draws": 100, "proposals_per_draw": 100, "random_state": 0, "n_jobs": 1}
    return BayesianRuleListClassifier(**brief | settings)


@cache
def fitted(monotone=False, **settings):
    return quick(pos_label="bad", monotonic_cst=SIGNS if monotone else None, **settings).fit(X, Y)


def risks(clf):
    return clf.rule_list_.to_frame()["P(bad)"]


def monotone_models():
    edited = fitted(True).with_rules(["rate <= 8", "owner = 0 and grade > B", "inquiries = 1"])
    free = fitted(True, falling=False)
    return fitted(True), fitted(True, falling=True), free, free.with_length(2), edited


with_monotone_models = cache(monotone_models)
numbers = st.floats(-5, 90) | st.integers(-1, 26).map(float)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.fixed_dictionaries(
        dict.fromkeys(["rate", "inquiries", "income", "owner"], numbers | st.just(np.nan))
        | {"grade": st.sampled_from([*GRADES, "Z", None])}
        | {"region": st.sampled_from(["north", "west", "new", None])}
    )
)
def test_raising_a_constrained_column_never_moves_the_risk_the_wrong_way(row):
    ladder = np.r_[-1e9, np.arange(-2, 90, 0.5), 1e9]
    with allow_unfamiliar_rows():
        for name, sign in SIGNS.items():
            rows = pd.DataFrame(row | {name: GRADES if name == "grade" else ladder})
            for clf in with_monotone_models():
                assert (sign * np.diff(clf.predict_proba(rows)[:, 0]) >= 0).all()


def test_the_constraint_binds_and_leaves_a_useful_list():
    rows = pd.concat([X.head(200).assign(rate=rate) for rate in (18, 24)])
    for clf, drops in (fitted(), True), (fitted(True), False):
        at_18, at_24 = clf.predict_proba(rows)[:, 0].reshape(2, -1)
        assert (at_24 < at_18).any() == drops
    assert {"rate", "owner", "income"} <= set(fitted(True).columns_used_)
    assert str(fitted_list(fitted(True))) == str(fitted(True).rule_list_)


def test_the_posterior_average_is_refused_under_a_constraint():
    with pytest.raises(ValueError, match="monotonic_cst"):
        deepcopy(fitted(True)).set_params(predict_with="posterior").predict(X)
    with pytest.raises(ValueError, match="monotonic_cst"):
        posterior_probabilities(fitted(True), X)


def test_a_falling_list_falls_at_every_length():
    clf = fitted(falling=True)
    assert len(clf.rule_list_) > 3
    assert all(risks(each).is_monotonic_decreasing for each in (clf, *map(clf.with_length, [2, 9])))
    assert "P(loan = bad)" in str(clf.rule_list_)


@pytest.mark.parametrize("most", [0, 1, 5])
def test_max_conditions_is_kept_and_used(most):
    rules = fitted_list(fitted(), max_conditions=most)
    assert count_conditions(rules.rules) == most
    assert count_conditions(fitted_list(fitted(), 9, max_conditions=most).rules) <= most


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pos_label": "awful"}, "not one of the classes"),
        ({"falling": "yes"}, "falling must be"),
        ({"max_conditions": -1}, "max_conditions must be"),
        ({"monotonic_cst": {"rat": 1}}, "did you mean 'rate'"),
        ({"monotonic_cst": {"rate": 2}}, "must be 1, 0 or -1"),
        ({"monotonic_cst": {"region": 1}}, "has no order"),
        ({"monotonic_cst": [1, 0]}, "one entry for each"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(X, Y)


def test_of_three_classes_pos_label_names_the_one_that_falls():
    three = Y.where(X["inquiries"] < 3, "unknown")
    with pytest.raises(ValueError, match="needs pos_label"):
        quick(falling=True).fit(X, three)
    clf = quick(falling=True, pos_label="bad", monotonic_cst=[1, 0, 0, 0, 0, 0]).fit(X, three)
    assert risks(clf).is_monotonic_decreasing
    assert np.allclose(clf.rule_list_.probabilities.sum(axis=1), 1)


RULES = ["rate > 14.321 and owner = 0", "grade = C", "inquiries = 0"]


def test_an_edited_list_has_the_counts_and_the_posterior_means_of_its_groups():
    clf = fitted()
    before, edited = str(clf.rule_list_), clf.with_rules(RULES)
    groups = np.select(
        [X.eval("rate > 14.321 and owner == 0"), X["grade"] == "C", X["inquiries"] == 0],
        [0, 1, 2],
        3,
    )
    assert np.array_equal(edited.decision_rule(X), groups)
    assert (
        edited.rule_list_.to_frame()["n(bad)"].tolist()
        == (Y == "bad").groupby(groups).sum().tolist()
    )
    means = pd.Series(posterior_probabilities(clf, X)[:, 0]).groupby(groups).mean()
    assert np.allclose(risks(edited), means)
    for name, model in ("before", clf), ("after", edited):
        chance = model.predict_proba(X)[:, 1]
        expected = roc_auc_score(Y, chance), log_loss(Y, chance)
        assert np.allclose(edited.edit_cost_.loc[name, ["auc", "log_loss"]], expected)
    assert (str(clf.rule_list_), clf.edit_cost_) == (before, None)


def test_support_is_the_share_of_draws_in_which_a_rule_differs_from_the_rest():
    noise = X.assign(coin=np.arange(len(X)) % 2)
    clf = quick(pos_label="bad").fit(noise, Y)
    real, idle = clf.with_rules(["owner = 0", "coin = 1"]).rule_list_.support
    assert real > 0.99 > idle
    edited = clf.with_rules(["coin = 1"])
    gaps = np.diff(edited._rule_draws[..., 0], axis=1)
    assert edited.rule_list_.support[0] == pytest.approx(np.mean(gaps * gaps.mean() > 0), abs=0.011)


def test_an_edited_model_saves_and_a_loaded_one_is_edited_given_the_rows(tmp_path):
    edited = fitted().with_rules(RULES)
    edited.save(tmp_path / "edited.nc")
    loaded = load(tmp_path / "edited.nc")
    assert str(loaded.rule_list_) == str(edited.rule_list_)
    assert loaded.edit_cost_.equals(edited.edit_cost_)
    assert "14.321" in loaded.to_sql("loans")
    with pytest.raises(ValueError, match=r"with_rules\(rules, X, y\)"):
        loaded.with_rules(RULES[:2])
    assert np.allclose(
        risks(loaded.with_rules(RULES[:2], X, Y)), risks(edited.with_rules(RULES[:2]))
    )


def test_a_pickle_holds_no_raw_values_but_its_rules_can_be_struck_out():
    data = pickle.dumps(fitted())
    assert X["income"].dropna().iloc[0].tobytes() not in data
    clf, shorter = pickle.loads(data), fitted().rule_list_.texts[1:]
    assert str(clf.with_rules(shorter).rule_list_) == str(fitted().with_rules(shorter).rule_list_)
    with pytest.raises(ValueError, match=r"rate > 14\.321"):
        clf.with_rules(RULES)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["rate > 10", "rate > 12"], "rules above it take all"),
        (["rate > 99"], "none meets it"),
        (["rate > 0"], "no row to the final"),
    ],
)
def test_a_line_that_decides_no_row_is_refused(rules, message):
    with pytest.raises(ValueError, match=message):
        fitted().with_rules(rules)


def test_an_edit_that_breaks_the_order_is_pooled_with_a_warning():
    with pytest.warns(UserWarning, match="order"):
        edited = fitted(falling=True).with_rules(["owner = 1"])
    assert risks(edited).nunique() == 1


def test_explain_names_the_deciding_rule_and_what_kept_the_row_from_those_above():
    clf = fitted().with_rules(["10 < rate <= 20 and owner = 0", "income <= 40", "grade = C"])
    table = clf.explain({"rate": 22.5, "owner": 0, "income": None, "grade": "C"})
    assert table["decides"].tolist() == [False, False, True]
    assert table["unmet"].tolist() == ["rate <= 20", "income <= 40", ""]
    assert table["because"].tolist() == ["rate = 22.5", "income is missing", "grade = C"]
    filled = clf.explain({"rate": None, "owner": 0, "income": 30, "grade": "A"})
    assert filled["because"][0].startswith("rate is missing, taken as 1")
    assert [clf.explain(X.iloc[n]).index[-1] for n in range(9)] == clf.decision_rule(X[:9]).tolist()
    with pytest.raises(ValueError, match="one row"):
        clf.explain(X[:2])


def test_weights_so_small_that_they_round_to_nothing_do_no_harm():
    weights = np.random.default_rng(0).random(len(X)) ** 3
    assert len(quick().fit(X, Y, sample_weight=weights).rule_list_) > 2


def test_a_sharp_boundary_is_cut_where_the_labels_change():
    rows, labels = pd.DataFrame({"a": range(12)}), np.arange(12) > 5
    assert quick().fit(rows, labels).score(rows, labels) == 1


def test_a_smooth_slope_is_printed_and_noise_is_not():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(450, 3)).round(2), columns=[*"abc"])
    assert "a" in quick().fit(rows, rng.logistic(size=450) < rows["a"]).columns_used_
    assert len(quick().fit(rows, rng.random(450) < 0.3).rule_list_) == 0


def test_the_titanic_list_reads_plainly():
    rules = BayesianRuleListClassifier(random_state=0, n_jobs=1).fit(*load_titanic()).rule_list_
    assert (np.diff(rules.probabilities[:, 1]) < -0.02).all()
    assert rules.support.min() >= 0.5
    assert not any("and sex" in text or "!= 2nd" in text for text in rules.texts)
