import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from tests.network_examples import clinic, with_gaps


def test_a_table_has_counts_and_beta_intervals():
    X, y = clinic(200)
    line = NaiveBayesClassifier().fit(X, y).probability_table("age", 0.9).loc["yes", "old"]
    count, total = ((X.age == "old") & (y == "yes")).sum(), (y == "yes").sum()
    posterior = stats.beta(count + 1 / 3, total - count + 2 / 3)
    np.testing.assert_allclose(line, [count, total, posterior.mean(), *posterior.interval(0.9)])


def test_prediction_intervals_agree_with_draws_from_scipy():
    X, y = clinic(80)
    counts = pd.crosstab(y, X.fever).to_numpy()
    ill = stats.beta(*counts.sum(axis=1)[::-1] + 1).rvs(100_000, random_state=0)
    fever = [
        stats.beta(*row[::-1] + 0.5).rvs(100_000, random_state=i + 1)
        for i, row in enumerate(counts)
    ]
    given_fever = ill * fever[1] / (ill * fever[1] + (1 - ill) * fever[0])
    model = NaiveBayesClassifier().fit(X[["fever"]], y)
    found = model.predict_interval(pd.DataFrame({"fever": ["yes", None, "yes"]}))[:, 1]
    expected = np.quantile([given_fever, ill, given_fever], [0.025, 0.975], axis=1).T
    np.testing.assert_allclose(found, expected, atol=0.015)


def test_a_rows_interval_does_not_depend_on_the_other_rows():
    X, y = clinic(500)
    model, rows = TANClassifier().fit(X, y), with_gaps(X[:20], 0.3)
    intervals, point = model.predict_interval(rows), model.predict_proba(rows)
    np.testing.assert_allclose(model.predict_interval(rows[7:8]), intervals[7:8])
    assert ((intervals[..., 0] < point) & (point < intervals[..., 1])).all()


def test_a_combination_never_seen_gets_a_wide_interval():
    values = [f"v{row % 60}" for row in range(480)]
    model = TANClassifier().fit(pd.DataFrame({"a": values, "b": values}), np.arange(480) < 240)
    lower, upper = model.predict_interval(pd.DataFrame({"a": ["v1"], "b": ["v2"]}))[0, 0]
    assert lower < 0.01 < 0.99 < upper


def test_the_pymc_model_has_the_posterior_that_is_drawn():
    X, y = clinic(300)
    fitted = MarkovBlanketClassifier().fit(X, y)
    model, draws = fitted.to_pymc(), fitted.sample_posterior(random_state=0).posterior
    network = fitted.network_
    free = model.free_RVs
    log_density = model.logp(jacobian=False)
    differences = []
    for draw in range(3):
        tables = [draws[variable.name][0, draw].to_numpy() for variable in free]
        point = {
            model.rvs_to_values[v]: np.log(t[..., :-1]) - np.log(t).mean(axis=-1, keepdims=True)
            for v, t in zip(free, tables, strict=True)
        }
        exact = sum(
            ((network.concentration(i) - 1) * np.log(t)).sum() for i, t in enumerate(tables)
        )
        differences.append(log_density.eval(point, mode="FAST_COMPILE") - exact)
    np.testing.assert_allclose(differences, differences[0])
    for name, table in zip(network.names, network.probabilities, strict=True):
        np.testing.assert_allclose(draws[f"p_{name}"].mean(["chain", "draw"]), table, atol=0.01)


def test_draws_with_rows_serve_predictive_checks_and_loo():
    X, y = clinic(400)
    model = TANClassifier().fit(X, y)
    rows = with_gaps(X[:60], 0.1)
    idata, point = model.sample_posterior(rows, y[:60], random_state=0), model.predict_proba(rows)
    replicated = idata.posterior_predictive["y"].mean(["chain", "draw"])
    np.testing.assert_allclose(replicated, point[:, 1], atol=0.07)
    in_sample = np.log(point[np.arange(60), idata.observed_data["y"]]).sum()
    assert in_sample - 6 < az.loo(idata).elpd < in_sample


def test_bad_requests_are_refused():
    X, y = clinic(50)
    model = NaiveBayesClassifier().fit(X, y, sample_weight=np.linspace(0.1, 0.9, 50))
    with pytest.raises(ValueError, match="fractional weights"):
        model.to_pymc()
    with pytest.raises(ValueError, match=r"did not see.*'maybe'"):
        model.sample_posterior(X[:1], ["maybe"])
    with pytest.raises(ValueError, match="fewer draws"):
        model.sample_posterior(draws=10**8)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(X, 95)
