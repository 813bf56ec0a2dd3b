import io
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brl_pymc import load, load_titanic, read_table
from brl_pymc.files import decoding
from tests.awkward import MODELS, NAME, awkward_rows, fitted

BRL = [sys.executable, "-m", "brl_pymc"]
FIT = "fit people.csv --target survived"


@pytest.fixture
def brl(brl):
    X, y = load_titanic()
    X.join(y).to_csv("people.csv", index=False)
    return brl


def frame(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_fit_prints_the_list_and_how_it_read_the_file(brl):
    printed = brl(f"{FIT} --max-rules 2 --exclude age --jobs 1 --out m.nc --report r.html")
    saved = load("m.nc")
    assert printed.out == f"{saved.rule_list_}\n\n{saved.convergence_.verdict}\n"
    assert (len(saved.rule_list_), saved.convergence_.converged) == (2, True)
    assert saved.feature_names_in_.tolist() == ["class", "sex"]
    assert "sex       category  'female', 'male'" in printed.err
    assert os.path.getsize("r.html") > 10_000


def test_a_numeric_identifier_is_pointed_out(brl):
    read_table("people.csv").to_csv("numbered.csv", index_label="ticket")
    told = brl("fit numbered.csv --target survived --model naive-bayes").err
    assert [line.split()[0] for line in told.splitlines() if "identifier" in line] == ["ticket"]


def test_demo(brl):
    assert "sex = " in brl("demo").out


def test_an_unconverged_fit_is_unmistakable_now_and_later(brl):
    printed = brl(f"{FIT} --draws 5 --jobs 1 --out m.nc", status=3)
    assert printed.out.startswith("*** NOT CONVERGED")
    assert "NOT converged" in brl("predict m.nc people.csv").err
    assert "Converged" in brl(f"{FIT} --warm-start m.nc --max-time 60 --out m.nc").out


def test_cuts_weights_and_costs(brl, tmp_path):
    (tmp_path / "t.csv").write_text("age;n;ill\n20;50;no\n40;50;no\n60;50;yes\n80;50;yes\n")
    (tmp_path / "c.csv").write_text("action,no,yes\ntreat,1,0\nwait,0,5\n")
    out = brl("fit t.csv --target ill --weight n --cuts age=47.5 --costs c.csv --out m.nc").out
    assert "47.5" in out
    assert "treat" in out
    assert load("m.nc").rule_list_.counts.sum() == 200
    actions = frame(brl("predict m.nc t.csv --costs c.csv").out)["action"]
    assert actions.tolist() == ["wait", "wait", "treat", "treat"]


@pytest.mark.parametrize("model", ["naive-bayes", "tan", "markov-blanket"])
def test_networks(brl, model):
    assert "P(survived" in brl(f"{FIT} --model {model} --out m.nc").out
    assert model.replace("-", "") in type(load("m.nc")).__name__.lower()


def test_predict_remembers_what_fit_was_told_is_missing(brl, tmp_path):
    (tmp_path / "t.csv").write_text("age,ill\n" + "20,no\n80,yes\n80,yes\n-999,yes\n" * 20)
    (tmp_path / "new.csv").write_text("age,id\n-999,a\n,b\n20,c\n")
    brl("fit t.csv --target ill --model naive-bayes --missing -999 --out m.nc")
    coded, blank, young = frame(brl("predict m.nc new.csv").out)["P(yes)"]
    assert coded == blank > 0.5 > young


def test_predict_warns_of_a_column_on_another_scale(brl, tmp_path):
    (tmp_path / "t.csv").write_text("rate,ill\n" + "2%,no\n8%,yes\n" * 20)
    (tmp_path / "shares.csv").write_text("rate\n0.02\n0.08\n")
    brl("fit t.csv --target ill --model naive-bayes --out m.nc")
    assert brl("predict m.nc t.csv").err == ""
    assert "'rate' had % after its numbers" in brl("predict m.nc shares.csv").err


def test_compare(brl):
    lines = brl("compare people.csv --target survived --model tan --model decision-tree").out
    assert [line.split()[0] for line in lines.splitlines()[-2:]] == ["tan", "decision-tree"]


@pytest.mark.parametrize("kind", [*list(MODELS)[:3], "blanket"])
@pytest.mark.parametrize("form", ["csv", "parquet", "excel"])
def test_predict_equals_the_model(brl, kind, form, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 2_000)
    classifier, X = fitted(kind), awkward_rows()[0 if form == "parquet" else 1 : 100]
    classifier.save("m.nc")
    name = "rows.xlsx" if form == "excel" else "rows"
    getattr(X, f"to_{form}")(name, index=False)
    printed = brl(f"predict m.nc {name} --keep patient" + " --intervals" * (form == "csv"))
    result = frame(printed.out)
    assert result["patient"].tolist() == X["patient"].fillna("").tolist()
    assert result["prediction"].tolist() == [p.replace("-", "'-") for p in classifier.predict(X)]
    assert_allclose(result.filter(like="P("), classifier.predict_proba(X))
    assert f"{NAME!r} has a value that was rare or absent in training" in printed.err
    if form == "csv":
        assert_allclose(result.filter(like="upper("), classifier.predict_interval(X)[..., 1])
    if kind == "list":
        assert_array_equal(result["rule"], classifier.decision_rule(X))


def test_predict_by_the_posterior(brl):
    fitted("list").save("m.nc")
    awkward_rows().to_parquet("rows")
    brl("predict m.nc rows --posterior --out scores.csv")
    expected = load("m.nc").set_params(predict_with="posterior").predict_proba(awkward_rows())
    assert_allclose(read_table("scores.csv").filter(like="P("), expected)


def test_text_never_becomes_a_formula(brl):
    brl(f"{FIT} --model tan --out m.nc")
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "-1.5", "-", "a;=b", 'say "hi"']
    load_titanic()[0][:10].assign(**{"=note": notes}).to_parquet("rows")
    result = frame(brl("predict m.nc rows --keep =note").out)
    assert result["'=note"].tolist() == [f"'{note}" for note in notes[:6]] + notes[6:]


@pytest.mark.parametrize("form", ["python", "json", "markdown", "latex", "bif"])
def test_export(brl, form):
    classifier = fitted("tan")
    classifier.save("m.nc")
    assert brl(f"export m.nc --format {form}").out == getattr(classifier, f"to_{form}")()


def test_export_sql(brl):
    fitted("list").save("m.nc")
    expected = fitted("list").to_sql("a.b", dialect="sqlite")
    assert brl("export m.nc --table a.b --dialect sqlite").out == expected


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("fit people.csv", 2, "--target"),
        ("fit absent.csv --target y", 1, "absent.csv: No such file"),
        ("fit people.csv --target Survivd", 1, "did you mean 'survived'"),
        (f"{FIT} --out people.csv", 1, "overwrite"),
        (f"{FIT} --out link.csv", 1, "overwrite"),
        (f"{FIT} --out a --report ./a", 1, "overwrite"),
        (f"{FIT} --out absent/m.nc", 1, "folder does not exist"),
        (f"{FIT} --model tan --max-rules 3", 1, "--max-rules is for rule lists"),
        (f"{FIT} --type age=colour", 1, "number, date, category"),
        ("predict people.csv people.csv", 1, "not a model"),
        ("predict m.nc people.csv", 1, "no column"),
        ("predict m.nc people.csv --out people.csv", 1, "overwrite"),
        ("export m.nc --out m.nc", 1, "overwrite"),
    ],
)
def test_bad_input_is_one_line(brl, line, status, cause):
    os.link("people.csv", "link.csv")
    fitted("naive").save("m.nc")
    printed = brl(line, status=status)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def predicting(tmp_path, monkeypatch, request):
    """``brl predict`` on standard input, with its first row written and more to come."""
    monkeypatch.setenv("PYTHONUNBUFFERED", request.param)
    fitted("naive").save(tmp_path / "m.nc")
    pd.concat([awkward_rows()] * 30).to_csv(tmp_path / "rows.csv", index=False)
    command = [*BRL, "predict", tmp_path / "m.nc", "-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        open(tmp_path / "rows.csv") as rows,
        subprocess.Popen(command, stdin=rows, **pipes) as process,
    ):
        assert process.stdout.readline().startswith(b"prediction,")
        assert process.stdout.readline().endswith(b"\n")
        yield process


def test_a_closed_pipe_ends_quietly(predicting):
    predicting.stdout.close()
    assert (predicting.stderr.read(), predicting.wait()) == (b"", 0)


def test_ctrl_c_is_clean(predicting):
    predicting.send_signal(signal.SIGINT)
    assert (predicting.communicate()[1], predicting.wait()) == (b"Interrupted.\n", 130)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "brl_pymc", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in done.stdout
    assert "numpy" not in done.stderr
