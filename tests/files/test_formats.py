import datetime as dt
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from brl_pymc import read_table

TABLE = pd.DataFrame({"id": [f"r{n}" for n in range(30)], "age": np.arange(30, 60) + 0.5})
TABLE["arm"] = ["a", "b"] * 15
CSV = TABLE.to_csv(index=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.mark.parametrize(
    "write",
    [
        lambda path: TABLE.to_feather(path),
        lambda path: TABLE.to_stata(path, write_index=False),
        lambda path: TABLE.to_stata(path, write_index=False, version=118),
        lambda path: pyreadstat.write_sav(TABLE, path),
        lambda path: pyreadstat.write_xport(TABLE, path),
        lambda path: TABLE.to_csv(path, index=False, sep=" ", decimal=","),
        lambda path: path.write_text(TABLE.to_string(index=False)),
    ],
)
def test_formats(path, write):
    write(path)
    assert_frame_equal(read_table(path), TABLE)


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels(path, write):
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    write(pd.DataFrame({"sex": [2, 1, 2], "age": [30, 99, 41]}), path, variable_value_labels=labels)
    with pytest.warns(UserWarning, match="'age', only '99 = refused'"):
        table = read_table(path, missing=["99"])
    assert table["sex"].tolist() == ["female", "male", "female"]
    assert not table["sex"].cat.ordered
    assert table["age"].isna().tolist() == [False, True, False]


def test_typed_cells_are_not_parsed_again(path):
    columns = {
        "price": [Decimal("1.125"), Decimal("-999")],
        "code": pa.array(["1,5", "2,5"]).dictionary_encode(),
        "day": [dt.datetime(1500, 1, 1), dt.datetime(9999, 12, 31)],
        "label": [b"yes", b"no"],
        "dose": [1.125, 2.375],
    }
    pyarrow.parquet.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    table = read_table(path, decimal=",", missing=["-999"], types={"dose": "number"})
    assert table.iloc[0].tolist() == [1.125, "1,5", columns["day"][0], "yes", 1.125]
    assert np.isnan(table["price"][1])
    assert table["day"][1].year == 9999


def test_a_polars_enum_has_no_order(path):
    pl.DataFrame({"ward": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"]))}).write_parquet(path)
    assert not read_table(path)["ward"].cat.ordered


def test_merged_cells_and_numbers_among_text(path):
    book = openpyxl.Workbook()
    rows = [["Title"], ["ward", "Baseline"], [None, "age", "dose"]]
    for row in [[], *rows, ["A", 1, 1.125], [None, 2, "2,5"], ["B", 3, 1.375]]:
        book.active.append([None, *row])
    for cells in "B2:D2", "B3:B4", "C3:D3", "B5:B6":
        book.active.merge_cells(cells)
    book.save(path)
    expected = {"ward": ["A", "A", "B"], "age": [1, 2, 3], "dose": [1.125, 2.5, 1.375]}
    assert read_table(path).to_dict("list") == expected


def test_an_archive_of_several_files_is_refused(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in "a.csv", "b.csv", "__MACOSX/._a.csv":
            archive.writestr(name, CSV)
    with pytest.raises(ValueError, match=r"holds 'a.csv', 'b.csv';"):
        read_table(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV.partition("\n")[2], "no header.*--no-header"),
        ("x,o,win\no,x,lose\nx,o,lose\no,o,win\n", "no header"),
        (CSV.replace("\n", "\nYou,How old are you?,Which arm were you in?\n", 1), "second header"),
        (CSV.replace("\n", "\n,-,\n", 1), "second header"),
        (CSV + "Total,1350,\n", "totals"),
        (CSV + ",1350,\n", "totals"),
    ],
)
def test_rows_that_are_not_what_they_pass_for(path, text, cause):
    path.write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_table(path)


def test_the_user_says_whether_there_is_a_header(path):
    path.write_text(CSV.partition("\n")[2])
    assert_frame_equal(read_table(path, header=False), TABLE.set_axis(["x0", "x1", "x2"], axis=1))
    assert list(read_table(path, header=True)) == ["r0", "30.5", "a"]


@pytest.mark.parametrize("names", ["0,1,2", "name,2019,2020"])
def test_numbers_that_count_up_are_names(path, names):
    path.write_text(f"{names}\n5,3,7\n6,1,2\n")
    assert list(read_table(path)) == names.split(",")
