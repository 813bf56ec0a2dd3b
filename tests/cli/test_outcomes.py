"""The command on numbers, counts and survival times."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from brl_pymc import load
from brl_pymc.cli.fit import NOT_FIT_FOR_USE
from tests.outcomes import outcome, table

QUICK = "--chains 2 --draws 30 --proposals-per-draw 300 --out m.nc"
X, EFFECT = table(300)


def test_a_target_of_many_numbers_gets_the_regressor_and_is_told_so(brl):
    X.join(outcome("normal", EFFECT)[0]).to_csv("t.csv", index=False, sep=";", decimal=",")
    printed = brl(f"fit t.csv --target level {QUICK}", NOT_FIT_FOR_USE)
    assert "'level' holds 300 different numbers, so the rules give its mean" in printed.err
    assert "mean level (95% interval)" in printed.out
    brl("predict m.nc t.csv --intervals --posterior --out p.csv")
    model = load("m.nc").set_params(predict_with="posterior")
    found = pd.read_csv("p.csv")[["outcome_lower", "outcome_upper"]]
    assert_allclose(found, model.predict_interval(X, of="outcome"))
    assert "with --time" in brl("predict m.nc t.csv --horizon 1", 1).err
    assert "with --time" in brl("fit t.csv --target level --horizon 1", 1).err


def test_counts_with_exposure(brl):
    y = outcome("poisson", EFFECT)[0]
    X.join(y).to_csv("t.csv", index=False)
    brl(f"fit t.csv --target visits --exposure years {QUICK}", NOT_FIT_FOR_USE)
    brl("predict m.nc t.csv --exposure years --keep years --out p.csv")
    assert_allclose(pd.read_csv("p.csv")["prediction"], load("m.nc").predict(X, y["years"]))
    assert "for each unit of 'years'" in brl("predict m.nc t.csv").err


def test_survival_times_are_fitted_scored_and_edited(brl, tmp_path):
    y = outcome("survival", EFFECT)[0]
    X.assign(years=y["time"], died=y["event"].map({True: "yes", False: "no"})).to_csv("t.csv")
    printed = brl(f"fit t.csv --target died --time years --horizon 2 {QUICK}", NOT_FIT_FOR_USE)
    assert "risk of died by time 2" in printed.out
    brl("predict m.nc t.csv --horizon 0.5 --horizon 1 --reasons --out p.csv")
    found = pd.read_csv("p.csv")[["risk(0.5)", "risk(1)"]]
    assert_allclose(found, load("m.nc").predict_risk(X, [0.5, 1]))
    (tmp_path / "r.txt").write_text("age > 60\n")
    assert "concordance" in brl("edit m.nc r.txt t.csv").out
    assert "only classes" in brl("fit t.csv --target died --time years --model tan", 1).err


@pytest.mark.parametrize(("event", "censored"), [("Dead", "Alive"), (2, 1), (0, 1)])
def test_an_event_coded_otherwise_is_named_once(brl, event, censored):
    y = outcome("survival", EFFECT)[0]
    X.assign(years=y["time"], status=y["event"]).to_csv("plain.csv", index=False)
    coded = y["event"].map({True: event, False: censored})
    X.assign(years=y["time"], status=coded).to_csv("coded.csv", index=False)
    printed = []
    for name, option in ("plain", ""), ("coded", f"--pos-label {event}"):
        line = f"validate {name}.csv --target status --time years --folds 2 {option} {QUICK}"
        printed.append([brl(line, NOT_FIT_FOR_USE).out, brl(f"evaluate m.nc {name}.csv").out])
    assert printed[0] == printed[1]
    assert (
        "one other value" in brl("fit coded.csv --target status --time years --pos-label 7", 1).err
    )
