import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_validate

from brl_pymc import BayesianRuleListClassifier, NaiveBayesClassifier, compare
from brl_pymc.validation.references import ReferenceTree
from tests.network_examples import clinic, with_gaps


def test_scores_agree_with_scikit_learn():
    X, y = load_wine(return_X_y=True)
    line = compare(X[:, :3], y, models=["naive-bayes"]).loc["naive-bayes"]
    scoring = {"auc": "roc_auc_ovr", "accuracy": "accuracy", "log_loss": "neg_log_loss"}
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    peer = cross_validate(NaiveBayesClassifier(), X[:, :3], y, cv=folds, scoring=scoring)
    for score in scoring:
        by_fold = np.abs(peer[f"test_{score}"])
        assert line[score] == pytest.approx(by_fold.mean())
        assert line[f"{score}_se"] == pytest.approx(by_fold.std(ddof=1) / 5**0.5)


@pytest.mark.filterwarnings("ignore")
def test_all_five_learn_from_a_raw_table(monkeypatch):
    def short_run(random_state):
        return BayesianRuleListClassifier(
            draws=50, proposals_per_draw=200, chains=2, n_jobs=1, random_state=random_state
        )

    monkeypatch.setattr("brl_pymc.estimators.compare.BayesianRuleListClassifier", short_run)
    X, y = clinic(600)
    finished = []
    table = compare(with_gaps(X, 0.05), y, folds=2, progress=finished.append)
    names = ["rule-list", "naive-bayes", "tan", "markov-blanket", "decision-tree"]
    assert table.index.tolist() == finished[::2] == names
    assert (table.auc > 0.8).all()


def test_weights_count_in_the_fit_and_in_the_scores():
    X = np.tile([[0], [1]], (100, 1))
    truthful = np.arange(200) < 100
    y = np.where(truthful, X[:, 0], 1 - X[:, 0])
    table = compare(X, y, sample_weight=np.where(truthful, 9, 1), models=["tan", "decision-tree"])
    np.testing.assert_allclose(table.accuracy, 0.9, atol=0.02)


@pytest.mark.filterwarnings("ignore:The least populated")
def test_a_class_of_one_row_and_a_warning_are_handled():
    X, y = clinic(200)
    y[0] = "odd"
    with pytest.warns(UserWarning, match=r"tan: .*left out 'id'"):
        table = compare(X.assign(id=[f"row {i}" for i in range(200)]), y, models=["tan"])
    assert np.isfinite(table).all(axis=None)


def test_bad_requests_are_refused():
    X, y = clinic(12)
    with pytest.raises(ValueError, match="no model 'forest'"):
        compare(X, y, models=["forest"])
    with pytest.raises(ValueError, match="at least 10 rows each"):
        compare(X, y, folds=10)


def test_the_tree_stays_small_on_noise_and_is_never_certain():
    X = np.random.default_rng(0).normal(size=(500, 20))
    X[0, 0], X[1, 1] = np.inf, np.nan
    tree = ReferenceTree().fit(X, X[:, 5] > 0)
    assert tree.columns_used_ == ["x5"]
    assert 0 < tree.predict_proba(X).min() < 0.01
    assert len(ReferenceTree().fit(X, np.arange(500) % 2).columns_used_) <= 3
