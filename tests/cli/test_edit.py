import io

import pandas as pd
import pytest

from brl_pymc import load, load_titanic

FIT = "fit t.csv --target survived --draws 100 --proposals-per-draw 100 --jobs 1 --out m.nc"


@pytest.fixture
def brl(brl):
    X, y = load_titanic()
    adult = (X.pop("age") == "adult").astype(int)
    X.assign(adult=adult, survived=y).to_csv("t.csv", index=False)
    return brl


def test_the_options_of_the_printed_list_reach_the_model(brl):
    options = "--pos-label no --falling --max-conditions 4 --monotonic-cst adult=1"
    assert "P(survived = no)" in brl(f"{FIT} {options}", None).out
    saved = load("m.nc")
    assert (saved.falling, saved.max_conditions, saved.monotonic_cst) == (True, 4, {"adult": 1})
    assert saved.rule_list_.to_frame()["P(no)"].is_monotonic_decreasing
    assert "monotonic_cst binds" in brl("predict m.nc t.csv --posterior", 1).err
    assert "adult=1 or adult=-1" in brl(f"{FIT} --monotonic-cst adult=up", 1).err


def test_a_list_is_written_out_edited_and_read_back(brl, tmp_path):
    brl(FIT, None)
    brl("rules m.nc --out rules.txt")
    brl("edit m.nc rules.txt t.csv --out same.nc")
    pd.testing.assert_frame_equal(
        load("same.nc").rule_list_.to_frame(), load("m.nc").rule_list_.to_frame(), atol=0.01
    )

    edited = "\ufeff# agreed\r\nif sex = female and class != 3rd\r\n\r\nelse if adult = 0\r\nelse"
    (tmp_path / "rules.txt").write_bytes(edited.encode())
    assert "Before and after editing" in brl("edit m.nc rules.txt t.csv --out new.nc").out
    rows = pd.read_csv("t.csv")
    scored = pd.read_csv(io.StringIO(brl("predict new.nc t.csv --reasons").out), na_filter=False)
    first = (rows["sex"] == "female") & (rows["class"] != "3rd")
    assert ((scored["rule"] == 0) == first).all()
    assert set(scored["reasons"][first]) == {""}
    men = rows.eval("sex == 'male' and `class` == '3rd' and adult == 1")
    assert set(scored["reasons"][men]) == {"rule 0: sex = male, class = 3rd; rule 1: adult = 1"}

    (tmp_path / "rules.txt").write_text("sexx = male\n")
    assert "Cannot read 'sexx = male'" in brl("edit m.nc rules.txt t.csv", 1).err
