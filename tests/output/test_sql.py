import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
from numpy.testing import assert_allclose

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from brl_pymc.output.export import sql_chain, sql_network
from brl_pymc.output.export.sql import to_sql
from tests.awkward import MODELS, awkward_rows, awkward_table, every_condition, fitted

TABLE = 'the "new" rows'
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}


def connect(engine):
    if engine == "postgresql":
        if "BRL_TEST_POSTGRES" not in os.environ:
            pytest.skip("BRL_TEST_POSTGRES names no server")
        return psycopg.connect(os.environ["BRL_TEST_POSTGRES"])
    return sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()


def quote(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def engine(request):
    return request.param


def run(engine, X, query, date_format="%Y-%m-%d %H:%M:%S", missing=None):
    columns = ", ".join(f"{quote(name)} {TYPES[dtype.kind]}" for name, dtype in X.dtypes.items())
    cells = X.apply(lambda c: c.dt.strftime(date_format) if c.dtype.kind == "M" else c).astype(
        object
    )
    marks = ", ".join(["%s" if engine == "postgresql" else "?"] * X.shape[1])
    with closing(connect(engine)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {quote(TABLE)} ({columns})")
        rows = cells.where(X.notna(), missing).to_numpy().tolist()
        cursor.executemany(f"INSERT INTO {quote(TABLE)} VALUES ({marks})", rows)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[field[0] for field in cursor.description])


def assert_same(result, expected):
    assert_allclose(result.iloc[:, -expected.shape[1] :].to_numpy(float), expected, atol=1e-12)


@pytest.mark.parametrize("kind", MODELS)
def test_query_equals_predict_proba(engine, kind):
    classifier, X = fitted(kind), awkward_rows()
    result = run(engine, X, classifier.to_sql(TABLE))
    probabilities = classifier.predict_proba(X)
    assert_same(result, probabilities)
    assert result["patient"].fillna("").tolist() == X["patient"].fillna("").tolist()
    untied = np.diff(np.sort(probabilities))[:, -1] > 1e-9
    assert (result["prediction"] == classifier.predict(X))[untied].all()


@pytest.mark.parametrize("kind", ["tan-mle", "blanket"])
def test_inputs_are_expanded_into_rows_where_columns_run_out(engine, kind, monkeypatch):
    monkeypatch.setattr(sql_chain, "MAX_SQL_COLUMNS", 20)
    monkeypatch.setattr(sql_network, "MAX_SQL_COLUMNS", 20)
    classifier, X = fitted(kind), awkward_rows()[:60]
    query = classifier.to_sql(TABLE)
    assert "UNION ALL" in query
    assert_same(run(engine, X, query), classifier.predict_proba(X))


def test_every_kind_of_condition(engine):
    rules, X = every_condition(), awkward_rows()
    result = run(engine, X, to_sql(rules, rules.classes.tolist(), TABLE, engine))
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()
    assert result["rule"].nunique() == len(rules) + 1


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"])
def test_sqlite_dialect_reads_its_forms_of_dates(date_format):
    rules, X = every_condition(), awkward_rows()
    result = run("sqlite", X, to_sql(rules, rules.classes.tolist(), TABLE, "sqlite"), date_format)
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()


@pytest.mark.parametrize("dialect", ["standard", "sqlite"])
def test_booleans_that_sqlite_holds_as_text(dialect):
    X = pd.DataFrame({"owner": pd.array([True, False, None] * 10)})
    classifier = NaiveBayesClassifier().fit(X, [1, 0, 0] * 10)
    text = pd.DataFrame({"owner": ["True", "FALSE", ""] * 10})
    result = run("sqlite", text, classifier.to_sql(TABLE, dialect=dialect))
    assert_same(result, classifier.predict_proba(X))


def test_sqlite_dialect_takes_empty_text_for_missing():
    rules, X = every_condition(), awkward_rows()
    result = run("sqlite", X, to_sql(rules, rules.classes.tolist(), TABLE, "sqlite"), missing="")
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()


def test_nan_is_missing(engine):
    X, y = awkward_table()
    classifier, X = NaiveBayesClassifier().fit(X[["x"]], y), awkward_rows()[["x"]]
    result = run(engine, X, classifier.to_sql(TABLE), missing=float("nan"))
    assert_same(result, classifier.predict_proba(X))


@pytest.mark.parametrize("model", [NaiveBayesClassifier, TANClassifier])
def test_hundreds_of_telling_inputs_do_not_underflow(engine, model):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = pd.DataFrame((y[:, None] + (rng.random((400, 200)) < 0.01)) % 2).add_prefix("c")
    classifier, X = model().fit(X, y), X[:6].mask(rng.random((6, 200)) < 0.1)
    X.iloc[:2, :100] = 1 - X.iloc[:2, :100]
    assert_same(run(engine, X, classifier.to_sql(TABLE)), classifier.predict_proba(X))


def test_a_network_without_inputs_gives_the_class_shares(engine):
    X = pd.DataFrame({"a": [0, 1] * 30})
    classifier = MarkovBlanketClassifier(parameters="mle").fit(X, [False] * 20 + [True] * 40)
    assert_same(run(engine, X[:1], classifier.to_sql(TABLE)), np.array([[1 / 3, 2 / 3]]))


def test_an_absent_column_is_an_error_even_in_sqlite():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run("sqlite", awkward_rows().drop(columns="x"), fitted("naive").to_sql(TABLE))
