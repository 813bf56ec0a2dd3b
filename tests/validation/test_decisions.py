import numpy as np
import pandas as pd
import pytest
from scipy import stats

from brl_pymc import NaiveBayesClassifier
from brl_pymc.validation.decisions import read_payoffs
from tests.network_examples import clinic

CLASSES = np.array(["no", "yes"])
COSTS = {"treat": {"yes": 1, "no": 4}, "refer": {"no": 2, "yes": 3}, "wait": [0, 10]}


@pytest.fixture(scope="module")
def fitted():
    X, y = clinic(500)
    return NaiveBayesClassifier().fit(X, y), X


def test_the_default_decision_is_the_most_probable_class(fitted):
    model, X = fitted
    np.testing.assert_array_equal(model.decide(X), model.predict(X))


def test_actions_change_at_the_thresholds_that_the_costs_imply(fitted):
    model, X = fitted
    risk = model.predict_proba(X)[:, 1]
    expected = np.select([risk < 2 / 9, risk < 1 / 2], ["wait", "refer"], "treat")
    assert len(set(expected)) == 3
    np.testing.assert_array_equal(model.decide(X, costs=COSTS), expected)
    utilities = -pd.DataFrame({"yes": [1, 3, 10], "no": [4, 2, 0]}, list(COSTS))
    np.testing.assert_array_equal(model.decide(X, utilities), expected)
    np.testing.assert_allclose(model.expected_payoffs(X, costs=COSTS)["wait"], 10 * risk)


def test_the_rows_of_an_array_are_the_actions(fitted):
    model, X = fitted
    decided = model.decide(X, costs=[[0, 9], [1, 0]])
    np.testing.assert_array_equal(decided == "yes", model.predict_proba(X)[:, 1] > 0.1)


def test_a_header_of_text_names_numbered_classes():
    table = pd.DataFrame({"1": [5], "0": [7]}, ["act"])
    assert read_payoffs(np.array([0, 1]), table).values.tolist() == [[7, 5]]


def test_the_chance_that_an_action_is_best_is_the_posterior_mass_of_its_range():
    posterior = stats.beta(4, 8)
    risk = posterior.rvs((20_000, 1), random_state=0)
    payoffs = read_payoffs(CLASSES, costs=COSTS)
    line = payoffs.judge(np.array([[2 / 3, 1 / 3]]), np.stack([1 - risk, risk], axis=-1)).iloc[0]
    assert (line.action, line.expected_cost) == ("refer", pytest.approx(7 / 3))
    mass = posterior.cdf(1 / 2) - posterior.cdf(2 / 9)
    assert line.probability_best == pytest.approx(mass, abs=0.01)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"utilities": COSTS, "costs": COSTS}, "not both"),
        ({"costs": {"treat": {"ill": 1, "no": 0}}}, "a column for each class"),
        ({"costs": {"no": {"treat": 1, "wait": 0}, "yes": {"treat": 0, "wait": 1}}}, "a row for"),
        ({"costs": {"treat": {"yes": 1, "no": 0}, "wait": {"yes": 1}}}, "finite number"),
        ({"costs": {"treat": [1, "much"]}}, "finite number"),
        ({"costs": {"treat": [1, 2, 3]}}, "needs 2 costs"),
        ({"utilities": np.ones((3, 2))}, "name other actions"),
        ({"utilities": pd.DataFrame(1, ["a", "a"], CLASSES)}, "a name of its own"),
    ],
)
def test_a_faulty_table_is_refused(tables, message):
    with pytest.raises(ValueError, match=message):
        read_payoffs(CLASSES, **tables)
