import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteMLE
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from brl_pymc import (
    MarkovBlanketClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    allow_unfamiliar_rows,
)
from tests.network_examples import clinic, with_gaps

KINDS = [NaiveBayesClassifier, TANClassifier, MarkovBlanketClassifier]


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def mixed():
    X, y = clinic(600)
    rng = np.random.default_rng(1)
    X["marker"] = rng.normal(size=600) + 2 * (y == "yes")
    X["fever"] = X.fever == "yes"
    return X, y


def assert_same_model(first, second, rows):
    assert first.edges_ == second.edges_
    np.testing.assert_allclose(first.predict_proba(rows), second.predict_proba(rows))


def test_the_worked_example():
    a = [1] * 3 + [0] * 6 + [1] * 3 + [0] * 2
    b = [1] * 2 + [0] * 7 + [1] * 3 + [0] * 2
    model = NaiveBayesClassifier(parameters="mle").fit(np.c_[a, b], [0] * 9 + [1] * 5)
    np.testing.assert_allclose(model.predict_proba([[1, 1]]), [[10 / 37, 27 / 37]])


@pytest.mark.parametrize("parameters", ["bayes", "mle"])
def test_tables_and_predictions_agree_with_pgmpy(kind, parameters):
    X, y = clinic(800)
    model = kind(parameters=parameters).fit(X, y)
    prior = DiscreteBayesianEstimator(prior_type="BDeu", equivalent_sample_size=2)
    peer = DiscreteBayesianNetwork(model.edges_)
    peer.fit(
        X[model.columns_used_].assign(ill=y), prior if parameters == "bayes" else DiscreteMLE()
    )
    for name in model.network_.names:
        table = model.probability_table(name).probability.reset_index()
        for cell in table.to_dict("records"):
            assert cell.pop("probability") == pytest.approx(peer.get_cpds(name).get_value(**cell))
    rows = X[model.columns_used_][:5]
    np.testing.assert_allclose(model.predict_proba(rows), peer.predict_probability(rows))


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks(kind):
    check_estimator(kind())


def test_booleans_are_zeros_and_ones(kind, mixed):
    X, y = mixed
    assert_same_model(kind().fit(X, y), kind().fit(X.astype({"fever": int}), y), X)


def test_shuffled_columns_give_the_same_model_even_with_ties(kind, mixed):
    X, y = mixed
    X = X.assign(twin=X.cough, triplet=X.cough)
    assert_same_model(kind().fit(X, y), kind().fit(X.iloc[::-1, ::-1], y[::-1]), X)


def test_whole_weights_are_repeated_rows(kind, mixed):
    X, y = mixed
    weights = np.random.default_rng(0).integers(4, size=len(X))
    rows = X.index.repeat(weights)
    assert_same_model(kind().fit(X, y, weights), kind().fit(X.loc[rows], y[rows]), X)


def test_fractional_counts_are_exact_and_negative_ones_refused(kind, mixed):
    X, y = mixed
    model = kind(weight_type="counts").fit(X, y, np.full(600, 0.7))
    assert model.probability_table("ill")["count"].sum() == pytest.approx(420)
    with pytest.raises(ValueError, match="negative"):
        kind(weight_type="counts").fit(X, y, np.full(600, -1))


def test_a_row_with_gaps_counts_wherever_it_can(kind, mixed):
    X, y = mixed
    X = with_gaps(X, 0.1).astype(object)
    X.loc[0, "marker"], X.loc[1, "marker"] = None, pd.NA
    table = kind().fit(X, y).probability_table("marker")
    assert table["count"].sum() == len(X.assign(ill=y)[table.index.names].dropna())


@allow_unfamiliar_rows()
@pytest.mark.filterwarnings("ignore:Column")
def test_an_unseen_category_is_missing_and_all_missing_is_the_prior(kind, mixed):
    X, y = mixed
    model = kind().fit(X, y)
    unseen, missing = (model.predict_proba(X.assign(cough=value)) for value in ("odd", None))
    np.testing.assert_array_equal(unseen, missing)
    assert not np.allclose(missing, model.predict_proba(X))
    nothing = model.predict_proba(dict.fromkeys(X.columns))
    assert nothing[0, 1] == pytest.approx((y == "yes").mean(), abs=0.005)


def test_a_row_that_rules_out_every_class_gets_the_prior():
    y = np.array([0] * 30 + [1] * 10)
    for kind in (NaiveBayesClassifier, TANClassifier):
        model = kind(parameters="mle").fit(np.c_[y, y], y)
        np.testing.assert_allclose(model.predict_proba([[0, 1], [1, 1]]), [[0.75, 0.25], [0, 1]])


@pytest.mark.parametrize("labels", [["c", "a", "b"], [True, False, False], [7, -1, 3]])
def test_labels_come_back_as_they_were(kind, labels):
    X, y = load_wine(return_X_y=True)
    y = np.array(labels)[y]
    model = kind().fit(X, y)
    assert model.classes_.tolist() == sorted(set(labels))
    assert model.predict(X).dtype.kind in (y.dtype.kind, "O")
    assert model.score(X, y) > 0.9


def test_useless_columns_are_ignored(kind, mixed):
    X, y = mixed
    model = kind().fit(X[["marker"]].assign(same="x", one=1, empty=np.nan, none=None), y)
    assert_same_model(model, kind().fit(X[["marker"]], y), X)


def test_columns_are_matched_by_name_and_arrays_by_position(kind, mixed):
    X, y = mixed
    model = kind().fit(X, y)
    expected = model.predict_proba(X)
    for same in (X.iloc[:, ::-1].assign(extra=1), X.to_numpy(), pl.from_pandas(X)):
        np.testing.assert_array_equal(model.predict_proba(same), expected)
    np.testing.assert_allclose(kind().fit(X.to_numpy(), y).predict_proba(X), expected)
    with pytest.raises(ValueError, match="'marker'"):
        model.predict(X.drop(columns="marker"))
    with pytest.raises(ValueError, match="expecting 8 features"):
        model.predict(X.to_numpy()[:, 1:])


def test_a_changed_type_gives_the_same_answer_or_names_the_column(kind, mixed):
    X, y = mixed
    model = kind().fit(X, y)
    for same in (X.astype({"fever": float}), X.astype({"marker": str})):
        np.testing.assert_array_equal(model.predict_proba(same), model.predict_proba(X))
    with pytest.raises(ValueError, match="'marker'"):
        model.predict(X.assign(marker="high"))


def test_unusable_training_data_is_refused(kind, mixed):
    X, y = mixed
    cases = {
        "one class": (X, np.zeros(600)),
        "continuous": (X, np.arange(600)),
        "no rows": (X[:0], y[:0]),
        "duplicate": (X[["age", "age"]], y),
        "missing": (X, y.mask(X.fever)),
        "Sparse": (sparse.eye(600), y),
    }
    for message, data in cases.items():
        with pytest.raises((ValueError, TypeError), match=message):
            kind().fit(*data)


def test_nothing_of_the_callers_changes(kind, mixed):
    X, y = mixed
    before = X.copy(), y.copy(), random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    model = kind().fit(X, y)
    model.predict_interval(X[:2]), model.importance()
    assert X.equals(before[0])
    assert y.equals(before[1])
    assert (random.getstate(), pickle.dumps(np.random.get_state())) == before[2:]  # noqa: NPY002


def test_works_in_searches_pipelines_and_votes(mixed):
    votes = VotingClassifier([(kind.__name__, kind()) for kind in KINDS], voting="soft")
    grid = {"votingclassifier__TANClassifier__bins": [2, 4]}
    search = GridSearchCV(make_pipeline(votes), grid, scoring="roc_auc", cv=2).fit(*mixed)
    assert search.best_score_ > 0.9


def test_every_split_beats_the_majority_class(kind, mixed):
    X, y = mixed
    scores = cross_val_score(kind(), X, y, cv=ShuffleSplit(10, test_size=0.3, random_state=0))
    assert scores.min() > y.value_counts(normalize=True).max() + 0.1


def test_a_pickle_predicts_in_a_new_process_without_the_heavy_imports(mixed, tmp_path):
    X, y = mixed
    X["smoker"] = pd.Categorical(np.where(X.smoker == "yes", 10, 20))
    models = [kind().fit(X, y) for kind in KINDS]
    (tmp_path / "all").write_bytes(pickle.dumps((X, [(m, m.predict_proba(X)) for m in models])))
    script = (
        "import pickle, sys; X, pairs = pickle.load(open(sys.argv[1], 'rb'));"
        "assert all((model.predict_proba(X) == p).all() for model, p in pairs);"
        "assert not {'pymc', 'numba', 'matplotlib', 'arviz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "all"], check=True)
