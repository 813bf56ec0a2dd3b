import numpy as np
import pytest

from brl_pymc import NaiveBayesClassifier, evaluate, load, load_titanic, validate

X, Y = load_titanic()
FAMILY = np.arange(len(X)) // 3


@pytest.fixture
def brl(brl):
    table = X.assign(survived=Y, family=FAMILY, deck=FAMILY % 2)
    table.to_csv("all.csv", index=False)
    table[::2].to_csv("half.csv", index=False)
    return brl


def test_validate_prints_saves_and_reports_what_python_gives(brl, tmp_path):
    printed = brl(
        "validate all.csv --target survived --model naive-bayes --folds 3 --groups family "
        "--exclude deck --by deck --by sex --prevalence yes=0.1 --out m.nc --report r.html"
    )
    model = NaiveBayesClassifier(prevalence=0.1)
    assert str(validate(model, X, Y, folds=3, groups=FAMILY, progress=False)) in printed.out
    assert load("m.nc").input_names_ == list(X.columns)
    assert "Scores by deck" in (tmp_path / "r.html").read_text("utf-8")


def test_evaluate_scores_a_saved_model(brl, tmp_path):
    brl("fit half.csv --target survived --model tan --exclude deck --groups family --out m.nc")
    printed = brl("evaluate m.nc all.csv --threshold 0.3 --by deck --groups family --report r.html")
    assert str(evaluate(load("m.nc"), X, Y, threshold=0.3, groups=FAMILY)) in printed.out
    assert "have shifted since training" in (tmp_path / "r.html").read_text("utf-8")
    assert "did not see" in brl("evaluate m.nc all.csv --target sex", 1).err
    assert "no column 'ward'" in brl("evaluate m.nc all.csv --by ward", 1).err
    assert "would overwrite" in brl("evaluate m.nc all.csv --report m.nc", 1).err
