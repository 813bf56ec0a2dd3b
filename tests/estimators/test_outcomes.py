"""The regressor and the survival estimator, as their users meet them."""

import json
import pickle
import sqlite3
import warnings
from contextlib import closing
from copy import copy

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp
from sklearn.utils.estimator_checks import check_estimator

import brl_pymc
from brl_pymc.families.family import log_density
from brl_pymc.posterior.family_draws import FamilyDraws
from tests.outcomes import FAMILIES, estimator, fitted, outcome, table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
EACH = pytest.mark.parametrize("family", FAMILIES)
X_NEW, EFFECT = table(4000, seed=1)


def printed_figure(model, X):
    return model.predict_risk(X) if hasattr(model, "horizon") else model.predict(X)


def test_the_regressor_passes_scikit_learns_checks():
    check_estimator(estimator("normal", chains=1, draws=10, proposals_per_draw=50, falling=False))


def test_a_default_fit_converges():
    X, effect = table(300)
    model = brl_pymc.BayesianRuleListSurvival(random_state=0).fit(X, outcome("survival", effect)[0])
    assert model.convergence_.converged
    assert model.score(X_NEW, outcome("survival", EFFECT)[0]) > 0.66
    assert model.horizon_ in (1, 1.5)


@EACH
@pytest.mark.parametrize("predict_with", ["list", "posterior"])
def test_predictions_and_intervals_are_near_the_truth(family, predict_with):
    model = copy(fitted(family)[0]).set_params(predict_with=predict_with)
    y, truth = outcome(family, EFFECT, seed=1)
    assert np.abs(printed_figure(model, X_NEW) - truth).mean() < 0.2 * truth.std()
    low, high = model.predict_interval(X_NEW).T
    assert np.mean((low <= truth) & (truth <= high)) > 0.5
    assert model.columns_used_ == ["age", "ward"] or predict_with == "posterior"
    if family != "survival":
        y, exposure = y.to_numpy().T if family == "poisson" else (y, None)
        low, high = model.predict_interval(X_NEW, exposure, of="outcome").T
        assert 0.93 < np.mean((low <= y) & (y <= high)) < 0.985
        assert (model.rule_list_.scores is not None) == (family == "ranked")


@pytest.mark.parametrize("wild", [1e9, -40, 12])
def test_a_wild_value_earns_no_rule(wild):
    _, X, y = fitted("normal")
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = estimator("normal").fit(X, y.mask(y.index == 7, wild))
    assert any("1 row was left out" in str(each.message) for each in caught) == (wild != 12)
    assert ("left out" in str(model.rule_list_)) == (wild != 12)
    assert model.rule_list_.rows.min() > 100
    assert np.abs(model.predict(X_NEW) - 5 - EFFECT).max() < 0.3


def test_a_few_extreme_values_that_a_rule_explains_are_kept():
    X, effect = table(1000)
    rare = X["flagged"] = X.index % 200 == 0
    model = estimator("normal").fit(X, outcome("normal", effect)[0] + 1000 * rare)
    assert_allclose(model.predict(X[rare]), 1005, 0.02)


@pytest.mark.parametrize("kind", ["lognormal", "mostly zero", "overdispersed"])
def test_long_tailed_noise_earns_no_rule(kind):
    X, rng = table(600)[0], np.random.default_rng(1)
    y = rng.lognormal(0, 1.2, 600) * (rng.random(600) < (0.1 if kind == "mostly zero" else 1))
    counts = kind == "overdispersed"
    y = rng.poisson(rng.gamma(0.5, 10, 600)) if counts else y
    model = estimator("poisson" if counts else "normal").fit(X, y)
    assert len(model.rule_list_) == 0
    assert_allclose(model.predict(X[:1]), y.mean(), 0.05)


def test_rows_of_large_exposure_and_their_own_rates_earn_no_rule():
    X, rng = table(1000)[0], np.random.default_rng(0)
    exposures, own = rng.lognormal(0, 1.2, (2, 1000)), rng.gamma(1.5, 2, (2, 1000))
    y, new = rng.poisson(exposures * own)
    model = estimator("poisson").fit(X, y, exposure=exposures[0])
    assert len(model.rule_list_) == 0
    low, high = model.predict_interval(X, exposures[1], of="outcome").T
    assert np.mean(((low <= new) & (new <= high))[exposures[1] > 4]) > 0.9


@EACH
def test_a_saved_or_pickled_model_predicts_as_before(family, tmp_path):
    model = copy(fitted(family)[0])
    model.save(tmp_path / "m.nc")
    for other in brl_pymc.load(tmp_path / "m.nc"), pickle.loads(pickle.dumps(model)):
        assert str(other.rule_list_) == str(model.rule_list_)
        for predict_with in "posterior", "list":
            pair = [each.set_params(predict_with=predict_with) for each in (model, other)]
            assert_array_equal(*(each.predict(X_NEW[:50]) for each in pair))
            assert_array_equal(*(each.predict_interval(X_NEW[:50]) for each in pair))


@EACH
def test_exports_predict_as_the_model_does(family):
    model, rows, module = fitted(family)[0], X_NEW[:100], {}
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("t", database, index=False)
        found = pd.read_sql(model.to_sql("t"), database)
    assert_allclose(found["prediction"], model.predict(rows))
    assert_allclose(found[["lower", "upper"]], model.predict_interval(rows))
    exec(model.to_python(), module)
    assert_allclose([*map(module["predict"], rows.to_dict("records"))], model.predict(rows))
    assert sum(rule["rows"] for rule in json.loads(model.to_json())["rules"]) == 600
    assert model.rule_list_.estimates[0] in model.to_markdown()
    with pytest.raises(ValueError, match="need a classifier"):
        model.to_sql("t", costs={"act": {1: 1}})


@EACH
def test_editing_and_constraints(family):
    model, X, y = fitted(family)
    edited = model.with_rules(["ward = a", "age > 70"], X, y)
    rows = (X_NEW["ward"] == "a").to_numpy()
    truth = outcome(family, EFFECT)[1]
    assert_allclose(edited.rule_list_.values[0], truth[rows].mean(), 0.2)
    assert edited.explain({"age": 80, "ward": "b", "noise": 0})["decides"].tolist() == [False, True]
    assert (np.diff(brl_pymc.fitted_list(model, falling=True).values) <= 0).all()
    against = brl_pymc.fitted_list(model, monotonic_cst={"age": -1})
    assert (against.predict(X.assign(age=85)) <= against.predict(X.assign(age=30))).all()


@EACH
def test_the_pymc_model_and_loo_agree_with_the_familys_density(family):
    model = fitted(family)[0]
    posterior, draws = model._posterior, FamilyDraws.of(model._posterior)
    bits, values, _ = posterior.training
    ((_, theta),) = draws.ensemble.blocks(bits[draws.ensemble.used], 600)
    logs = np.array(
        [log_density(draws.family, values, *d) for d in zip(theta, draws.shared, strict=True)]
    )
    point = {
        n: model.idata_["posterior"][n].values[0, 0] for n in ("conditions", "shared", "theta")
    }
    built = model.model_
    logp = built.compile_logp(built["y"], sum=False, mode="FAST_COMPILE")
    assert_allclose(logp(point | {"conditions": point["conditions"].astype(int)})[0], logs[0])
    plain = np.log(len(logs)) - logsumexp(-logs, axis=0)
    assert_allclose(brl_pymc.loo(model).elpd, plain.sum(), atol=2)


def test_a_bare_pm_sample_takes_a_family():
    X, effect = table(200)
    y = outcome("poisson", effect)[0]
    space = brl_pymc.mine_antecedents(X)
    with brl_pymc.build_model(space, X, y["visits"], family="poisson", exposure=y["years"]):
        options = {"proposals_per_draw": 300}
        idata = pm.sample(60, tune=60, chains=1, random_seed=0, quiet=True, rule_list=options)
    assert {column.name for column in brl_pymc.fitted_list(idata).columns} == {"age", "ward"}


@pytest.mark.parametrize("family", ["poisson", "survival"])
def test_counts_of_rows_are_repeats_and_a_group_of_copies_is_one_row(family):
    X, effect = table(150)
    y, counts = outcome(family, effect)[0], np.resize([1, 0, 3], 150)
    repeated = np.arange(150).repeat(counts)
    weighted = estimator(family).fit(X, y, counts)
    plain = estimator(family).fit(X.iloc[repeated], y.iloc[repeated])
    assert_allclose(weighted.predict(X), plain.predict(X))
    grouped = estimator(family).fit(X.iloc[repeated], y.iloc[repeated], groups=repeated)
    assert_allclose(grouped.weighting_.effective_rows, 100)
    once = estimator(family).fit(X[counts > 0], y[counts > 0])
    widths = [np.ptp(each.with_rules([]).rule_list_.intervals) for each in (grouped, once)]
    assert_allclose(*widths, rtol=0.3)


def test_survival_curves_follow_kaplan_meier():
    model, X, y = fitted("survival")
    times, decided = np.array([0.3, 1, 2]), model.decision_rule(X)
    for rule, rows in y.groupby(decided):
        data = stats.CensoredData.right_censored(rows["time"], ~rows["event"])
        curve = model.predict_survival_function(X[decided == rule][:1])[0]
        assert_allclose(curve(times), stats.ecdf(data).sf.evaluate(times), atol=0.08)
    assert_array_equal(*(stats.rankdata(f(X)) for f in (model.predict, model.predict_risk)))
    assert len(brl_pymc.plot_survival(model, X, y).axes) >= len(model.rule_list_) + 1
    texts = [t.get_text() for axes in brl_pymc.plot_rule_list(model).axes for t in axes.texts]
    assert set(model.rule_list_.estimates) <= set(texts)
    with pytest.raises(ValueError, match="beyond the longest follow-up"):
        model.predict_risk(X, 10)


def test_events_at_time_zero_earn_no_rule():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=[*"abc"])
    times = rng.exponential(np.where(X["a"] > 0, 1, 3)).round()
    y = pd.DataFrame({"time": times, "event": rng.random(200) < 0.7})
    model = brl_pymc.BayesianRuleListSurvival(random_state=0).fit(X, y)
    assert model.convergence_.converged
    assert model.columns_used_ == ["a"]


def test_scikit_survivals_y_is_read_by_its_types():
    model, X, y = fitted("survival")
    structured = np.rec.fromarrays([y["event"], y["time"]], names="died,days")
    other = estimator("survival").fit(X, np.array(structured))
    assert_array_equal(other.predict(X), model.predict(X))
    assert other.target_ == "died"


def test_scikit_survivals_scorers():
    metrics = pytest.importorskip("sksurv.metrics")
    model, X, y = fitted("survival")
    y = np.array(np.rec.fromarrays([y["event"], y["time"]], names="event,time"))
    harrell = metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    assert_allclose(model.score(X, y), harrell)
    brier = metrics.as_integrated_brier_score_scorer(estimator("survival"), [0.5, 1, 2])
    assert -0.2 < brier.fit(X, y).score(X, y) < -0.1
    uno = metrics.as_concordance_index_ipcw_scorer(estimator("survival"), tau=2)
    assert uno.fit(X, y).score(X, y) > 0.65


@pytest.mark.parametrize(
    ("family", "y", "options", "cause"),
    [
        ("normal", [2.5] * 4, {}, "constant"),
        ("normal", [1, 2, None, 4], {}, "missing"),
        ("normal", [1, 2, "high", 4], {}, "must hold numbers, but it has 'high'"),
        ("normal", [1, 2, 3, 4], {"exposure": [1, 2, 3, 4]}, "family='poisson'"),
        ("poisson", [1, -2, 3, 4], {}, "negative in 1 of 4 rows"),
        ("poisson", [0, 0, 0, 0], {}, "constant"),
        ("poisson", [1, 2, 3, 4], {"exposure": [1, 0, 1, 1]}, "exposure is zero"),
        ("poisson", [1, 2, 3, 4], {"exposure": [1, 1]}, "there are 4 rows"),
        ("survival", {"time": [1, -2, 3, 4], "event": [1, 0, 1, 0]}, {}, "negative"),
        ("survival", {"time": [1, 2, 3, 4], "event": [0, 0, 0, 0]}, {}, "No row has the event"),
        ("survival", {"time": [2, 2, 2, 2], "event": [0, 1, 0, 1]}, {}, "constant"),
        ("survival", {"time": [1, 2, 3, 4], "event": [1, 2, 1, 2]}, {}, "has the value 2"),
        ("survival", [1, 2, 3, 4], {}, "a time and an event"),
    ],
)
def test_a_bad_target_is_named(family, y, options, cause):
    with pytest.raises(ValueError, match=cause):
        estimator(family).fit(table(4)[0], y, **options)
