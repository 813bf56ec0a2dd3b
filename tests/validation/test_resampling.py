import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import (
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier

from brl_pymc import (
    BayesianRuleListClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    compare,
    load_titanic,
    validate,
)
from tests.network_examples import clinic

QUIET = {"progress": False, "references": False}


class Spy(ClassifierMixin, BaseEstimator):
    """Another library's classifier, which records the rows of each fit."""

    fits = ()

    def __init__(self, needs_first_row=False):
        self.needs_first_row = needs_first_row

    def fit(self, X, y, groups=None):
        Spy.fits += ((X.index.to_numpy(), groups),)
        if self.needs_first_row and 0 not in X.index:
            raise ValueError("Row 0 is absent.")
        self.model_ = NaiveBayesClassifier().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


@pytest.fixture(autouse=True)
def _forget():
    Spy.fits = ()


def test_cross_validation_agrees_with_scikit_learn():
    X, y = clinic(300)
    model, folds = NaiveBayesClassifier(), StratifiedKFold(4, shuffle=True, random_state=0)
    counted = []
    result = validate(model, X, y, folds=4, progress=lambda *done: counted.append(done))
    scores = result.metrics
    aucs = cross_val_score(model, X, y, cv=folds, scoring="roc_auc")
    risks = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    assert_allclose(result.refits["auc"], aucs)
    assert scores.loc["auc", "estimate"] == pytest.approx(aucs.mean())
    assert scores.loc["brier", "estimate"] == pytest.approx(brier_score_loss(y, risks))
    apparent = roc_auc_score(y, result.model.predict_proba(X)[:, 1])
    assert scores.loc["auc", "apparent"] == pytest.approx(apparent)
    assert (scores.loc["auc", ["tree", "logistic"]] > 0.75).all()
    assert counted == [(done, 5) for done in range(6)]
    assert not hasattr(model, "classes_")


def test_the_bootstrap_subtracts_the_mean_optimism_and_tracks_each_row():
    X, y = clinic(200)
    result = validate(Spy(), X, y, method="bootstrap", resamples=6, **QUIET)
    y, optimism, refitted = pd.Series(y), [], []
    for rows, _ in Spy.fits[1:]:
        risks = NaiveBayesClassifier().fit(X.loc[rows], y[rows]).predict_proba(X)[:, 1]
        optimism.append(roc_auc_score(y[rows], risks[rows]) - roc_auc_score(y, risks))
        refitted.append(risks)
    auc, own = result.metrics.loc["auc"], result.model.predict_proba(X)[:, 1]
    assert auc["estimate"] == pytest.approx(auc["apparent"] - np.mean(optimism))
    rows, refitted = result.stability.rows, np.array(refitted)
    assert_allclose(rows["movement"], np.abs(refitted - own).mean(axis=0))
    assert_allclose(rows["highest"], refitted.max(axis=0))
    assert_allclose(rows["decision_changes"], ((refitted > 0.5) != (own > 0.5)).mean(axis=0))


def test_groups_stop_a_model_from_scoring_on_people_that_it_remembers():
    rng, people = np.random.default_rng(0), np.arange(600) // 4
    X, y = rng.normal(size=(150, 3))[people], (rng.random(150) < 0.5)[people]
    model = KNeighborsClassifier(1)
    assert validate(model, X, y, **QUIET).metrics.loc["auc", "estimate"] > 0.95
    _, low, high = validate(model, X, y, groups=people, **QUIET).metrics.iloc[0, :3]
    assert low < 0.5 < high
    assert compare(X, y, groups=people, models={"m": model}).loc["m", "auc"] < 0.6


def test_the_bootstrap_draws_whole_groups_and_tells_their_copies_apart():
    X, y = clinic(120)
    people = np.random.default_rng(0).integers(30, size=120)
    validate(Spy(), X, y, groups=people, method="bootstrap", resamples=2, **QUIET)
    rows, groups = Spy.fits[1]
    for copy in np.unique(groups):
        own = rows[groups == copy]
        assert own.tolist() == np.flatnonzero(people == people[own[0]]).tolist()
    assert len(np.unique(groups)) == len(np.unique(people)) > len(np.unique(people[rows]))


def test_in_time_order_no_fit_sees_the_future():
    X, y = clinic(300)
    days = pd.Timestamp("2020") + pd.to_timedelta(np.arange(300) * 7 % 40, "D")
    result = validate(Spy(), X, y, time=days, folds=3, **QUIET)
    assert len(Spy.fits) == 4
    for rows, _ in Spy.fits[1:]:
        assert days[rows].max() < days.delete(rows).min()
    assert result.calibration["rows"].sum() == 300 - len(Spy.fits[1][0])


def test_a_table_of_counts_validates_like_its_rows():
    X, y = load_titanic()
    table = X.assign(y=y).value_counts().loc[lambda counts: counts > 0].reset_index()
    model = NaiveBayesClassifier()
    counted = validate(model, table[X.columns], table["y"], sample_weight=table["count"], **QUIET)
    assert_allclose(counted.metrics, validate(model, X, y, **QUIET).metrics, atol=0.03)
    assert counted.stability.rows.index.equals(table.index)


def test_a_stated_prevalence_holds_for_the_scores_and_the_references():
    X, y = clinic(600)
    result = validate(NaiveBayesClassifier(prevalence=0.05), X, y, folds=3, progress=False)
    assert_allclose(result.metrics.loc["observed_expected", ["tree", "logistic"]], 1, atol=0.2)
    assert result.decision_curve["all"].iloc[0] == pytest.approx(0.05, abs=0.001)


def test_a_failed_refit_and_a_fold_of_one_class_lose_nothing_else():
    X, y = clinic(200)
    with pytest.warns(UserWarning, match="1 of 4 refits failed.*Row 0 is absent"):
        result = validate(Spy(needs_first_row=True), X, y, folds=4, by=X.columns[0], **QUIET)
    assert result.metrics.loc["auc", "estimate"] == pytest.approx(result.refits["auc"].mean())
    assert result.refits["auc"].notna().sum() == 3
    site = np.where((np.arange(200) < 100) & (y == y[0]), 0, 1 + np.arange(200) % 2)
    result = validate(NaiveBayesClassifier(), X, y, groups=site, **QUIET)
    assert "In 1 of 3 refits the left-out rows cannot give auc." in result.notes
    assert result.metrics.loc["auc"].notna().all()


@pytest.mark.filterwarnings("ignore:2 of 2 refits", "error::RuntimeWarning")
def test_if_every_refit_fails_the_figures_are_blank(tmp_path):
    X, y = clinic(100)
    result = validate(NaiveBayesClassifier(), X, y, groups=y, progress=False)
    assert result.metrics["estimate"].isna().all()
    assert "one class only" in result.report(tmp_path / "page.html").html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "loo"}, "method must be"),
        ({"folds": 1}, "folds must be"),
        ({"method": "bootstrap", "time": np.arange(50)}, "order in time"),
        ({"time": np.zeros(50)}, "No rows come later"),
        ({"sample_weight": 1e6 + np.arange(50)}, "weight_type='sampling'"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        validate(NaiveBayesClassifier(), *clinic(50), **options, **QUIET)


def test_tasks_on_dask_give_the_same_figures():
    distributed, joblib = pytest.importorskip("distributed"), pytest.importorskip("joblib")
    X = np.random.default_rng(0).normal(size=(100, 2))
    given = LogisticRegression(), X, X.sum(axis=1) + np.arange(100) % 3 > 1
    options = {"folds": ShuffleSplit(3, test_size=0.3, random_state=0), **QUIET}
    client = distributed.Client(processes=False, n_workers=1, dashboard_address=None)
    with client, joblib.parallel_config("dask"):
        spread = validate(*given, n_jobs=2, **options)
    assert_allclose(spread.metrics, validate(*given, **options).metrics)


@pytest.mark.filterwarnings("ignore:NOT converged")
def test_a_true_rule_comes_back_and_an_edited_list_keeps_its_rules(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)).round(2), columns=["dose", "noise", "more"])
    y = rng.random(400) < np.where(X["dose"] > 0.5, 0.9, 0.1)
    model = BayesianRuleListClassifier(draws=50, proposals_per_draw=100, n_jobs=1)
    result = validate(model, X, y, folds=2, **QUIET)
    assert result.stability.columns["refits"].idxmax() == "dose"
    assert result.stability.rules["twin"].iloc[0] == 1
    page = result.report(tmp_path / "page.html").html
    order = ["The list", "How well it does", "Whom it fails", "How stable it is", "Convergence"]
    places = [page.index(f"<h2>{heading}</h2>") for heading in order]
    assert places == sorted(places)
    edited = validate(result.model.with_rules(["noise > 0"]), X, y, folds=2, **QUIET)
    assert edited.metrics.loc["auc", "estimate"] < 0.6
    assert edited.stability.rules["same"].tolist() == [1]


@pytest.mark.filterwarnings("ignore:NOT converged")
def test_a_lists_bootstrap_finds_no_rules_in_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)).round(2), columns=["dose", "noise", "more"])
    y = rng.random(300) < np.where(X["dose"] > 0, 0.8, 0.2)
    model = BayesianRuleListClassifier(draws=50, proposals_per_draw=100, n_jobs=1)
    result = validate(model, X, y, method="bootstrap", resamples=3, **QUIET)
    assert result.stability.columns.index.tolist() == ["dose"]


def test_the_bootstrap_takes_away_what_an_overfitted_network_makes_of_noise():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(1500, 8)), rng.random(1500) < 0.5
    result = validate(TANClassifier(), X, y, method="bootstrap", resamples=10, **QUIET)
    _, low, high, apparent = result.metrics.loc["auc"]
    assert low < 0.5 < high < apparent - 0.08
