import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.paper import distance_to_planted
from brl_pymc import (
    Antecedents,
    BayesianRuleListClassifier,
    load_tictactoe,
    mine_antecedents,
    posterior_probabilities,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def quick(**settings):
    brief = {"chains": 2, "draws": 50, "proposals_per_draw": 200, "random_state": 0}
    return BayesianRuleListClassifier(**brief | settings)


def patients(n_rows=600, seed=0):
    """Rows, labels and each row's true risk."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n_rows) < 0.15, np.nan, rng.integers(20, 90, n_rows)),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "smoker": rng.random(n_rows) < 0.4,
            "noise": rng.normal(size=n_rows),
        }
    )
    rules = [X["age"].isna(), (X["age"] > 60) & X["smoker"], X["colour"] != "red"]
    risk = np.select(rules, [0.95, 0.8, 0.05], 0.4)
    return X, pd.Series(np.where(rng.random(n_rows) < risk, "ill", "fit"), name="state"), risk


X, Y, _ = patients()


@pytest.fixture(scope="module")
def fitted():
    return BayesianRuleListClassifier(random_state=0).fit(X, Y)


def test_passes_scikit_learns_checks():
    check_estimator(quick(chains=1, draws=20))


def test_a_default_fit_converges_near_the_truth(fitted):
    rows, _, risk = patients(3000, seed=1)
    assert fitted.convergence_.converged
    assert 3 <= len(fitted.rule_list_) <= 6
    assert np.abs(fitted.predict_proba(rows)[:, 1] - risk).mean() < 0.05
    low, high = fitted.predict_interval(rows)[:, 1].T
    assert np.mean((low <= risk) & (risk <= high)) > 0.7


def test_predictions_are_what_the_list_prints(fitted):
    table, decided = fitted.rule_list_.to_frame(), fitted.decision_rule(X)
    assert np.array_equal(fitted.predict_proba(X)[:, 1], table["P(ill)"].to_numpy()[decided])
    assert table["n(ill)"].tolist() == (Y == "ill").groupby(decided).sum().tolist()
    assert table["rows"].min() > 0
    assert np.array_equal(fitted.predict(X) == "ill", fitted.predict_proba(X)[:, 1] > 0.5)


def test_the_predictor_can_be_changed_after_fitting(fitted):
    averaging = pickle.loads(pickle.dumps(fitted)).set_params(predict_with="posterior")
    assert np.array_equal(averaging.predict_proba(X), posterior_probabilities(fitted.idata_, X))
    assert not np.array_equal(averaging.predict_proba(X), fitted.predict_proba(X))
    assert set(averaging.columns_used_) >= set(fitted.columns_used_)


def test_max_rules_shortens_the_list_and_leaves_the_posterior():
    whole, short = quick().fit(X, Y), quick(max_rules=2).fit(X, Y)
    assert whole.idata_["posterior"].equals(short.idata_["posterior"])
    assert len(short.rule_list_) == 2 < len(whole.rule_list_)
    assert str(whole.with_length(2).rule_list_) == str(short.rule_list_)
    curve = whole.length_curve(X, Y)
    assert curve["auc"][2] == pytest.approx(roc_auc_score(Y, short.predict_proba(X)[:, 1]))


def test_a_fast_and_frugal_tree():
    rule_list = quick(max_cardinality=1, max_rules=3).fit(X, Y).rule_list_
    assert [len(rule) for rule in rule_list.rules] == [1, 1, 1]


def test_each_rule_has_an_action_and_the_chance_that_it_is_best(fitted):
    low, high = fitted.rule_list_.intervals[:, 1].T
    # Treating breaks even at the upper end of the last rule's interval.
    costs = {"treat": [high[-1], 0], "wait": [0, 1 - high[-1]]}
    actions = fitted.rule_actions(costs=costs)
    assert np.array_equal(
        actions["action"].to_numpy()[fitted.decision_rule(X)], fitted.decide(X, costs=costs)
    )
    assert actions["probability_best"].iloc[-1] == pytest.approx(0.975, abs=0.003)
    assert actions["probability_best"][low > high[-1]].min() >= 0.975


def test_the_model_is_rebuilt_and_scores_a_draw(fitted):
    draw = fitted.idata_["posterior"].to_dataset().isel(chain=0, draw=0)
    model = fitted.model_
    assert isinstance(model, pm.Model)
    point = {name: draw[name].values for name in ("conditions", "theta")}
    rules = draw["antecedents"].values
    decided = np.column_stack(
        [
            fitted.antecedents_.matches(X)[:, rules] & (rules >= 0),
            np.ones(len(X), bool),
        ]
    ).argmax(axis=1)
    expected = np.log(point["theta"][decided, (Y == "ill").astype(int)]).sum()
    logp = model.compile_fn(
        model.logp([model["y"]]), inputs=model.value_vars[::2], mode="FAST_COMPILE"
    )
    assert logp(point) == pytest.approx(expected)


def test_booleans_are_zeros_and_ones():
    assert str(quick().fit(X, Y).rule_list_) == str(
        quick().fit(X.astype({"smoker": int}), Y).rule_list_
    )


def test_whole_weights_are_repeated_rows():
    weights = np.arange(len(X)) % 4
    rows = np.repeat(np.arange(len(X)), weights)[::-1]
    repeated = quick().fit(X.iloc[rows], Y.iloc[rows])
    assert str(quick().fit(X, Y, sample_weight=weights).rule_list_) == str(repeated.rule_list_)


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="negative"):
        quick().fit(X, Y, sample_weight=np.full(len(X), -1))


def test_missing_and_new_values_follow_the_printed_words(fitted):
    rows = pd.DataFrame(
        {"age": [None, 500], "colour": [None, "pink"], "smoker": None, "noise": None}
    )
    assert np.allclose(fitted.predict_proba(rows).sum(axis=1), 1)
    assert "age is missing" in fitted.rule_list_.clauses[fitted.decision_rule(rows)[0]]


def test_only_the_columns_in_use_are_needed_and_by_name(fitted):
    used = fitted.columns_used_
    assert np.array_equal(
        fitted.predict_proba(X[used[::-1]].assign(extra=1)), fitted.predict_proba(X)
    )
    with pytest.raises(ValueError, match="'age'"):
        fitted.predict(X.drop(columns="age"))
    with pytest.raises(ValueError, match="'age'"):
        fitted.predict(X.assign(age="old"))


def test_a_perfect_predictor_of_a_rare_class_is_found():
    rows = np.random.default_rng(0).random((1000, 8)) < [0.03, *[0.5] * 7]
    clf = quick().fit(rows, rows[:, 0])
    assert len(clf.rule_list_) == 1
    assert np.array_equal(clf.predict(rows), rows[:, 0])


def test_when_nothing_is_frequent_there_is_only_the_default_rule():
    with pytest.warns(UserWarning, match="min_support"):
        clf = BayesianRuleListClassifier(min_support=0.99).fit(X[["colour", "smoker"]], Y)
    assert len(clf.rule_list_) == 0
    assert clf.convergence_.converged
    assert np.allclose(clf.predict_proba(X)[:, 1], (Y == "ill").mean(), atol=0.01)


def test_noise_gives_no_rule():
    rng = np.random.default_rng(0)
    tables = [(rng.integers(4, size=(500, 20)), rng.random(500) < 0.5) for _ in range(4)]
    assert [len(quick().fit(*table).rule_list_) for table in tables] == [0] * 4


def test_one_useful_column_among_useless_ones():
    assert quick().fit(X[["age"]].assign(same=1, empty=None), Y).columns_used_ == ["age"]


def test_dates_and_ordered_categories_get_thresholds():
    days = pd.Series(pd.date_range("2019-01-01", periods=730))
    grades = pd.Categorical(np.tile(list("ECADB"), 146), list("EDCBA"), ordered=True)
    frame = pd.DataFrame({"day": days, "grade": grades})
    y = (days > "2020-01-01") & (frame["grade"] > "C")
    clf = quick().fit(frame, y)
    assert clf.score(frame, y) == 1
    assert "day <= 2020-01-0" in str(clf.rule_list_) or "day > 2020-01-0" in str(clf.rule_list_)


def test_three_classes_on_ten_splits():
    rows, codes = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[codes]
    for seed in range(10):
        train, test, y_train, y_test = train_test_split(rows, names, random_state=seed)
        assert quick().fit(train, y_train).score(test, y_test) > 0.8


def test_the_list_beats_a_tree_of_its_size_and_the_average_beats_both():
    rows, response = make_friedman1(5600, noise=2.0, random_state=1)
    train, test, y_train, y_test = train_test_split(
        rows, response > 16, train_size=600, random_state=0
    )
    clf = quick(draws=200).fit(train, y_train)
    tree = DecisionTreeClassifier(max_leaf_nodes=len(clf.rule_list_) + 1, random_state=0)
    chances = tree.fit(train, y_train).predict_proba(test), clf.predict_proba(test)
    aucs = [roc_auc_score(y_test, p[:, 1]) for p in (*chances, posterior_probabilities(clf, test))]
    assert aucs == sorted(aucs)


def test_tic_tac_toe_gives_the_eight_ways_to_win():
    train, test, y_train, y_test = train_test_split(
        *load_tictactoe(), test_size=0.2, random_state=0
    )
    clf = BayesianRuleListClassifier(random_state=0).fit(train, y_train)
    assert clf.score(test, y_test) == 1
    assert [name.count(" = x") for name in clf.rule_list_.antecedents.names] == [3] * 8


def test_a_ready_pool_and_a_given_prior_are_used_as_they_are():
    pool = mine_antecedents(X, Y, max_cardinality=1)
    columns = pd.DataFrame(pool.matches(X), columns=pool.names)
    prior = {"expected_length": 4, "expected_cardinality": 2, "alpha": [1, 3]}
    mined = quick(antecedents=pool, **prior).fit(X, Y)
    ready = quick(antecedents=Antecedents.from_columns(columns), **prior).fit(columns, Y)
    assert mined.idata_["posterior"].equals(ready.idata_["posterior"])
    assert ready.antecedents_.names == pool.names
    assert all(np.array_equal(ready.prior_[name], value) for name, value in prior.items())


def test_a_seed_fixes_the_fit_and_nothing_of_the_callers_changes():
    def states():
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    rows, labels, before = X.copy(), Y.copy(), states()
    first, second = quick().fit(rows, labels), quick(n_jobs=2).fit(rows, labels)
    assert np.array_equal(first.predict_interval(rows), second.predict_interval(rows))
    assert states() == before
    assert rows.equals(X)
    assert labels.equals(Y)


def test_works_in_searches_pipelines_and_votes():
    search = GridSearchCV(quick(), {"max_rules": [0, 3]}, scoring="roc_auc", cv=2).fit(X, Y)
    assert search.best_params_ == {"max_rules": 3}
    piped = make_pipeline(SimpleImputer(), clone(search.best_estimator_))
    numbers = X.drop(columns="colour")
    vote = VotingClassifier([("piped", piped), ("plain", quick())], voting="soft")
    assert vote.fit(numbers, Y).score(numbers, Y) > 0.75


def test_a_pickle_predicts_in_a_new_process_without_pymc(fitted, tmp_path):
    (tmp_path / "job").write_bytes(pickle.dumps((fitted, X, fitted.predict_proba(X))))
    program = (
        "import pickle, sys; clf, X, expected = pickle.load(open(sys.argv[1], 'rb'));"
        "print((clf.predict_proba(X) == expected).all(), 'pymc' in sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "job"]
    assert subprocess.check_output(command, text=True).split() == ["True", "False"]


@pytest.mark.parametrize(
    "settings",
    [{"max_rules": -1}, {"predict_with": "mode"}, {"alpha": 0}, {"antecedents": ["age > 3"]}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        quick(**settings).fit(X, Y)


def test_a_planted_list_is_recovered_as_rows_are_added():
    few, many = ([distance_to_planted(n_rows, seed) for seed in range(2)] for n_rows in (100, 5000))
    assert np.mean(many) < min(2, np.mean(few) / 2)
