"""`BRL` with the rest of PyMC and ArviZ, and the package's functions on its draws."""

import subprocess
import sys

import arviz as az
import cloudpickle
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from scipy import stats

import brl_pymc as brl

SAMPLING = {"cores": 1, "random_seed": 0, "quiet": True, "compute_convergence_checks": False}
QUIET = {"progressbar": False}


@pytest.fixture(autouse=True, scope="module")
def _no_compiling():
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def trial(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(20, 80, n), "noise": rng.normal(size=n).round(1)})
    X["site"] = rng.choice(["arm", "leg", "hip"], n)
    treated = rng.integers(2, size=n)
    y = 3.0 * (X["site"] == "hip") - 2.0 * treated * (X["age"] > 50) + rng.normal(size=n)
    return X, treated, y.to_numpy()


X, TREATED, Y = trial(300, 0)
NEW, NEW_TREATED, NEW_Y = trial(40, 1)


def build(X=X, treated=TREATED, y=Y, **options):
    with pm.Model(coords={"patient": range(len(X))}) as model:
        baseline = brl.BRL("f", X, dims="patient", **options)
        with pm.Model("arm"):
            effect = brl.BRL("g", X, dims="patient", **options)
        mean = baseline + effect * pm.Data("treated", treated, dims="patient")
        pm.Normal("y", mean, 1, observed=pm.Data("outcome", y, dims="patient"), dims="patient")
    return model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("draws") / "draws.nc"
    pm.sample(100, tune=100, chains=2, model=build(), **SAMPLING).to_netcdf(path)
    return path


@pytest.fixture
def idata(saved):
    return az.from_netcdf(saved).load()


def by_hand(idata, name, rows):
    """The variable on these rows in each draw, found slowly."""
    matches = brl.select_variable(idata, name).basis.matches(rows)
    draws = idata.posterior.to_dataset().stack(sample=["chain", "draw"])
    found = []
    for n in range(draws.sizes["sample"]):
        conditions, values = (draws[name + p].values[..., n] for p in ("_conditions", "_values"))
        held = [matches[:, line[line >= 0]].all(axis=1) & (line[0] >= 0) for line in conditions]
        found.append(np.select(held, values[:-1], values[-1]))
    return np.reshape(found, (*idata.posterior["f_mu"].shape, -1))


def test_the_printed_lists_match_least_squares_on_the_true_groups(idata):
    baseline, effect = (brl.fitted_list(brl.select_variable(idata, name)) for name in "fg")
    assert [column.name for column in baseline.columns] == ["site"]
    assert [column.name for column in effect.columns] == ["age"]
    rows = pd.DataFrame({"age": [30, 70], "site": ["hip", "arm"]})
    hip, old = X["site"] == "hip", X["age"] > 50
    design = np.column_stack([hip, ~hip, TREATED * ~old, TREATED * old])
    estimates = np.linalg.lstsq(design, Y)[0].reshape(2, 2)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design))).reshape(2, 2)
    for printed, estimate, error in zip((baseline, effect), estimates, errors, strict=True):
        assert printed.predict(rows) == pytest.approx(estimate, abs=0.1)
        widths = np.ptp(printed.intervals[printed.decision_rule(rows)], axis=1)
        assert widths == pytest.approx(3.92 * error, rel=0.3)
        assert printed.rows.sum() == len(X)
    assert "arm::g (95% interval)" in str(effect)


def test_what_reads_lists_alone_reads_a_variable(idata):
    effect = brl.select_variable(idata, "g")
    included = brl.inclusion_probabilities(effect, by="column").set_index("column")["probability"]
    assert included["age"] > 0.99
    assert included["noise"] < 0.4
    assert brl.top_lists(effect)["rules"][0] == tuple(brl.most_probable_list(effect).texts)
    assert len(brl.brl_point_list(effect)) in (1, 2)
    assert len(brl.fitted_list(effect, 0)) == 0
    assert np.all(np.diff(brl.fitted_list(effect, falling=True).values) <= 0)
    assert {"length", "arm::g_sigma"} <= set(brl.arviz_view(effect).posterior)
    for plot in brl.plot_traces, brl.plot_inclusion, brl.plot_length:
        assert plot(effect).axes
    for needs_labels in brl.loo, brl.predictive_checks, brl.length_curve:
        with pytest.raises(ValueError, match="For a BRL variable"):
            needs_labels(effect)
    with pytest.raises(ValueError, match="several BRL variables, 'f', 'arm::g'"):
        brl.fitted_list(idata)


def test_the_verdict_covers_the_other_variables_and_the_values(idata):
    report = brl.convergence_report(brl.select_variable(idata, "g"))
    assert report.rhat < 1.3
    assert report.prediction_gap < 0.1
    assert "proposals_per_draw" in report.advice
    idata["posterior"]["stuck"] = idata.posterior["f_mu"] + 50 * idata.posterior["chain"]
    idata["posterior"]["arm::g_values"] = idata.posterior["arm::g_values"] + idata.posterior.chain
    report = brl.convergence_report(brl.select_variable(idata, "g"))
    assert report.rhat > 1.5
    assert report.prediction_gap > 0.1
    assert not report.converged


def test_saved_draws_predict_in_a_process_without_pymc(saved, idata, tmp_path):
    NEW.to_csv(tmp_path / "new.csv")
    script = (
        "import sys, numpy, pandas, xarray, brl_pymc;"
        f"values = brl_pymc.posterior_values(xarray.open_datatree({str(saved)!r}),"
        "pandas.read_csv('new.csv'), 'g'); numpy.save('g', values);"
        "assert 'pymc' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "g.npy"), by_hand(idata, "arm::g", NEW))


@pytest.mark.parametrize("way", ["set_rows", "antecedents"])
def test_new_rows_get_predictions_and_a_log_likelihood(idata, way):
    with build() if way == "set_rows" else build(NEW, NEW_TREATED, NEW_Y, antecedents=idata):
        if way == "set_rows":
            brl.set_rows(NEW)
            pm.set_data({"treated": NEW_TREATED, "outcome": NEW_Y})
        new = pm.sample_posterior_predictive(idata, predictions=True, random_seed=0, **QUIET)
        held_out = pm.compute_log_likelihood(idata, extend_inferencedata=False, **QUIET)
    mean = by_hand(idata, "f", NEW) + NEW_TREATED * by_hand(idata, "arm::g", NEW)
    np.testing.assert_allclose(held_out["y"], stats.norm.logpdf(NEW_Y, mean))
    assert np.std(new.predictions["y"].values - mean) == pytest.approx(1, abs=0.05)


def test_draws_are_refused_by_a_variable_with_other_conditions(idata):
    with build(NEW, NEW_TREATED, NEW_Y), pytest.raises(ValueError, match="other conditions"):
        pm.sample_posterior_predictive(idata, predictions=True, **QUIET)


def test_loo_and_an_intervention(idata):
    model = build()
    pm.compute_log_likelihood(idata, model=model, **QUIET)
    assert az.loo(idata).elpd / len(X) == pytest.approx(-stats.norm.entropy(), abs=0.1)
    with pm.do(model, {"treated": np.ones(len(X), "int32")}):
        everyone = pm.sample_posterior_predictive(idata, random_seed=0, **QUIET)
    mean = (idata.posterior["f"] + idata.posterior["arm::g"]).values
    assert np.std(everyone.posterior_predictive["y"].values - mean) == pytest.approx(1, abs=0.05)


def one_list(X=X, y=Y, **options):
    with pm.Model(coords={"column": ["age", "noise"]}) as model:
        table = X() if callable(X) else X
        pm.Normal("y", brl.BRL("f", table, **options), 1, observed=y, shape=table.shape[0])
    return model


def test_a_list_fixed_by_do_has_its_conjugate_values():
    conditions = np.full((50, 4), -1)
    conditions[0, 0] = brl.mine_antecedents(X, TREATED).names.index("site = hip")
    model = pm.do(one_list(mu=0, sigma=0.1), {"f_conditions": conditions})
    idata = pm.sample(200, tune=10, chains=1, model=model, **SAMPLING)
    hip = (X["site"] == "hip").to_numpy()
    exact = [Y[rows].sum() / (100 + rows.sum()) for rows in (hip, ~hip)]
    assert brl.most_probable_list(idata).values == pytest.approx(exact, abs=0.02)


def test_a_table_in_pm_data_follows_set_data_on_any_scale():
    def table():
        return pm.Data("X", X[["age", "noise"]].to_numpy(), dims=("row", "column"))

    with one_list(table, 1e4 + 30 * (X["age"] > 50) + Y - 3 * (X["site"] == "hip")) as model:
        idata = pm.sample(30, tune=70, chains=1, **SAMPLING)
        pm.set_data({"X": [[30, 0], [70, 0]]})
        new = pm.sample_posterior_predictive(idata, var_names=["f"], predictions=True, **QUIET)
        with pytest.raises(ValueError, match=r"pm\.set_data"):
            brl.set_rows(np.zeros((2, 2)))
    assert new.predictions["f"].mean(["chain", "draw"]).values == pytest.approx(
        [1e4, 1e4 + 29], abs=0.5
    )
    assert brl.fitted_list(idata).columns[0].name == "age"
    with pytest.raises(ValueError, match="were replaced"):
        brl.BRLStep(model=model)


def test_a_pickled_step_with_a_restored_state_carries_on_alike():
    model = one_list()
    step, point = brl.BRLStep(model=model), model.initial_point()
    fresh = cloudpickle.loads(cloudpickle.dumps(step))  # as a spawned worker gets it
    step.setup_chain(np.random.default_rng(0), 20, 10)
    for _ in range(12):
        point = step.step(point)[0]
    fresh.sampling_state, other = step.sampling_state, point
    for _ in range(18):
        point, other = step.step(point)[0], fresh.step(other)[0]
        np.testing.assert_equal(point, other)
    assert point["f_conditions"][0, 0] >= 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 0}, "sigma must be one positive number"),
        ({"mu": [0, 1]}, "mu must be one number"),
        ({"expected_length": -1}, "expected_length"),
        ({"max_rules": 0}, "max_rules"),
        ({"dims": "column"}, "300 rows, but the dimension 'column' has 2"),
        ({"antecedents": ["age > 5"]}, "antecedents must be"),
        ({"X": lambda: pm.Normal("z", shape=(300, 2))}, "X must be data"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        one_list(**options)
