"""The command gives no silent wrong answer, names no person and loses no work."""

import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from brl_pymc import NaiveBayesClassifier, load
from brl_pymc.files import decoding, delimited
from tests.cli.test_command import frame

INCOME = np.random.default_rng(0).integers(1000, 99_000, 400)
LOANS = pd.DataFrame({"income": INCOME, "y": INCOME > 50_000})
FIT = "fit t.csv --target y --model naive-bayes"


@pytest.fixture
def run(brl):
    LOANS.to_csv("t.csv", index=False)
    brl(f"{FIT} --out m.nc")
    return brl


@pytest.mark.parametrize("income", [np.nan, INCOME / 1000])
def test_an_unfamiliar_file_gets_no_predictions_unless_allowed(run, income):
    LOANS.assign(income=income).to_csv("new.csv", index=False)
    printed = run("predict m.nc new.csv", status=1)
    assert printed.out == ""
    assert "'income'" in printed.err
    assert len(frame(run("predict m.nc new.csv --allow-unfamiliar").out)) == len(LOANS)


def test_a_sorted_file_is_judged_whole_and_its_odd_rows_flagged(run, monkeypatch):
    for module in decoding, delimited:
        monkeypatch.setattr(module, "BLOCK_BYTES", 200)
    LOANS.assign(income=LOANS["income"][100:], n=range(400)).to_csv("new.csv", index=False)
    scored = frame(run("predict m.nc new.csv --keep n").out)
    assert scored["n"].tolist() == list(range(400))
    assert scored["flags"].tolist() == ["income missing"] * 100 + [""] * 300


def test_no_person_is_named(run):
    emails = [f"person{row // 6}@example.org" for row in range(400)]
    LOANS.assign(contact=emails, job=["SECRET", *["cook", "clerk", "cook"] * 133]).to_csv("t.csv")
    printed = run(f"{FIT} --out m.nc")
    assert "left out 'contact'" in printed.err
    for text in printed.out + printed.err, load("m.nc").to_json():
        assert "@example" not in text
        assert "SECRET" not in text
    run(f"{FIT} --include contact --out m.nc")
    assert "contact" in load("m.nc").columns_used_


def test_totals_are_found_in_an_excluded_column(run):
    pd.concat([LOANS, LOANS[:1].rename(index={0: "Total"})]).to_csv("t.csv", index_label="id")
    assert "totals" in run(f"{FIT} --exclude id", status=1).err
    assert "totals" in run("predict m.nc t.csv", status=1).err


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="needs a folder that no one can write to")
@pytest.mark.parametrize("option", ["--out", "--report"])
def test_an_unwritable_output_is_found_before_reading(run, option):
    assert run(f"{FIT} {option} /proc/m", status=1).err.startswith("Error: /proc/m: cannot be")


def test_the_model_is_printed_even_if_saving_fails(run, monkeypatch):
    def save(self, path):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(NaiveBayesClassifier, "save", save)
    printed = run(f"{FIT} --out other.nc", status=1)
    assert "P(income | y)" in printed.out
    assert "other.nc: No space" in printed.err


@pytest.mark.parametrize("cut", [20, 48, 3000])
def test_a_damaged_model_gets_one_line(run, tmp_path, cut):
    content = (tmp_path / "m.nc").read_bytes()
    (tmp_path / "m.nc").write_bytes(content[:100] + bytes(400) + content[500:-cut])
    error = run("predict m.nc t.csv", status=1).err
    assert (error.count("\n"), "m.nc is damaged" in error) == (1, True)


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="needs a folder that no one can write to")
def test_pytensor_starts_without_a_writable_home():
    code = "import brl_pymc, pytensor"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"HOME": "/proc/no"}, check=True)


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_an_empty_row_keeps_its_place_and_gets_no_prediction(run, name):
    rows = pd.DataFrame(np.nan, range(43), ["a", "b", "income", "note"])
    rows.loc[[0, 42], "income"], rows.loc[1, "note"] = 90_000, 1
    (rows.to_csv if name == "new.csv" else rows.to_excel)(name, index=False)
    printed = run(f"predict m.nc {name} --keep a")
    scored = frame(printed.out)
    assert scored["flags"].tolist() == ["", "income missing", *["empty row"] * 40, ""]
    assert (scored["prediction"] != "").tolist() == [True, True, *[False] * 40, True]
    assert "40 rows are empty" in printed.err
