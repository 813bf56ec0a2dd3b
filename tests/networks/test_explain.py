import numpy as np
import pytest
from scipy.stats import entropy

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from tests.network_examples import clinic, joint


def test_importance_agrees_with_the_joint_distribution():
    model = MarkovBlanketClassifier().fit(*clinic())
    cells, table = joint(model.network_), model.importance()

    def bits(*nodes):
        return entropy(np.einsum(cells, range(5), nodes).ravel(), base=2)

    for node, name in enumerate(model.columns_used_, 1):
        rest = {1, 2, 3, 4} - {node}
        alone = bits(0) + bits(node) - bits(0, node)
        given = bits(0, *rest) - bits(*rest) - bits(*range(5)) + bits(1, 2, 3, 4)
        np.testing.assert_allclose(table.loc[name].iloc[1:], [alone, given], atol=0.005)
    assert table.importance.is_monotonic_decreasing
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[list(model.feature_names_in_).index("noise")] == 0


def test_two_inputs_share_a_prediction_as_shapley_says():
    X, y = clinic(500)
    model = NaiveBayesClassifier().fit(X[["cough", "fever"]], y)
    rows = [{"cough": c, "fever": f} for c in (None, "yes") for f in (None, "no")]
    neither, fever, cough, both = model.predict_proba(rows)[:, 1]
    shares = model.explain(rows[-1])["yes"]
    assert shares["(prior)", ""] == pytest.approx(neither)
    assert shares["cough", "yes"] == pytest.approx((cough - neither + both - fever) / 2)


def test_shares_add_up_to_the_prediction_and_a_gap_has_none():
    X, y = clinic(500)
    X = X.assign(more=X.age[::-1].to_numpy())
    model = TANClassifier().fit(X, y)
    row = X[:1].assign(smoker=None)
    shares = model.explain(row.iloc[0])
    np.testing.assert_allclose(shares.sum(), model.predict_proba(row)[0])
    assert not shares.loc["smoker", "(unknown)"].any()
    with pytest.raises(ValueError, match="one row"):
        model.explain(X)


def test_a_wide_network_still_ranks_every_input():
    X = np.random.default_rng(0).integers(2, size=(300, 400))
    table = NaiveBayesClassifier().fit(X, X[:, 321]).importance()
    assert table.index[0] == "x321"
    assert table.importance.sum() == pytest.approx(1)
    assert (table.alone.count(), table.given_others.count()) == (400, 100)
