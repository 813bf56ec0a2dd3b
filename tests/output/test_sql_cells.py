"""A query reads a cell as the model does, or fails."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from brl_pymc.data.columns import Column
from brl_pymc.data.conditions import Missing, OneOf, Range
from brl_pymc.data.notation import Notation
from brl_pymc.output.export.content import ListContent
from brl_pymc.output.export.python import to_python
from brl_pymc.output.export.sql import to_sql
from brl_pymc.output.export.sql.dialects import DIALECTS
from brl_pymc.rules.decision_list import DecisionList
from tests.awkward import NAME, WORDS, awkward_rows, fitted
from tests.databases import ENGINES, TABLE, QueryFailedError, run

pytestmark = pytest.mark.filterwarnings("ignore:Gaps that training")

NUMBER = Column("v", "number").summarized(np.array([0, 1, np.nan]))
DATE = Column("v", "date", zoned=True)
NOON = 19783.5  # of 1 March 2024, in UTC


@pytest.fixture(params=ENGINES, ids="-".join)
def engine(request):
    return request.param


def content(*conditions):
    rules = DecisionList(tuple((condition,) for condition in conditions), "y")
    return ListContent(rules, {"prediction": [0.5] * (len(rules) + 1)})


def around(column, *cuts):
    return content(Missing(column), *(Range(column, high=cut) for cut in cuts))


def by_level(column):
    levels = [OneOf(column, (float(index),)) for index in range(len(column.levels))]
    return content(*levels, OneOf(column, (0.0,), negated=True))


def in_sql(engine, model, cells, kind="TEXT", **options):
    X = pd.DataFrame({"v": pd.Series(cells, dtype=object)})
    query = to_sql(model, TABLE, engine.dialect)
    return run(engine, X, query, types={"v": kind}, **options)["rule"].tolist()


def in_python(model, cells):
    """The model's own answer, which the exported module must give too."""
    rules = model.rule_list.decision_rule(pd.DataFrame({"v": pd.Series(cells, dtype=object)}))
    exec(to_python(model), module := {})
    assert [module["decision_rule"]({"v": cell}) for cell in cells] == rules.tolist()
    return rules.tolist()


def assert_equal_or_fails(engine, model, cell, expected, *kind, **options):
    try:
        assert in_sql(engine, model, [cell], *kind, **options) == [expected], cell
    except QueryFailedError:
        return


def test_numbers_and_gaps_that_are_text(engine):
    cells = ["0", "0.0", " 7 ", "-2.5", "1e3", "+.5", None, "NaN"]
    if engine.dialect != "standard" or engine.name == "sqlite":
        cells += ["", " ", "NA", "n/a", "?", "null", "Unknown", "-"]
    for column in NUMBER, replace(NUMBER, typical=3):
        model = around(column, -1, 0, 1, 5, 10)
        assert in_sql(engine, model, cells) == in_python(model, cells)


@pytest.mark.parametrize(
    "cell", ["$1,200", "1,200", " -1,200", "12 kg", "5d", "10-20", "<0.5", "high"]
)
def test_text_that_is_no_plain_number_stops_the_query(engine, cell):
    with pytest.raises(QueryFailedError, match=r"(?i)cannot read v|convert|invalid input"):
        in_sql(engine, around(NUMBER, 1), ["1", cell])


def test_missing_codes(engine):
    notation = Notation(missing=("-999", "99.9", "refused"))
    model = around(replace(NUMBER, notation=notation), 0)
    for kind in "DOUBLE PRECISION", "REAL":
        assert in_sql(engine, model, [-999.0, 99.9, 99.0, -1.0], kind) == [0, 0, 2, 1]
    assert in_sql(engine, model, ["-999", "-999.0"]) == in_python(model, ["-999", "-999.0"])
    assert_equal_or_fails(engine, model, "refused", 0)
    model = by_level(Column("v", "category", ("a", "b"), notation=notation))
    cells = ["-999", "-999.0", " refused", "b", "c"]
    assert in_sql(engine, model, cells) == in_python(model, cells) == [3, 3, 3, 1, 2]


def test_a_date_that_stands_for_missing(engine):
    model = around(replace(DATE, notation=Notation(missing=("1900-01-01",))), NOON)
    cells = ["1900-01-01", "1900-01-02"]
    for kind in "TEXT", "DATE":
        assert in_sql(engine, model, cells, kind) == in_python(model, cells) == [0, 1]


def test_a_decimal_comma_leaves_typed_numbers_alone(engine):
    model = around(replace(NUMBER, notation=Notation(decimal=",")), 2)
    assert in_sql(engine, model, [1.234, 3.0], "DOUBLE PRECISION") == [1, 2]
    with pytest.raises(QueryFailedError, match="cannot read v"):
        in_sql(engine, model, ["1.234"])


def test_a_32_bit_value_on_a_threshold(engine):
    at_least = np.nextafter(0.7, 0).item()
    model = content(Range(NUMBER, high=0.1), Range(NUMBER, low=at_least), OneOf(NUMBER, (0.3,)))
    assert in_sql(engine, model, [0.1, 0.7, 0.3, 0.2], "REAL") == [0, 1, 2, 3]
    narrow = np.array([0.1, 0.7, 0.3, 0.2], "float32")
    assert model.rule_list.decision_rule(pd.DataFrame({"v": narrow})).tolist() == [0, 1, 2, 3]
    exec(to_python(model), module := {})
    assert [module["decision_rule"]({"v": cell}) for cell in narrow] == [0, 1, 2, 3]
    doubles = [0.1, np.nextafter(0.1, 1).item(), at_least, 0.1 + 0.2]
    assert in_sql(engine, model, doubles, "DOUBLE PRECISION") == in_python(model, doubles)


def test_booleans(engine):
    model = around(replace(NUMBER, boolean=True), 0.5)
    cells = ["True", "FALSE", " true", "1", "0", "1.0", "", "NA", None]
    assert in_sql(engine, model, cells) == in_python(model, cells)
    assert in_sql(engine, model, [True, False, None], "BOOLEAN") == [2, 1, 0]
    with pytest.raises(QueryFailedError, match="cannot read v"):
        in_sql(engine, model, ["maybe"])
    assert_equal_or_fails(engine, around(NUMBER, 0.5), "True", 2)
    if engine.name in ("sqlite", "duckdb"):
        assert in_sql(engine, around(NUMBER, 0.5), [True, False], "BOOLEAN") == [2, 1]


@pytest.mark.parametrize("typical", [None, "Owner", "New York"])
def test_levels_in_other_spellings(engine, typical):
    levels = ("Owner", "New York", "São Paulo", "Москва", "İzmir", "ΟΔΟΣ", "o'clock", "01")
    model = by_level(Column("v", "category", levels, typical=typical))
    cells = [*levels, "OWNER ", " new york", "SÃO PAULO", "москва", "Zürich", "Sao Paulo", "東京"]
    cells += ["", "NA", " ? ", None]
    assert in_sql(engine, model, cells) == in_python(model, cells)


def test_levels_in_rare_spellings(engine):
    model = by_level(Column("v", "category", ("New York", "São Paulo", "Москва", "o'clock")))
    cells = ["New  York", "New\xa0York", "new york\t", "Sa\u0303o Paulo", "o\u2019clock", "\t"]
    cells += ["Москва".swapcase()]
    for cell, expected in zip(cells, in_python(model, cells), strict=True):
        assert_equal_or_fails(engine, model, cell, expected)


def test_levels_that_differ_only_in_case_or_space(engine):
    levels = ("AA", "Aa", "aa", "b", "b ", "NA", "Null", "other")
    model = by_level(Column("v", "category", levels))
    cells = [*levels, "OTHER", "na", "NULL", "new", None]
    assert in_sql(engine, model, cells) == in_python(model, cells)
    for cell in "aA", "AA ", " NA", "nULL":
        assert_equal_or_fails(engine, model, cell, *in_python(model, [cell]))


def test_a_number_where_levels_are_codes(engine):
    assert_equal_or_fails(engine, by_level(Column("v", "category", ("01", "02"))), 2, 1, "BIGINT")


def test_a_collation_does_not_join_levels(engine):
    kind, setup = {
        "sqlite": ("TEXT COLLATE NOCASE", []),
        "duckdb": ("TEXT COLLATE NOCASE.NOACCENT", []),
        "postgresql": (
            "TEXT COLLATE pg_temp.loose",
            [
                "CREATE COLLATION pg_temp.loose "
                "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            ],
        ),
        "mysql": ("TEXT COLLATE utf8mb4_0900_ai_ci", []),
        "spark": ("STRING COLLATE UNICODE_CI_AI", []),
    }[engine.name]
    levels = ("AA", "Aa", "cote", "côte")
    model = by_level(Column("v", "category", levels))
    if engine.dialect == "standard" and engine.name != "sqlite":
        with pytest.raises(QueryFailedError):
            in_sql(engine, model, levels, kind, setup=setup)
    else:
        assert in_sql(engine, model, levels, kind, setup=setup) == [0, 1, 2, 3]


@pytest.mark.parametrize("zone", ["+00:00", "+05:30"])
def test_the_zone_of_the_session(engine, zone):
    if engine.name == "sqlite":
        pytest.skip("SQLite has no session zone")
    place = "UTC" if zone == "+00:00" else "Asia/Kolkata"
    statement = (
        f"SET time_zone = '{zone}'" if engine.name == "mysql" else f"SET TIME ZONE '{place}'"
    )
    cells = ["2024-03-01 12:00:00+00:00", "2024-03-01 12:00:01+00:00", "2024-03-01 13:00:00+02:00"]
    scored = cache(
        lambda: in_sql(engine, around(DATE, NOON), cells, "TIMESTAMPTZ", setup=[statement])
    )
    if DIALECTS[engine.dialect].session_zone and place != "UTC":
        with pytest.raises(QueryFailedError, match="cannot read v"):
            scored()
    else:
        assert scored() == [1, 2, 1]
    model, cells = around(replace(DATE, zoned=False), NOON), [cell[:19] for cell in cells]
    assert in_sql(engine, model, cells, "TIMESTAMP", setup=[statement]) == [1, 2, 2]


def test_dates_that_are_text(engine):
    model = around(DATE, NOON - 0.5, NOON)
    cells = ["2024-03-01", "2024-03-01 00:00:00.000000", "2024-03-01 12:00:00+00:00", None]
    cells += ["2024-03-01 12:00:00.5", "2024-03-02"]
    assert in_sql(engine, model, [*cells, "", "NA"]) == [*in_python(model, cells), 0, 0]
    for cell in "2024-03-01T11:00:00", "2024-03-01 13:00:00+02:00", "2024-03-01 12:00:00Z":
        assert_equal_or_fails(engine, model, cell, *in_python(model, [cell]))
    for cell in "01/03/2024", "20240301", "2024-03-01 noon", "2024-25-03":
        with pytest.raises(QueryFailedError):
            in_sql(engine, model, [cell])


def test_on_or_after_a_date(engine):
    model = content(OneOf(DATE, (NOON + 0.5,)), Range(DATE, low=NOON - 0.5 - 1 / 86_400_000))
    cells = ["2024-02-29", "2024-03-01", "2024-03-02", "2024-03-03"]
    for kind in ["DATE", "TIMESTAMP", *["TIMESTAMP_S"] * (engine.name == "duckdb")]:
        assert in_sql(engine, model, cells, kind) == [2, 1, 0, 1]


def test_durations(engine):
    model = around(replace(NUMBER, duration=True), 1.5)
    if engine.dialect not in ("duckdb", "postgresql"):
        with pytest.raises(ValueError, match="'v' holds durations"):
            to_sql(model, TABLE, engine.dialect)
        return
    cells = [*pd.to_timedelta([36, 37], "h").to_pytimedelta(), None]
    assert in_sql(engine, model, cells, "INTERVAL") == in_python(model, cells) == [1, 2, 0]
    with pytest.raises(QueryFailedError):
        in_sql(engine, model, [129_600], "BIGINT")


def test_hostile_text_stays_text(engine):
    words = (
        "a\\",
        "'; --",
        "*/ x /*",
        "${env:HOME}",
        "x\\\ny",
        "/*! 1 */",
        '`]"',
        "%s :x ?",
        "{x}",
    )
    model = by_level(Column("v", "category", words))
    model = replace(model, outputs={"prediction": [*words, "", "z"]})
    result = run(engine, pd.DataFrame({"v": words}), to_sql(model, TABLE, engine.dialect))
    assert result["prediction"].tolist() == list(words)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("kind", ["list", "tan"])
def test_every_dialect_parses_as_one_query_with_the_same_names(dialect, kind):
    query = fitted(kind).to_sql(["ward", NAME], dialect=dialect, costs=1 - np.eye(3))
    (tree,) = sqlglot.parse(query, DIALECTS[dialect].writer)
    assert ("ward", NAME) in {(table.db, table.name) for table in tree.find_all(exp.Table)}
    assert NAME in {column.name for column in tree.find_all(exp.Column)}
    assert WORDS[0] in {text.name for text in tree.find_all(exp.Literal, exp.National)}
    assert "action" in tree.named_selects
    for step in tree.ctes[1:]:  # each step reads only columns that the one before it gives
        source = next(cte for cte in tree.ctes if cte.alias == step.this.find(exp.Table).name)
        assert {c.name for c in step.this.find_all(exp.Column)} <= {
            *source.named_selects,
            NAME,
            *awkward_rows(),
        }


@pytest.mark.parametrize("dialect", ["standard", "postgresql", "mysql"])
def test_a_driver_finds_no_parameter_in_a_query(dialect):
    level = Column("w", "category", ("São Paulo", "b"))
    comma = Column("u", "number", notation=Notation(decimal=","))
    model = content(Range(comma, low=1), OneOf(level, (0.0,)), Range(DATE, low=NOON))
    assert "%" not in to_sql(model, TABLE, dialect)
