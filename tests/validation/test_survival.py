import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize

from brl_pymc.data.responses import read_times
from brl_pymc.data.weights import read_sampling
from brl_pymc.validation.classes import Classes
from brl_pymc.validation.references import ReferenceRegression
from brl_pymc.validation.survival import Times
from tests.validation.influence import assert_influence_is_the_derivative, scores_of


def cohort(n, decimals=8):
    """Inputs, censored times, the true risks by time 1, and the times without censoring."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    hazards = 0.5 * np.exp(X["a"].to_numpy())
    true, lost = (rng.exponential(scale, n).round(decimals) for scale in (1 / hazards, 1.5))
    y = pd.DataFrame({"time": np.minimum(true, lost), "event": true <= lost})
    return X, y, -np.expm1(-hazards)[:, None], true


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_the_observed_risk_is_kaplan_meiers_with_greenwoods_variance():
    _, y, _, _ = cohort(200, decimals=1)
    curve = stats.ecdf(stats.CensoredData.right_censored(y["time"], ~y["event"])).sf
    ones = np.ones(len(y))
    ours = Times(read_times(y), 1.0).observed(0, ones).estimate(read_sampling(ones, None, "auto"))
    assert ours.value == pytest.approx(1 - curve.evaluate(1))
    half = curve.confidence_interval().high.evaluate(1) - curve.evaluate(1)
    assert stats.norm.ppf(0.975) * ours.variance**0.5 == pytest.approx(half)


def test_censored_rows_give_the_scores_of_the_complete_ones():
    _, y, risks, true = cohort(40_000)
    ones, outcome = np.ones(len(y)), Times(read_times(y), 1.0, threshold=0.3)
    chances, classes = np.hstack([1 - risks, risks]), Classes.read(true <= 1, threshold=0.3)
    complete = scores_of(classes, chances, ones)
    ours = outcome.estimates(risks, read_sampling(ones, None, "auto"))
    for name, value in complete.items():
        assert abs(ours[name].value - value) < 2 * ours[name].variance ** 0.5 < 0.04, name
    curves = (
        each["decision_curve"]
        for each in (outcome.curves(risks, ones), classes.curves(chances, ones))
    )
    assert_allclose(*(curve.loc[:0.8] for curve in curves), atol=0.02)
    known = (y["event"] | (y["time"] > 1)).to_numpy()
    assert scores_of(classes, chances, ones * known)["observed_expected"] > 1.1  # if dropped


def test_each_rows_influence_is_the_derivative_of_the_score():
    _, y, risks, _ = cohort(40, decimals=1)
    weights = np.random.default_rng(0).lognormal(size=40)
    assert_influence_is_the_derivative(Times(read_times(y), 1.0, 0.4), risks, weights)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_horizon_that_no_row_reaches_leaves_only_the_concordance():
    y = pd.DataFrame({"time": [1, 2, 3, 5, 5], "event": [1, 0, 1, 0, 0]})
    risks, ones = np.array([[0.6], [0.5], [0.2], [0.3], [0.1]]), np.ones(5)
    late = Times(read_times(y), 6.0)
    assert pd.Series(scores_of(late, risks, ones)).dropna().to_dict() == {"concordance": 5 / 6}
    assert "earlier horizon" in late.notes()[-1]
    assert Times(read_times(y), 5.0).observed(0, ones).value == pytest.approx(1 - 4 / 5 * 2 / 3)


def test_the_reference_regression_is_coxs():
    X, y, _, _ = cohort(2000)
    inputs = X.clip(*X.quantile([0.005, 0.995]).to_numpy(), axis=1).to_numpy()
    order = np.argsort(-y["time"].to_numpy())

    def partial_likelihood(slopes):
        linear = inputs[order] @ slopes
        return y["event"].to_numpy()[order] @ (np.logaddexp.accumulate(linear) - linear)

    model = ReferenceRegression("times")
    model.settings = (1e-3,)
    ours = np.log(model.fit(X, y).predict(X))
    theirs = inputs @ minimize(partial_likelihood, [0, 0]).x
    assert_allclose(ours - ours.mean(), theirs - theirs.mean(), atol=0.01)
