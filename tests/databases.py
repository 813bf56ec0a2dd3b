"""Running a query on a real engine. A test skips an engine that is not at hand."""

import os
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from typing import NamedTuple

import duckdb
import pandas as pd
import psycopg
import pytest
from sqlglot import exp

TABLE = "new_rows"
POSTGRES = os.environ.get("BRL_TEST_POSTGRES")
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}
_OWN_TYPES = {
    "mysql": {"TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TIMESTAMP(6)", "REAL": "FLOAT"},
    "spark": {"DOUBLE PRECISION": "DOUBLE", "TEXT": "STRING", "TIMESTAMPTZ": "TIMESTAMP"},
}


class Engine(NamedTuple):
    name: str
    dialect: str


SQLITE = Engine("sqlite", "sqlite")
ENGINES = [Engine(n, d) for n in ("sqlite", "duckdb", "postgresql") for d in ("standard", n)]
ENGINES += [Engine(n, n) for n in ("mysql", "spark") if f"BRL_TEST_{n.upper()}" in os.environ]


class QueryFailedError(Exception):
    """The engine took the table, and then stopped the query."""


def run(engine, X, query, date_format="%Y-%m-%d %H:%M:%S", missing=None, types=(), setup=()):
    """The query's result on a table of the rows `X`, in their order, without a network's key."""
    X = pd.concat([pd.Series(range(len(X)), X.index, name="place"), X], axis=1)
    kinds = {name: TYPES[dtype.kind] for name, dtype in X.dtypes.items()} | dict(types)
    own, writer = _OWN_TYPES.get(engine.name, {}), engine.name.replace("postgresql", "postgres")
    names = [exp.to_identifier(name, quoted=True).sql(writer) for name in kinds]
    columns = [
        (name, own.get(kind, kind)) for name, kind in zip(names, kinds.values(), strict=True)
    ]
    cells = X.apply(lambda c: c.dt.strftime(date_format) if c.dtype.kind == "M" else c)
    rows = cells.astype(object).where(X.notna(), missing).to_numpy().tolist()
    result = (_in_spark if engine.name == "spark" else _in_database)(
        engine, columns, rows, query, setup
    )
    if engine.name in _OWN_TYPES:  # these do not keep the order of the rows
        result = result.sort_values("place", ignore_index=True)
    assert result["place"].tolist() == list(range(len(X)))
    return result.drop(columns=["place", "brl_row", "brl_states"], errors="ignore")


def _in_database(engine, columns, rows, query, setup):
    marks = ", ".join(["?" if engine.name in ("sqlite", "duckdb") else "%s"] * len(columns))
    with closing(_connect(engine.name)) as connection:
        cursor = connection.cursor()
        for statement in setup:
            cursor.execute(statement)
        cursor.execute(f"DROP TABLE IF EXISTS {TABLE}")
        cursor.execute(f"CREATE TABLE {TABLE} ({', '.join(map(' '.join, columns))})")
        if engine.name == "duckdb":  # there each statement is slow
            values = ", ".join([f"({marks})"] * len(rows))
            cursor.execute(f"INSERT INTO {TABLE} VALUES {values}", [c for row in rows for c in row])
        else:
            cursor.executemany(f"INSERT INTO {TABLE} VALUES ({marks})", rows)
        try:
            cursor.execute(query)
            return pd.DataFrame(list(cursor.fetchall()), columns=[d[0] for d in cursor.description])
        except Exception as error:
            raise QueryFailedError(str(error)) from error


def _connect(name):
    if name == "postgresql":
        if not POSTGRES:
            pytest.skip("BRL_TEST_POSTGRES names no server")
        return psycopg.connect(POSTGRES, options="-c search_path=pg_temp")
    if name == "mysql":
        socket = os.environ["BRL_TEST_MYSQL"]
        return pytest.importorskip("pymysql").connect(unix_socket=socket, database="brl_test")
    return (
        sqlite3.connect(":memory:") if name == "sqlite" else duckdb.connect(config={"threads": 1})
    )


def _in_spark(engine, columns, rows, query, setup):
    spark = _spark()
    for statement in ["SET TIME ZONE 'UTC'", *setup]:
        spark.sql(statement)
    texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
    frame = spark.createDataFrame(texts, ", ".join(f"c{n} STRING" for n in range(len(columns))))
    casts = [f"CAST(c{n} AS {kind}) AS {name}" for n, (name, kind) in enumerate(columns)]
    frame.selectExpr(*casts).createOrReplaceTempView(TABLE)
    try:
        result = spark.sql(query)
        return pd.DataFrame(result.collect(), columns=result.columns)
    except Exception as error:
        raise QueryFailedError(str(error)) from error


@cache
def _spark():
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder.master("local[1]")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": tempfile.mkdtemp(),
    }
    return builder.config(map=settings).getOrCreate()
