import copy
import datetime as dt
import errno
import json
import os
import subprocess
import sys

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from brl_pymc import NaiveBayesClassifier, inclusion_probabilities, load
from brl_pymc.estimators.settings import setting_from_json, setting_to_json
from brl_pymc.output import model_file
from tests.awkward import MODELS, awkward_rows, awkward_table, fitted
from tests.write_saved_models import SAVED, predictions


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nc"


@pytest.mark.parametrize("kind", MODELS)
def test_a_loaded_model_is_the_same_model(kind, path):
    original, X = fitted(kind), awkward_rows()
    original.save(path)
    load(path).save(path)
    loaded = load(path)
    assert (type(loaded), loaded.get_params()) == (type(original), original.get_params())
    assert_array_equal(loaded.feature_names_in_, original.feature_names_in_)
    for method in ("predict", "predict_proba", "predict_interval"):
        assert_array_equal(getattr(loaded, method)(X[:40]), getattr(original, method)(X[:40]))
    assert loaded.to_sql("rows") == original.to_sql("rows")
    assert {"chain", "draw"} <= set(az.from_netcdf(path)["posterior"].dims)


def test_a_networks_saved_draws_are_named_by_their_cell(path):
    X = pd.DataFrame({"k": ["a"] * 90 + ["b"] * 110})
    NaiveBayesClassifier().fit(X, ["no"] * 100 + ["yes"] * 100).save(path)
    draws = az.from_netcdf(path)["posterior"]["probability"].sel(cell="k: a, given y: no")
    assert float(draws.mean()) == pytest.approx(90.5 / 101, abs=0.01)


@pytest.mark.parametrize("file", sorted(SAVED.glob("*/*.nc")), ids=lambda f: "-".join(f.parts[-2:]))
def test_files_of_every_format_still_predict_the_same(file):
    rows = pd.read_parquet(file.with_name("rows.parquet"))
    assert_allclose(predictions(load(file), rows), pd.read_csv(file.with_suffix(".csv")))


def test_a_loaded_list_keeps_its_posterior(path):
    original, X = fitted("list"), awkward_rows()
    original.save(path)
    loaded = load(path).set_params(predict_with="posterior")
    assert str(loaded.convergence_) == str(original.convergence_)
    assert inclusion_probabilities(loaded).equals(inclusion_probabilities(original))
    expected = copy.copy(original).set_params(predict_with="posterior").predict_proba(X)
    assert_array_equal(loaded.predict_proba(X), expected)


@pytest.mark.parametrize("y", [[True, False], np.int8([3, 1]), np.array(["b", "a"]), [1.0, 0.0]])
def test_labels_keep_their_type(y, path):
    original = NaiveBayesClassifier().fit([[0], [1]], y)
    original.save(path)
    assert_array_equal(load(path).predict([[0], [1]]), original.predict([[0], [1]]), strict=True)


def test_settings_come_back():
    cuts = {"day": [dt.date(2024, 1, 2)], "x": np.array([0.5]), 3: (("a", "b"),)}
    restored = setting_from_json(json.loads(json.dumps(setting_to_json(cuts))))
    assert restored == {"day": [pd.Timestamp("2024-01-02")], "x": [0.5], 3: (("a", "b"),)}


def variables(path):
    with xr.open_datatree(path) as tree:
        return [v.to_numpy() for node in tree.subtree for v in node.variables.values()]


@pytest.mark.parametrize("kind", MODELS)
def test_no_training_rows_are_saved(kind, path):
    fitted(kind).save(path)
    n_rows = len(awkward_table()[1])
    for values in variables(path):
        assert n_rows not in values.shape
        assert "SECRET" not in str(
            values.tobytes() if values.dtype == np.uint8 else values.tolist()
        )


def test_rows_are_saved_on_request(path):
    fitted("list").save(path, include_rows=True)
    loaded = load(path)
    assert_array_equal(loaded.classes_[loaded.idata_["observed_data"]["y"]], awkward_table()[1])


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match=r"No space.*model\.nc"):
        fitted("naive").save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_saving_again_keeps_a_private_file_private(path):
    path.touch(0o600)
    fitted("naive").save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_damage_anywhere_is_found(path):
    fitted("naive").save(path)
    whole = path.read_bytes()
    for at in range(9, len(whole) - 100, len(whole) // 20):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match="damaged"):
                load(path)


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", xr.Dataset({"a": 1}).to_netcdf(engine="h5netcdf")], ids=len
)
def test_a_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a model saved by brl-pymc"):
        load(path)


def test_a_newer_file_is_refused(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        fitted("naive").save(path)
    with pytest.raises(ValueError, match=r"newer format.*upgrade"):
        load(path)


def test_an_unfitted_model_cannot_be_saved(path):
    with pytest.raises(NotFittedError):
        NaiveBayesClassifier().save(path)


def test_loading_and_predicting_import_nothing_heavy(tmp_path):
    for kind in MODELS:
        fitted(kind).save(tmp_path / f"{kind}.nc")
    awkward_rows().to_parquet(tmp_path / "rows")
    script = f"""
import pathlib, sys, pandas, brl_pymc
folder = pathlib.Path({str(tmp_path)!r})
for path in folder.glob("*.nc"):
    brl_pymc.load(path).predict(pandas.read_parquet(folder / "rows"))
print(*sys.modules)"""
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pymc", "pytensor", "arviz", "matplotlib", "numba"} & set(imported)
