import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import f_oneway

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier, load
from brl_pymc.data.labels import Design, learn_labels
from brl_pymc.data.weights import widened
from tests.network_examples import clinic

Y = np.arange(100) < 20
NETWORKS = pytest.mark.parametrize(
    "kind", [NaiveBayesClassifier, TANClassifier, MarkovBlanketClassifier]
)


def weighed(y, weights=None, **design):
    return Design(**design).weigh(learn_labels(y, weights))


@pytest.mark.parametrize(
    ("weights", "weight_type", "effective"),
    [
        (np.full(100, 3), "auto", 300),
        (np.full(100, 3), "sampling", 100),
        (np.full(100, 0.3), "auto", 100),
        (np.full(100, 0.3), "counts", 30),
        (np.where(Y, 10, 1), "auto", 100),
        (np.where(Y, 10, 1), "counts", 280),
        (np.tile([1, 3], 50), "auto", 200),
        (np.tile([1, 3], 50), "sampling", 200**2 / 500),
    ],
)
def test_how_many_rows_the_weights_are_worth(weights, weight_type, effective):
    assert weighed(Y, weights, weight_type=weight_type).weights.sum() == pytest.approx(effective)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.floats(1e-6, 1e6), st.integers(2, 4))
def test_sampling_weights_keep_every_weighted_rate_and_add_no_evidence(seed, scale, n_classes):
    rng = np.random.default_rng(seed)
    y, weights, part = np.arange(60) % n_classes, rng.lognormal(size=60), rng.random(60) < 0.5
    labels = weighed(y, scale * weights)
    assert (np.bincount(y, labels.weights) <= np.bincount(y) + 1e-6).all()
    assert_allclose(labels.weights, weighed(y, weights).weights, atol=1e-8)
    held, wanted = (np.bincount(y[part], w[part], n_classes) for w in (labels.weights, weights))
    assert_allclose(labels.to_population(held / held.sum()), wanted / wanted.sum(), atol=1e-6)


def test_a_persons_rows_count_as_one_only_so_far_as_they_agree():
    people = np.repeat(np.arange(100), 1 + np.arange(100) % 5)
    assert weighed(Y[people], groups=people).weights.sum() == pytest.approx(100)
    rng, people = np.random.default_rng(0), np.arange(600) // 6
    y = rng.random(600) < rng.beta(2, 2, 100)[people]
    ratio = f_oneway(*y.reshape(100, 6).astype(float)).statistic
    correlation = (ratio - 1) / (ratio + 5)
    account = weighed(y, groups=people).weighting
    assert account.correlation == pytest.approx(correlation)
    assert account.effective_rows == pytest.approx(600 / (1 + 5 * correlation))
    assert "600 rows in 100 groups" in str(account)


def test_only_a_part_with_heavy_rows_is_widened():
    draws = np.random.default_rng(0).dirichlet([30, 70], (2000, 2))
    parts, weights = np.repeat([0, 1], [10, 90]), np.repeat([4.0, 2 / 3], [10, 90])
    before, after = (
        np.log(d[..., 0] / d[..., 1]).std(axis=0) for d in (draws, widened(draws, parts, weights))
    )
    assert_allclose(after / before, [2**0.5, 1])


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"prevalence": 2}, "between 0 and 1"),
        ({"prevalence": "rare"}, "between 0 and 1"),
        ({"prevalence": {"ill": 0.1}}, "names a class"),
        ({"prevalence": {True: 0.1, False: 0.5}}, "add up to 1"),
        ({"weight_type": "survey"}, "weight_type must be"),
        ({"groups": "patient"}, "one value for each"),
        ({"groups": [None] + [1] * 99}, "missing in 1 of"),
        ({"groups": [1] * 100}, "only one value"),
    ],
)
def test_bad_designs_are_refused(design, message):
    with pytest.raises(ValueError, match=message):
        weighed(Y, **design)


@NETWORKS
def test_a_prevalence_or_weights_by_class_move_the_odds_by_bayes_rule(kind, tmp_path):
    X, y = clinic(600)
    plain, stated = kind().fit(X, y), kind(prevalence=0.02).fit(X, y)
    events = np.asarray(y == plain.classes_[1])
    factor = 0.02 / 0.98 * (1 - events.mean()) / events.mean()
    weighted = kind().fit(X, y, np.where(events, factor, 1))
    stated.save(tmp_path / "model.nc")

    def odds(chances):
        return chances[:, 1] / (1 - chances[:, 1])

    for model in stated, weighted, load(tmp_path / "model.nc"):
        assert model.weighting_.effective_rows == pytest.approx(600)
        assert_allclose(odds(model.predict_proba(X)), factor * odds(plain.predict_proba(X)), 1e-6)
    bounds = [odds(model.predict_interval(X[:3])) for model in (stated, plain)]
    assert_allclose(bounds[0], factor * bounds[1], 1e-6)
    tables = [model.probability_table(model.target_)["upper"][1::2] for model in (stated, plain)]
    assert_allclose(tables[0] / (1 - tables[0]), factor * tables[1] / (1 - tables[1]), 1e-6)


@NETWORKS
def test_copies_of_a_person_teach_a_network_nothing_more(kind):
    X, y = clinic(200)
    people = np.repeat(np.arange(200), 4)
    copied = kind().fit(X.iloc[people], pd.Series(y).iloc[people], groups=people)
    assert_allclose(copied.predict_interval(X[:5]), kind().fit(X, y).predict_interval(X[:5]))


@pytest.mark.filterwarnings("error")
def test_whole_weights_as_large_as_a_surveys_are_questioned():
    weights = np.arange(100) + 500
    with pytest.warns(UserWarning, match="100 rows are taken for 54,950 observations"):
        weighed(Y, weights)
    assert weighed(Y, weights, weight_type="counts").weights.sum() == 54_950
