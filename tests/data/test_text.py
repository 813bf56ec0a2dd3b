import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brl_pymc import NaiveBayesClassifier, read_table
from brl_pymc.data.columns import Column, learn_column
from brl_pymc.data.conditions import describe
from brl_pymc.data.notation import Notation
from brl_pymc.data.table import learn_table
from brl_pymc.rules.parsing import parse_antecedent

VALUES = range(30, 90)
MOMENTS = pd.date_range("2021-01-05 14:30", periods=60, freq="11D")


@pytest.fixture
def read(tmp_path):
    def read(cells, **options):
        pd.DataFrame({"v": cells, "k": 1}).to_csv(tmp_path / "table", index=False)
        return read_table(tmp_path / "table", **options)[["v"]]

    return read


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("%Y-%m", MOMENTS.to_period("M").start_time),
        ("%b-%y", MOMENTS.to_period("M").start_time),
        ("%B %Y", MOMENTS.to_period("M").start_time),
        ("%y/%m/%d", MOMENTS.normalize()),
        ("%A, %d %B %Y", MOMENTS.normalize()),
        ("%Y年%m月%d日", MOMENTS.normalize()),
        ("%d%b%Y:%H:%M:%S", MOMENTS),
        ("%m/%d/%y %I:%M %p", MOMENTS),
        ("%Y-%m-%d %H:%M GMT+2", MOMENTS - pd.Timedelta(hours=2)),
        ("%d.%m.%Y %H:%M:%S.%f-0530", MOMENTS + pd.Timedelta(hours=5.5)),
    ],
)
def test_dates(read, form, expected):
    assert_array_equal(read(MOMENTS.strftime(form))["v"], expected)


def test_dates_that_need_the_users_word(read):
    assert read(["24-03-01", "24-04-01"], year_first=True)["v"].dt.year.tolist() == [2024] * 2
    assert read(["03.01.2023", "04.01.2023"], day_first=False)["v"].dt.month.tolist() == [3, 4]
    assert read(["20240131", "99991231"], types={"v": "date"})["v"].dt.year.tolist() == [2024, 9999]


@pytest.mark.parametrize(
    ("form", "first"),
    [
        ("{}kg", 30),
        ("USD {}", 30),
        ("₹1,{},000", 130_000),
        ("$({}.00)", -30),
        ("1 0{},5 €", 1030.5),
    ],
)
def test_numbers(read, form, first):
    assert read([form.format(value) for value in VALUES])["v"][0] == first


def test_values_past_a_limit_stay_in_order(read):
    low, edge, *_, top, high = read(["<30", *map(str, VALUES), ">89"])["v"]
    assert 29.99 < low < edge == 30
    assert 89 == top < high < 89.01


@pytest.mark.parametrize(
    "cells",
    [
        ["<30", "30-40", ">40"],
        ["<=50K", ">50K"],
        ["36 months", "60 months"],
        ["1.2.10", "2.0.1"],
        ["2004-05", "2012-13"],
        [f"{value}{'ABC'[value % 3]}" for value in VALUES],
    ],
)
def test_words_with_digits_stay_words(read, cells):
    assert read(cells * 3)["v"].tolist() == cells * 3


@pytest.mark.parametrize(
    ("cells", "types", "cause"),
    [
        (["$5", "¥750", "$6"], {}, "mixes the units '\\$', '¥'"),
        ([f"{value}{['kg', 'lb'][value % 2]}" for value in VALUES], {}, "'kg', 'lb'"),
        (["24-03-01", "24-04-01"], {}, "--day-first or --year-first"),
        (["2024-03-01 10:00 CST", "2024-03-02 10:00 CST"], {}, "time zone"),
        (["low", "high", "3"], {"v": "number"}, "would empty it"),
        (["23123", "23124"], {"v": "date"}, "would empty it"),
    ],
)
def test_refusals(read, cells, types, cause):
    with pytest.raises(ValueError, match=cause):
        read(cells, types=types)


def test_a_type_says_what_it_makes_missing(read):
    with pytest.warns(UserWarning, match="2 cells of 'v' are not numbers.*'later'"):
        read(["1", "2", "later", "later"], types={"v": "number"})


@pytest.mark.filterwarnings("ignore:1 cells")
def test_a_model_remembers_a_given_type(read):
    column = learn_table(read(["1", "2", "later"], types={"v": "number"})).columns[0]
    assert_array_equal(column.read(["not done", "2"]), [np.nan, 2])


def test_text_in_a_frame_is_read_as_in_a_file():
    column, values = learn_column("v", [f"{value},5 kg" for value in VALUES])
    assert column.notation == Notation(",", "kg", plain=False)
    assert_array_equal(values, np.add(VALUES, 0.5))
    assert_array_equal(column.read(["1.250", 1.25, "", "7 KG"]), [1250, 1.25, np.nan, 7])


def test_a_model_refuses_another_unit(read):
    kilos, pounds = (read([f"{value} {unit}" for value in VALUES]) for unit in ("kg", "lbs"))
    model = NaiveBayesClassifier().fit(kilos, kilos["v"] > 60)
    for rows in pounds, {"v": "70 lbs"}:
        with pytest.raises(ValueError, match="'v' was in kg in training, but is in lbs"):
            model.predict(rows)
    assert not model.predict(pounds.assign(v=pounds["v"] * 0.4536)).any()


def test_missing_codes_go_by_value(read):
    X = read(["-999.0", "-999", "5", "7"], missing=[-999])
    column = learn_table(X).columns[0]
    assert_array_equal(column.read([-999, 5.0]), [np.nan, 5])
    assert_array_equal(column.read(["-999.00", "5"]), [np.nan, 5])
    assert learn_table(X.fillna(-999))["v"][0] == -999


def test_durations_and_short_floats():
    stay = learn_column("stay", pd.to_timedelta(["1D", "2D"]))[0]
    assert_allclose(stay.read(["1 days 12:00:00", "3"]), [1.5, 3])
    dose = learn_table(np.array([[0.1], [0.3]])).columns[0]
    assert dose.read(np.float32([0.1, 1234.5, 0])).tolist() == [0.1, 1234.5, 0]


def test_rules_have_a_decimal_point_whatever_the_file_had():
    column = Column("rate", "number", notation=Notation(",", "%"))
    assert describe(parse_antecedent("rate > 1.125%", [column])) == "rate > 1.125"
    with pytest.raises(ValueError, match="no value"):
        parse_antecedent("rate <> 5", [column])


def test_labels_that_are_bytes_are_text():
    model = NaiveBayesClassifier().fit([[0], [1]], np.array([b"yes", b"no"]))
    assert model.classes_.tolist() == ["no", "yes"]
