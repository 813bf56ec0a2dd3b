"""Lists of numbers, counts and times, from the fit to the checks, the report and the command."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import brl_pymc as brl
from brl_pymc.cli import run
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore:NOT converged")

BRIEF = {"chains": 2, "draws": 100, "proposals_per_draw": 30, "n_jobs": 1, "random_state": 0}
OUTCOMES = {"normal": "cost", "poisson": ["claims", "years"], "survival": ["days", "died"]}
each_family = pytest.mark.parametrize("family", OUTCOMES)


def table(seed, n=600, shift=0.0):
    """Every outcome is higher where a holds, and by `shift` where c does."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 3)) < 0.5, columns=list("abc"))
    level, years = X["a"] + shift * (X["c"] - 0.5), rng.uniform(0.5, 3, n)
    true, lost = rng.exponential(100 * np.exp(-level)), rng.uniform(0, 300 - 150 * X["b"])
    y = {"cost": 1e6 + rng.normal(level) / 1000, "claims": rng.poisson(years * np.exp(level))}
    y |= {"years": years, "days": np.minimum(true, lost), "died": true <= lost}
    return X, pd.DataFrame(y)


def rows(family, seed, **options):
    X, outcomes = table(seed, **options)
    return X, outcomes[OUTCOMES[family]]


@cache
def fitted(family):
    model = brl.BayesianRuleListSurvival(horizon=50, **BRIEF)
    if family != "survival":
        model = brl.BayesianRuleListRegressor(family=family, **BRIEF)
    return model.fit(*rows(family, 0))


@each_family
def test_the_checks_pass_a_true_list_and_name_a_subgroup_that_has_changed(family):
    assert brl.predictive_checks(fitted(family)).passed
    assert brl.predictive_checks(fitted(family).idata_, *rows(family, 1)).passed
    X, y = rows(family, 1, shift=1.0)
    checks = brl.predictive_checks(fitted(family), X, y)
    worst = checks.subgroups.iloc[0]
    assert checks.p_values["Simple subgroups"] <= 0.01
    sums = table(1, shift=1.0)[1][X["c"] == (worst["subgroup"] == "c = 1")].assign(rows=1).sum()
    above, below = {"normal": ("cost", "rows"), "poisson": ("claims", "years")}.get(
        family, ("died", "rows")
    )
    assert worst["observed"] == pytest.approx(sums[above] / sums[below], abs=1e-5)
    assert brl.evaluate(fitted(family), X, y).misses["subgroup"][0].startswith("c ")


@each_family
def test_each_rule_stands_beside_its_new_rows_in_the_report(family, tmp_path):
    model, (X, y) = fitted(family), rows(family, 1)
    result, first = brl.evaluate(model, X, y, by="b"), y[model.decision_rule(X) == 0]
    if family == "survival":
        times = stats.CensoredData.right_censored(first["days"], ~first["died"])
        seen = stats.ecdf(times).cdf.evaluate(50)
    else:
        seen = first.mean() if family == "normal" else first["claims"].sum() / first["years"].sum()
    assert result.rules["observed"][0] == pytest.approx(seen, abs=1e-7)
    assert_allclose(result.rules["printed"], model.rule_list_.values)
    slope = result.metrics.loc["calibration_slope"]
    assert slope["lower"] < 1 < slope["upper"]
    assert brl.evaluate(model, *rows(family, 0)).is_apparent
    page = model.report(tmp_path / "page.html", X, y, by="b").html
    wanted = [model.rule_list_.estimates[0], "Scores by b", "No misfit found on 600 rows"]
    assert [text for text in wanted if text not in page] == []
    assert ">nan" not in page


def test_another_horizon_is_scored_and_a_forgotten_exposure_is_refused():
    model, (X, y) = fitted("survival"), rows("survival", 1)
    later = brl.evaluate(model, X, y, horizon=100).rules
    assert_allclose(later["printed"][model.decision_rule(X)], model.predict_risk(X, 100))
    model, (X, y) = fitted("poisson"), rows("poisson", 1)
    apart = brl.evaluate(model, X, y["claims"], exposure=y["years"])
    assert apart.metrics.equals(brl.evaluate(model, X, y).metrics)
    assert apart.settings == {"exposure": "years"}
    with pytest.raises(ValueError, match="The fit had an exposure"):
        brl.evaluate(model, X, y["claims"])


@pytest.mark.parametrize(
    ("family", "options"),
    [("poisson", "--target claims --exposure years"), ("survival", "--target died --time days")],
)
def test_the_command_validates_saves_and_evaluates(family, options, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    X, y = rows(family, 0, n=300)
    X.join(y).to_csv("rows.csv", index=False)
    brief = "--chains 2 --draws 100 --proposals-per-draw 30 --folds 2"
    assert run(f"validate rows.csv {options} {brief} --out m.nc".split()) in (0, 3)
    assert "2-fold" in capfd.readouterr().out
    assert run(["evaluate", "m.nc", "rows.csv"]) == 0
    assert str(brl.evaluate(brl.load("m.nc"), X, y)) in capfd.readouterr().out
    assert run(f"compare rows.csv {options} --model decision-tree --folds 2".split()) == 0
    scores = brl.compare(X, y, family=family, models=["decision-tree"], folds=2)
    assert scores.round(3).to_string() in capfd.readouterr().out


@each_family
def test_refits_and_references_score_as_the_true_model_does(family):
    (X, y), weights = rows(family, 0), np.random.default_rng(0).uniform(1, 2, 600)
    result = brl.validate(fitted(family), X, y, folds=2, sample_weight=weights, progress=False)
    outcome, level = fitted(family).outcome(y), X[["a"]].to_numpy(float)
    true = {"normal": 1e6 + level / 1000, "poisson": np.exp(level), "survival": level}[family]
    best = next(outcome.all_scores(true.repeat(3, axis=1), weights))[1].value
    ours, _, _, _, *references = result.metrics.iloc[0]
    assert ours == pytest.approx(best, abs=0.03)
    assert_allclose(references, best, atol=0.06)  # they also fit the columns of noise
    assert result.stability.columns["refits"]["a"] == 1


@needs_shared
def test_no_censored_patient_of_an_external_cohort_is_dropped():
    rotterdam, gbsg = (
        pd.read_csv(SHARED / f"data/outcomes/{n}.csv") for n in ("rotterdam", "gbsg")
    )
    model = brl.BayesianRuleListSurvival(horizon=1826, **BRIEF)
    model.fit(rotterdam[["nodes", "pgr"]][::4], rotterdam[["dtime", "death"]][::4])
    y = gbsg[["rfstime", "status"]]
    result, risks = brl.evaluate(model, gbsg, y), model.predict_risk(gbsg)
    assert result.rules["rows"].sum() == brl.predictive_checks(model, gbsg, y).rows == 686
    curve = stats.ecdf(stats.CensoredData.right_censored(y["rfstime"], y["status"] == 0)).cdf
    ratio = result.metrics.loc["observed_expected", "estimate"]
    assert ratio == pytest.approx(curve.evaluate(1826) / risks.mean())
