"""What each engine needs in order to read a cell as the model does.

SQLGlot writes names, values and statements. It cannot know how an engine turns text into a number,
compares letters or raises an error, so those are given here in each engine's own words. They avoid
the percent sign where a Python driver would take it for a parameter.
"""

from dataclasses import dataclass, replace
from math import inf


@dataclass(frozen=True)
class Dialect:
    """Templates in which ``{x}`` is a cell or a constant, and ``{text}`` is the cell as text.

    Attributes
    ----------
    name, writer : str
        The dialect's name here, and in SQLGlot.
    text : str
        The cell as text that equals only the very same characters.
    fail : str
        An integer whose evaluation stops the query, with the message ``{x}``.
    is_text : str
        Whether a cell that spells a number is stored as text.
    number, moment : str
        The cell as a 64-bit float, or as a moment; NULL if it is none.
    moment_constant : str
        The ISO text ``{x}``, ready to be compared with `moment`.
    sound_text, sound_number, sound_moment : str
        What must hold for these readings to be right, if they can be wrong.
    days : str
        An interval in days; empty if the engine has no type that is sure to be one.
    materializes : bool
        Whether a step of a WITH can be made to run just once.
    ascii_case : bool
        Whether LOWER may leave letters outside ASCII as they are.
    pads : bool
        Whether a comparison ignores spaces at the end.
    session_zone : bool
        Whether a moment is read in the time zone of the session.
    most_steps : int or infinity
        How many steps of a WITH may read one from another.
    """

    name: str
    writer: str
    text: str
    fail: str
    is_text: str
    number: str
    moment: str
    moment_constant: str = "{x}"
    sound_text: str = ""
    sound_number: str = ""
    sound_moment: str = ""
    days: str = ""
    materializes: bool = False
    ascii_case: bool = False
    pads: bool = False
    session_zone: bool = False
    most_steps: float = inf


_DIGITS = "'0123456789'"
_NUMBER = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
_IF_ISO = "CASE WHEN substr({{text}}, 1, 10) LIKE '____-__-__' THEN {} END"
_ON_SQLITE = "CAST(1 = 1 AS TEXT) = '1'"
# In SQLite all text sorts after all numbers; the other engines take this constant for a zero.
_SQLITE_TEXT = "COALESCE({x}, {x}) > '\t0'"
_DAYS = "CAST(EXTRACT(EPOCH FROM {x}) AS DOUBLE PRECISION) / 86400"
# A constant takes the type of the column beside it, so only a text column leaves it as written.
_KEEPS = "CAST(COALESCE(NULLIF({{x}}, {{x}}), '{0}') AS TEXT) = '{0}'"
# These forms sort as text in the order of time, against constants that end in .000000+00:00.
_SORTS = (
    "substr({text}, 6, 2) BETWEEN '01' AND '12' AND "
    "(length({text}) = 10 OR substr({text}, 11, 6) LIKE ' __:__' AND "
    f"ltrim(substr({{text}}, 17), ':.' || {_DIGITS}) IN ('', '+00', '+00:00'))"
)
_TYPED = f"NOT {_KEEPS.format('2000-01-01T00:00:00')}"

_POSTGRESQL = Dialect(
    "postgresql",
    "postgres",
    text='(CAST({x} AS TEXT) COLLATE "C")',
    fail="CAST({x} AS INTEGER)",
    is_text=_KEEPS.format("00"),
    number=(
        "CASE WHEN ltrim({text}, ' +-.') >= '0' AND ltrim({text}, ' +-.') < ':' "
        "OR ltrim({text}, '-') = 'Infinity' THEN CAST({x} AS DOUBLE PRECISION) END"
    ),
    moment=_IF_ISO.format("{x}"),
    sound_moment=f"({_TYPED} OR {_SORTS})",
    days=_DAYS,
    materializes=True,
    ascii_case=True,
)
# One text for SQLite, DuckDB and PostgreSQL. SQLite's casts never fail: they read as much of a
# number as they can, and give 0 if that is nothing. So only a 0 or a false counts as 0.
_STANDARD = replace(
    _POSTGRESQL,
    name="standard",
    text="CAST({x} AS TEXT)",
    fail="CASE WHEN (CAST('0' AS JSON) -> ('$ ' || {x})) IS NULL THEN CAST({x} AS INTEGER) END",
    is_text=f"CASE WHEN {_ON_SQLITE} THEN {_SQLITE_TEXT} ELSE {_POSTGRESQL.is_text} END",
    number=(
        "CASE WHEN NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN') <> 0 "
        "OR substr(ltrim({text}, ' +-.'), 1, 1) IN ('0', 'f') "
        "THEN CAST({x} AS DOUBLE PRECISION) END"
    ),
    sound_text="substr({text}, 1, 0) || '\u00c9' NOT IN ('E', '\u00e9')",
    sound_number=(
        f"(NOT {_ON_SQLITE} OR NOT {_SQLITE_TEXT} OR "
        f"rtrim(ltrim(ltrim(ltrim(ltrim(lower(trim({{text}})), '+-'), {_DIGITS}), '.'), "
        f"{_DIGITS}), {_DIGITS}) IN ('', 'e', 'e+', 'e-', 'inf'))"
    ),
    sound_moment=f"(NOT {_ON_SQLITE} AND {_TYPED} OR {_SORTS})",
    days="",
)
_SQLITE = Dialect(
    "sqlite",
    "sqlite",
    text="(CAST({x} AS TEXT) COLLATE BINARY)",
    fail="json_extract('0', '$ ' || {x})",
    is_text="typeof({x}) = 'text'",
    number="CASE WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS REAL) END",
    moment=_IF_ISO.format("julianday({x})"),
    moment_constant="julianday({x})",
    materializes=True,
    ascii_case=True,
)
_DUCKDB = replace(
    _POSTGRESQL,
    name="duckdb",
    writer="duckdb",
    is_text="typeof({x}) = 'VARCHAR'",
    number="NULLIF(TRY_CAST({x} AS DOUBLE), 'NaN')",
    ascii_case=False,
)
_MYSQL = Dialect(
    "mysql",
    "mysql",
    text="(CONVERT({x} USING utf8mb4) COLLATE utf8mb4_bin)",
    fail="LENGTH(UUID_TO_BIN({x}))",
    is_text="CHARSET({x}) <> 'binary'",
    number=f"CASE WHEN {{text}} REGEXP {_NUMBER} THEN CAST({{x}} AS DOUBLE) END",
    moment=(
        "CASE WHEN {text} REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
        "([ T][0-9:.]+([-+][0-9]{{2}}:[0-9]{{2}})?)?$' THEN CAST({x} AS DATETIME(6)) END"
    ),
    moment_constant="CAST({x} AS DATETIME(6))",
    pads=True,
    session_zone=True,
    most_steps=62,
)
_SQL_SERVER = Dialect(
    "sqlserver",
    "tsql",
    text="(CONVERT(NVARCHAR(4000), {x}, 121) COLLATE Latin1_General_100_BIN2)",
    fail="CAST({x} AS INTEGER)",
    is_text="CAST(SQL_VARIANT_PROPERTY({x}, 'BaseType') AS VARCHAR(30)) LIKE '%char'",
    number="CASE WHEN {text} LIKE '%[0-9]%' THEN TRY_CAST({x} AS FLOAT) END",
    moment="CASE WHEN {text} LIKE '____-__-__%' THEN TRY_CAST({x} AS DATETIMEOFFSET) END",
    moment_constant="CAST({x} AS DATETIMEOFFSET)",
    pads=True,
)
_BIGQUERY = Dialect(
    "bigquery",
    "bigquery",
    text="COLLATE(CAST({x} AS STRING), '')",
    fail="ERROR({x})",
    is_text="STARTS_WITH(FORMAT('%T', {x}), '\"')",
    number="IF(IS_NAN(SAFE_CAST({x} AS FLOAT64)), NULL, SAFE_CAST({x} AS FLOAT64))",
    moment="SAFE_CAST({x} AS TIMESTAMP)",
    moment_constant="CAST({x} AS TIMESTAMP)",
)
_SNOWFLAKE = Dialect(
    "snowflake",
    "snowflake",
    text="COLLATE(TO_VARCHAR({x}), '')",
    fail="CAST({x} AS INTEGER)",
    is_text="TYPEOF(TO_VARIANT({x})) = 'VARCHAR'",
    number="CASE WHEN TRY_TO_DOUBLE(TO_VARCHAR({x})) <> 'NaN' THEN CAST({x} AS DOUBLE) END",
    moment=_IF_ISO.format("CAST({x} AS TIMESTAMP_TZ)"),
    moment_constant="CAST({x} AS TIMESTAMP_TZ)",
    session_zone=True,
)
_SPARK = Dialect(
    "spark",
    "spark",
    text="CAST({x} AS STRING)",
    fail="raise_error({x})",
    is_text="typeof({x}) LIKE 'string%'",
    number="nanvl(try_cast({x} AS DOUBLE), NULL)",
    moment=_IF_ISO.format("try_cast({x} AS TIMESTAMP)"),
    moment_constant="CAST({x} AS TIMESTAMP)",
    sound_number="{text} NOT RLIKE '[0-9.][dDfF]'",  # to Java, 5d is the number 5
    session_zone=True,
)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        *(_STANDARD, _SQLITE, _DUCKDB, _POSTGRESQL),
        *(_MYSQL, _SQL_SERVER, _BIGQUERY, _SNOWFLAKE, _SPARK),
    )
}
