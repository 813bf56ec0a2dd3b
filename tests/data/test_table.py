import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from brl_pymc.data import limits
from brl_pymc.data.arrays import as_printed
from brl_pymc.data.columns import UNSEEN, Column, learn_column
from brl_pymc.data.table import encode_table, learn_table, training_data

NAN = np.nan
SIZES = pd.CategoricalDtype(["S", "M", "L"], ordered=True)
NOON_UTC = pd.Series(pd.to_datetime(["1970-01-02 13:00", None])).dt.tz_localize("Europe/Paris")


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(
    ("raw", "kind", "levels", "encoded"),
    [
        (pd.Series([True, False]), "number", (), [1, 0]),
        (pd.Series([True, None], dtype="boolean"), "number", (), [1, NAN]),
        (pd.Series([3, None], dtype="Int8"), "number", (), [3, NAN]),
        (pd.Series([3, None], dtype="int64[pyarrow]"), "number", (), [3, NAN]),
        (pd.Series([1, 2.5, pd.NA, None], dtype=object), "number", (), [1, 2.5, NAN, NAN]),
        (pd.Series([Decimal("1.5"), None]), "number", (), [1.5, NAN]),
        (pd.Series([np.inf, -np.inf]), "number", (), [np.inf, -np.inf]),
        (pd.Series(pd.to_timedelta(["36h", None])), "number", (), [1.5, NAN]),
        (pd.Series(["b", None, "a"]), "category", ("a", "b"), [1, NAN, 0]),
        (pd.Series(["None", "NA"]), "category", ("NA", "None"), [1, 0]),
        (pd.Series([1, "a", 1.0], dtype=object), "category", ("1", "a"), [0, 1, 0]),
        (pd.Series([10, 9, None], dtype="category"), "category", (9, 10), [1, 0, NAN]),
        (pd.Series(pd.Categorical(["c", None], ["a", "c"])), "category", ("c",), [0, NAN]),
        (pd.Series(["L", "S", None], dtype=SIZES), "ordered", ("S", "M", "L"), [2, 0, NAN]),
        (pd.Series([dt.date(1970, 1, 3), None]), "date", (), [2, NAN]),
        (pd.Series([dt.date(1970, 1, 3), None], dtype="date32[pyarrow]"), "date", (), [2, NAN]),
        (pd.Series(pd.period_range("1970-02", periods=1, freq="M")), "date", (), [31]),
        (NOON_UTC, "date", (), [1.5, NAN]),
    ],
)
def test_kinds_and_encodings(raw, kind, levels, encoded, repeats):
    raw = pd.concat([raw] * repeats)
    column, values = learn_column("c", raw)
    assert column == Column("c", kind, levels)
    assert_array_equal(values, encoded * repeats)
    restored = Column.from_dict(json.loads(json.dumps(column.to_dict())))
    assert_array_equal(restored.encode(raw), values)


@pytest.mark.parametrize(
    ("column", "raw", "encoded"),
    [
        (Column("c", "number"), ["1", " 2.5", "", "NA"], [1, 2.5, NAN, NAN]),
        (Column("c", "category", (1, 2)), [2.0, "1", 3], [1, 0, UNSEEN]),
        (Column("c", "category", ("01", "2")), [1, 2.0, 3], [0, 1, UNSEEN]),
        (Column("c", "category", ("False", "True")), [True, False], [1, 0]),
        (Column("c", "category", ("a",)), ["a", 1], [0, UNSEEN]),
        (Column("c", "category", ("a",)), np.full(2, NAN), [NAN, NAN]),
        (Column("c", "date"), ["1970-01-02", "1970-01-02T13:00+01:00"], [1, 1.5]),
    ],
)
def test_equal_values_of_another_type_encode_alike(column, raw, encoded):
    assert_array_equal(column.encode(raw), encoded)


@pytest.mark.parametrize(
    ("column", "raw"),
    [
        (Column("c", "number"), ["tall"]),
        (Column("c", "date"), [19000]),
        (Column("c", "date"), ["01/02/2024"]),
        (Column("c", "category", ("no", "yes")), [0, 1]),
        (Column("c", "category", (0, 1)), ["yes"]),
        (Column("c", "category", ("01", "1")), [1]),
    ],
)
def test_values_that_could_never_match_are_refused(column, raw):
    with pytest.raises(ValueError, match="Column 'c'"):
        column.encode(raw)


def test_measurements_held_as_text_are_numbers_but_codes_are_not():
    text = [str(n / 2) for n in range(30)]
    assert_array_equal(learn_column("c", [*text, " "])[1], [*np.arange(30) / 2, NAN])
    assert learn_column("c", [f"{n:05}" for n in range(30)])[0].kind == "category"
    assert learn_column("c", pd.Categorical(text))[0].kind == "category"
    with pytest.raises(ValueError, match="'c' holds numbers but also 'oops'"):
        learn_column("c", [*text, "oops"])


def test_show():
    assert [Column("c", "number").show(v) for v in (3.0, 0.1, -0.0)] == ["3", "0.1", "0"]
    assert Column("c", "date").show(31) == "1970-02-01"
    assert Column("c", "date").show(0.5) == "1970-01-01 12:00:00"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    *[st.lists(st.none() | st.text("abcé'", min_size=1, max_size=2), min_size=1, max_size=40)] * 2
)
def test_text_encodes_as_its_index_however_it_is_stored(first, second):
    column, _ = learn_column("c", ["z", *first])
    index = {level: i for i, level in enumerate(sorted({"z", *first} - {None}))} | {None: NAN}
    expected = [index.get(cell, UNSEEN) for cell in second]
    for dtype in (object, "str", "category"):
        assert_array_equal(column.encode(pd.Series(second, dtype=dtype)), expected)
    other = learn_table(pd.DataFrame({"c": ["y", *second]}), include=["c"])
    assert_array_equal(encode_table(other, [column])["c"][1:], expected)


def test_columns_are_matched_by_name():
    table = learn_table(
        pd.DataFrame({"id": [1, 2], "age": [3, 4], "k": ["a", "b"]}), exclude=["id"]
    )
    new = {"k": ["b"], "extra": [[]], "age": [7]}
    for X in (pd.DataFrame(new), pl.DataFrame(new), {"k": "b", "age": 7}):
        assert_array_equal(encode_table(X, table.columns).values, [[7], [1]])
    with pytest.raises(ValueError, match="no column 'age'; did you mean 'Age'"):
        encode_table(pd.DataFrame({"k": ["a"], "Age": [1]}), table.columns)


def test_a_list_of_rows_keeps_each_columns_type():
    table = learn_table([[1.5, "a"], [2, "b"]])
    assert table.columns == (Column("x0", "number"), Column("x1", "category", ("a", "b")))


def test_rows_of_weight_zero_teach_nothing():
    X = pd.DataFrame({"k": ["a", "b", "gone"]}, index=[5, 5, 1])
    table, labels = training_data(X, pd.Series(["y", "n", "gone"]), [2, 2, 0])
    assert table.columns[0].levels == ("a", "b")
    assert labels.classes.tolist() == ["n", "y"]
    assert_array_equal([labels.codes, labels.weights], [[1, 0], [2, 2]])


@pytest.mark.parametrize("y", [[True, False], [7, -1], ["b", "a"], pd.Categorical([2, 1], [2, 1])])
def test_labels_keep_their_type(y):
    _, labels = training_data([[0], [1]], y)
    assert [(type(c), c) for c in labels.classes[labels.codes].tolist()] == [
        (type(c), c) for c in y
    ]
    assert labels.codes.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("X", "y", "weights", "cause"),
    [
        ([[0], [1]], ["a", None], None, "missing"),
        ([[0], [1]], ["a", "a"], None, "one class"),
        ([[0], [1]], [0.5, 1.7], None, "continuous"),
        ([[0], [1]], ["a", 1], None, "all text"),
        (np.zeros((300, 1)), np.arange(300), None, "300 different values"),
        ([[0], [1]], [0, 1, 1], None, "2 rows, but y has 3"),
        ([[0], [1]], [0, 1], [1, -1], "negative"),
        (np.zeros((0, 2)), [], None, "no rows"),
        ([0, 1], [0, 1], None, "Reshape"),
        (pd.DataFrame([[0, 1], [1, 0]], columns=["a", "a"]), [0, 1], None, "duplicate.*'a'"),
        (scipy.sparse.eye(2), [0, 1], None, "Sparse"),
        (np.zeros((2, limits.MAX_COLUMNS + 1)), [0, 1], None, "columns are more than the limit"),
    ],
)
def test_bad_training_data_is_refused_with_its_cause(X, y, weights, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        training_data(X, y, weights)


@pytest.mark.parametrize(
    ("shape", "cause"), [((limits.MAX_ROWS + 1, 1), "rows"), ((10**6, 10**3), "cells")]
)
def test_a_huge_table_is_refused_before_it_is_copied(shape, cause):
    with pytest.raises(ValueError, match=f"{cause} are more than the limit"):
        learn_table(np.broadcast_to(np.int8(0), shape))


@pytest.mark.parametrize(("n_days", "kind"), [(5, "category"), (40, "date")])
def test_dates_as_text_mean_the_same_as_dates(n_days, kind):
    dates = pd.DataFrame({"day": [*pd.date_range("2024-01-01", periods=n_days), pd.NaT]})
    table = learn_table(dates.assign(day=dates["day"].dt.strftime("%Y-%m-%d")), include=["day"])
    assert table.columns[0].kind == kind
    assert np.diff(table["day"][:-1]).tolist() == [1] * (n_days - 1)
    np.testing.assert_array_equal(encode_table(dates, table.columns)["day"], table["day"])


def test_32_bit_floats_are_the_decimals_of_six_digits_that_they_stand_for():
    rng = np.random.default_rng(0)
    digits, powers = rng.integers(-999_999, 10**6, 20_000), rng.integers(-12, 1, 20_000)
    decimals = np.array([float(f"{d}e{p}") for d, p in zip(digits, powers, strict=True)])
    decimals = np.append(decimals, [0, 0.1, 0.01, 999.999, 1000, NAN, np.inf, np.float32(np.pi)])
    np.testing.assert_array_equal(as_printed(decimals.astype(np.float32)), decimals)
