"""Any table, in any style that is accepted, reads back the same and is scored the same."""

import bz2
import gzip
import io
import lzma
import sqlite3
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from brl_pymc import NaiveBayesClassifier, load, read_table
from brl_pymc.cli.scorers import make_scorer
from brl_pymc.cli.scoring import write_predictions
from brl_pymc.files import FileOptions

N = 80
AMOUNTS = {
    "plain": "{:.2f}".format,
    "grouped": "{:,.2f}".format,
    "spaced": lambda v: f"{v:,.2f}".replace(",", "\u202f"),
    "swiss": lambda v: f"{v:,.2f}".replace(",", "'"),
    "accounting": lambda v: f"$({-v:,.2f})" if v < 0 else f"${v:,.2f}",
    "code": "EUR {:.2f}".format,
    "unit": "{:.2f}kg".format,
    "percent": "{:.2f} %".format,
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%y-%m-%d", "%d%b%Y", "%B %d, %Y"]


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", content)
    return buffer.getvalue()


STYLES = st.fixed_dictionaries(
    {
        "amount": st.sampled_from(list(AMOUNTS)),
        "date": st.sampled_from(DATES),
        "comma": st.booleans(),
        "gap": st.sampled_from(["", "N/A", "?", "NULL", "-999"]),
        "separator": st.sampled_from(",;\t|"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "line": st.sampled_from(["\n", "\r\n"]),
        "title": st.sampled_from(["", "Loans in spring\n\n"]),
        "pack": st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress, zipped]),
    }
)


def table(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "balance": rng.normal(0, 5000, N).round(2),
            "income": rng.integers(1000, 99_000, N).astype(float),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(700, size=N), "D"),
            "job": rng.choice(["Café owner", "Clerk, senior", 'Driver "B"'], N),
        }
    ).astype({"day": "datetime64[us]"})
    X = X.mask(rng.random(X.shape) < 0.1)
    X.loc[0, "income"] = np.nan
    return X.assign(y=np.where(X["income"] > 50_000, "rich", "poor"))


def cells(X, style):
    """Incomes such as 12.345 do not show their own decimal mark."""
    marks = str.maketrans(",.", ".,") if style["comma"] else {}
    numbers = {"balance": AMOUNTS[style["amount"]], "income": "{:,.0f}".format}
    text = {n: X[n].map(form, na_action="ignore").dropna() for n, form in numbers.items()}
    text = {name: values.map(lambda cell: cell.translate(marks)) for name, values in text.items()}
    return X.assign(**text, day=X["day"].dt.strftime(style["date"])).astype(object)


def write(path, X, style):
    text = cells(X, style).to_csv(index=False, sep=style["separator"], na_rep=style["gap"])
    text = (style["title"] + text).replace("\n", style["line"])
    path.write_bytes(style["pack"](text.encode(style["encoding"])))
    return path


def command(model, path):
    scorer = make_scorer(model, False, False, {}, None, [])
    write_predictions(sink := io.BytesIO(), scorer, path, FileOptions(), [])
    return pd.read_csv(io.BytesIO(sink.getvalue())).filter(like="P(")


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(0, 99), STYLES)
def test_a_table_reads_back_the_same(tmp_path_factory, seed, style):
    path = write(tmp_path_factory.getbasetemp() / "styled", table(seed), style)
    assert_frame_equal(read_table(path, missing=["-999"]), table(seed), check_exact=True)


@pytest.mark.filterwarnings("ignore:In . rows")
@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.integers(0, 99), STYLES)
def test_every_way_of_scoring_agrees(tmp_path_factory, seed, style):
    path, clean = tmp_path_factory.getbasetemp() / "styled", table(seed)
    expected = NaiveBayesClassifier().fit(clean.drop(columns="y"), clean["y"]).predict_proba(clean)
    read = read_table(write(path, clean, style), missing=["-999"])
    fresh = NaiveBayesClassifier().fit(read.drop(columns="y"), read["y"])
    fresh.save(path.with_suffix(".nc"))
    loaded, text = load(path.with_suffix(".nc")), cells(clean, style).fillna(style["gap"])
    assert_allclose(command(loaded, path), expected)
    for rows in clean, read, text:
        assert_allclose(fresh.predict_proba(rows), expected)
        assert_allclose(loaded.predict_proba(rows), expected)
    for row in range(1, 4):  # alone, a row shows no convention
        alone = clean[row : row + 1].assign(balance=np.nan)
        assert_allclose(command(loaded, write(path, alone, style)), fresh.predict_proba(alone))
        assert_allclose(loaded.predict_proba(text[row : row + 1]), expected[row : row + 1])
    exec(loaded.to_python(), module := {})
    rows = clean.astype(object).where(clean.notna(), None).to_dict("records")
    assert_allclose([list(module["predict_proba"](row).values()) for row in rows], expected)
    clean.to_sql("t", database := sqlite3.connect(":memory:"), index=False)
    scored = pd.read_sql(loaded.to_sql("t", dialect="sqlite"), database)
    assert_allclose(scored[["P(poor)", "P(rich)"]], expected)
