import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.model_selection import KFold, cross_val_predict

from brl_pymc import evaluate, validate
from brl_pymc.data.responses import read_counts, read_numbers
from brl_pymc.validation.numeric import Counts, Numbers
from tests.validation.influence import assert_influence_is_the_derivative, scores_of


def numbers(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    return X, pd.Series(50 + 2 * X["a"] + rng.normal(size=n), name="cost"), rng.lognormal(size=n)


def counts(n):
    rng = np.random.default_rng(0)
    rates, years = rng.choice([0.2, 0.5, 1, 3], n), rng.uniform(0.5, 4, n)
    predicted = np.column_stack([rates, stats.poisson(rates * years).ppf([[0.025], [0.975]]).T])
    y = rng.poisson(1.2 * rates**0.8 * years)
    return Counts(read_counts(y, years)), predicted, rng.lognormal(size=n)


def test_scores_of_numbers_agree_with_scikit_learn_and_scipy():
    X, y, w = numbers(200)
    model = LinearRegression().fit(X[:10], y[:10])
    means, weights = model.predict(X), {"sample_weight": w}
    theirs = {
        "r_squared": metrics.r2_score(y, means, **weights),
        "rmse": metrics.root_mean_squared_error(y, means, **weights),
        "mae": metrics.mean_absolute_error(y, means, **weights),
        "calibration_slope": LinearRegression().fit(means[:, None], y, w).coef_[0],
        "calibration_intercept": np.average(y - means, weights=w),
    }
    ours = evaluate(model, X, y, **weights).metrics["estimate"]
    assert ours.dropna().to_dict() == pytest.approx(theirs)
    few = evaluate(model, X[:8], y[:8]).metrics.loc["calibration_intercept", ["lower", "upper"]]
    assert_allclose(few, stats.ttest_1samp((y - means)[:8], 0).confidence_interval())


def test_scores_of_counts_agree_with_scikit_learn():
    outcome, predicted, w = counts(300)
    (y, years), (rates, low, high) = outcome.response.values.T, predicted.T
    line = PoissonRegressor(alpha=0, tol=1e-10).fit(np.log(rates)[:, None], y / years, w * years)
    of_rates = {"sample_weight": w * years, "power": 1}
    theirs = {
        "deviance_explained": metrics.d2_tweedie_score(y / years, rates, **of_rates),
        "deviance": metrics.mean_poisson_deviance(y, rates * years, sample_weight=w),
        "rmse": metrics.root_mean_squared_error(y, rates * years, sample_weight=w),
        "mae": metrics.mean_absolute_error(y, rates * years, sample_weight=w),
        "calibration_slope": line.coef_[0],
        "observed_expected": w @ y / (w @ (rates * years)),
        "coverage": np.average((low <= y) & (y <= high), weights=w),
        "interval_width": np.average(high - low, weights=w),
    }
    assert scores_of(outcome, predicted, w) == pytest.approx(theirs, abs=1e-6)


def test_each_rows_influence_is_the_derivative_of_the_score():
    assert_influence_is_the_derivative(*counts(30))
    X, y, w = numbers(30)
    predicted = 50 + X[["a"]].to_numpy() + [0, -2, 2]
    assert_influence_is_the_derivative(Numbers(read_numbers(y)), predicted, w)


def test_cross_validation_agrees_with_scikit_learn_and_ranks_the_references():
    X, y, _ = numbers(300)
    result = validate(LinearRegression(), X, y, folds=KFold(3), progress=False)
    line = result.metrics.loc["r_squared"]
    left_out = cross_val_predict(LinearRegression(), X, y, cv=KFold(3))
    assert line["estimate"] == pytest.approx(metrics.r2_score(y, left_out))
    assert line["linear"] == pytest.approx(line["estimate"], abs=0.005)
    assert 0.6 < line["tree"] < line["linear"]


def test_a_missed_subgroup_is_found_and_a_skewed_outcome_raises_no_alarm():
    X, y, skewed = numbers(1000)
    model = LinearRegression().fit(X[["a"]], y)
    model.predict = lambda rows: 50 + 2 * rows["a"]
    assert evaluate(model, X, y + 0.5 * (X["b"] > 0.6)).misses["subgroup"][0].startswith("b >")
    X = X.assign(
        **{f"ward {n}": np.random.default_rng(n).integers(40, size=1000) for n in range(9)}
    )
    X = X.astype(dict.fromkeys(X.columns[3:], "category"))
    y = 50 + 2 * X["a"] + skewed**1.5 - np.exp(1.125)
    assert evaluate(model, X, y).misses["p_value"].min() > 0.05


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_what_the_rows_cannot_show_is_blank():
    X, y, _ = numbers(20)
    model = LinearRegression().fit(X, y)
    scores = evaluate(model, X[:1], y[:1]).metrics
    assert scores["estimate"].dropna().index.tolist() == ["rmse", "mae", "calibration_intercept"]
    assert scores["upper"].isna().all()
    none = scores_of(Counts(read_counts(np.zeros(5))), counts(5)[1], np.ones(5))
    assert none["observed_expected"] == 0
    assert np.isnan([none["deviance_explained"], none["calibration_slope"]]).all()
    with pytest.raises(ValueError, match="threshold does not apply to a model of numbers"):
        evaluate(model, X, y, threshold=0.5)
