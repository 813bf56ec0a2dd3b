import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from brl_pymc.output.export.content import class_list_content
from brl_pymc.output.export.sql import elimination, selects, to_sql
from tests.awkward import MODELS, awkward_rows, awkward_table, every_condition, fitted
from tests.databases import ENGINES, SQLITE, TABLE, QueryFailedError, run


@pytest.fixture(params=ENGINES, ids="-".join)
def engine(request):
    return request.param


def assert_same(result, expected):
    assert_allclose(result.iloc[:, -expected.shape[1] :].to_numpy(float), expected, atol=1e-12)


@pytest.mark.parametrize("kind", MODELS)
def test_query_equals_predict_proba(engine, kind):
    classifier, X = fitted(kind), awkward_rows()
    result = run(engine, X, classifier.to_sql(TABLE, dialect=engine.dialect))
    probabilities = classifier.predict_proba(X)
    assert_same(result, probabilities)
    assert result["patient"].fillna("").tolist() == X["patient"].fillna("").tolist()
    untied = np.diff(np.sort(probabilities))[:, -1] > 1e-9
    assert (result["prediction"] == classifier.predict(X))[untied].all()


@pytest.mark.parametrize("kind", ["tan-mle", "blanket"])
def test_inputs_are_expanded_into_rows_where_columns_run_out(engine, kind, monkeypatch):
    monkeypatch.setattr(selects, "MAX_SQL_COLUMNS", 20)
    monkeypatch.setattr(elimination, "MAX_SQL_COLUMNS", 20)
    classifier, X = fitted(kind), awkward_rows()[:60]
    query = classifier.to_sql(TABLE, dialect=engine.dialect)
    assert "UNION ALL" in query
    assert_same(run(engine, X, query), classifier.predict_proba(X))


def test_every_kind_of_condition(engine):
    rules, X = every_condition(), awkward_rows()
    result = run(engine, X, to_sql(class_list_content(rules), TABLE, engine.dialect))
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()
    assert result["rule"].nunique() == len(rules) + 1


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"])
def test_sqlite_dialect_reads_its_forms_of_dates(date_format):
    rules, X = every_condition(), awkward_rows()
    result = run(SQLITE, X, to_sql(class_list_content(rules), TABLE, "sqlite"), date_format)
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()


@pytest.mark.parametrize("dialect", ["standard", "sqlite"])
def test_booleans_that_sqlite_holds_as_text(dialect):
    X = pd.DataFrame({"owner": pd.array([True, False, None] * 10)})
    classifier = NaiveBayesClassifier().fit(X, [1, 0, 0] * 10)
    text = pd.DataFrame({"owner": ["True", "FALSE", ""] * 10})
    result = run(SQLITE, text, classifier.to_sql(TABLE, dialect=dialect))
    assert_same(result, classifier.predict_proba(X))


def test_sqlite_dialect_takes_empty_text_for_missing():
    rules, X = every_condition(), awkward_rows()
    result = run(SQLITE, X, to_sql(class_list_content(rules), TABLE, "sqlite"), missing="")
    assert result["rule"].tolist() == rules.decision_rule(X).tolist()


def test_nan_is_missing(engine):
    if engine.name == "mysql":
        pytest.skip("MySQL has no NaN")
    X, y = awkward_table()
    classifier, X = NaiveBayesClassifier().fit(X[["x"]], y), awkward_rows()[["x"]]
    result = run(engine, X, classifier.to_sql(TABLE, dialect=engine.dialect), missing=float("nan"))
    assert_same(result, classifier.predict_proba(X))


@pytest.mark.parametrize("model", [NaiveBayesClassifier, TANClassifier])
def test_hundreds_of_telling_inputs_do_not_underflow(engine, model):
    if engine.dialect == "standard":
        pytest.skip("its arithmetic is that of the engine's own dialect")
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = pd.DataFrame((y[:, None] + (rng.random((400, 200)) < 0.01)) % 2).add_prefix("c")
    classifier, X = model().fit(X, y), X[:6].mask(rng.random((6, 200)) < 0.1)
    X.iloc[:2, :100] = 1 - X.iloc[:2, :100]
    if engine.name == "mysql" and model is TANClassifier:
        with pytest.raises(ValueError, match="too deep"):
            classifier.to_sql(TABLE, dialect="mysql")
        return
    assert_same(
        run(engine, X, classifier.to_sql(TABLE, dialect=engine.dialect)),
        classifier.predict_proba(X),
    )


def test_a_network_without_inputs_gives_the_class_shares(engine):
    X = pd.DataFrame({"a": [0, 1] * 30})
    classifier = MarkovBlanketClassifier(parameters="mle").fit(X, [False] * 20 + [True] * 40)
    assert_same(
        run(engine, X[:1], classifier.to_sql(TABLE, dialect=engine.dialect)),
        np.array([[1 / 3, 2 / 3]]),
    )


def test_an_absent_column_is_an_error_even_in_sqlite():
    with pytest.raises(QueryFailedError, match="no such column"):
        run(SQLITE, awkward_rows().drop(columns="x"), fitted("naive").to_sql(TABLE))
