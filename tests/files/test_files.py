import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from brl_pymc import read_table
from brl_pymc.data import limits
from brl_pymc.data.columns import Column
from brl_pymc.files import FileOptions, decoding, delimited
from brl_pymc.files.reading import stream_file

pytestmark = pytest.mark.filterwarnings("ignore:The file is not UTF-8")

CLEAN = pd.DataFrame(
    {
        "size": [1.5, 1234.25, np.nan, -3.0, 8.125],
        "town": ["Köln", "São Paulo", "Köln", "Paris, TX", "Köln"],
        "zip": ["01234", "90210", "00501", "90210", "01234"],
        "day": pd.to_datetime(["2024-02-01", "2024-03-25", None, "2023-12-31", "2024-01-05"]),
        "ill": ["Yes", "No", "Yes", "Yes", "No"],
    }
)
CSV = CLEAN.to_csv(index=False)
GERMAN = CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


SAVED = {
    "clean": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "semicolons": GERMAN,
    "thousands": GERMAN.replace("1234,25", "1.234,25"),
    "currency": CSV.replace("1234.25", '"$1,234.25"').replace("-3.0", "(3.00)"),
    "mark": CSV.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "title": "Ward 3, spring\n\n" + GERMAN,
    "padded title": "Ward 3,,,,\nPrinted:,today,,,\n,,,,\n" + CSV,
    "empty rows": CSV.replace("No\n", "No\n\n  \n,,,,\n"),
    "spaces": CLEAN.to_csv(index=False, sep=";").replace(";", " ; "),
    "spaced quotes": CSV.replace(", ", "|").replace(",", ", ").replace("|", ", "),
    "spare separators": CSV.replace("\n", ",\n"),
    "spare separators below": CSV.replace("s\n", "s,\n").replace("o\n", "o,\n"),
    "row index": CLEAN.to_csv(),
    "spellings": CSV.replace("Yes", "yes ", 1),
    "NA": CLEAN.to_csv(index=False, na_rep="NA"),
    "question marks": CLEAN.to_csv(index=False, na_rep="?"),
    "month first": CLEAN.to_csv(index=False, date_format="%m/%d/%y"),
    "day first": CLEAN.to_csv(index=False, date_format="%d/%m/%Y %I:%M %p"),
    "month names": CLEAN.to_csv(index=False, date_format="%d-%b-%Y"),
    "parquet": CLEAN.to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_form_reads_as_the_clean_table(read, form):
    assert_frame_equal(read(SAVED[form]), CLEAN)


def test_excel(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["from ward 3"]}).to_excel(book, sheet_name="About", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Patients"
    assert_frame_equal(read_table(path), CLEAN)
    with pd.ExcelWriter(path, mode="a") as book:
        CLEAN[:2].to_excel(book, sheet_name="Old", index=False)
    with pytest.raises(ValueError, match=r"'Data', 'Old'.*--sheet"):
        read_table(path)
    assert len(read_table(path, sheet="Old")) == 2


def worded(words):
    return "a,b,c\n" + "".join(f"{n}.25,female,{words[n % 2]}\n" for n in range(50))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["sí", "£"]),
        ("cp1252", ["ação", "não"]),
        ("cp1252", ["µg", "12\xa0€ net"]),
        ("utf-16-le", ["sí", "no"]),
        ("utf-16-be", ["yes", "no"]),
        ("utf-8", ["Ã©", "男"]),
    ],
)
def test_encodings_with_little_to_go_on(read, encoding, words):
    assert read(worded(words).encode(encoding))["c"][:2].tolist() == words


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", ["男", "女"]),
        ("big5", ["台北", "高雄"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp949", ["서울", "부산"]),
        ("cp1251", ["да", "нет"]),
    ],
)
def test_an_older_encoding_of_another_script_must_be_named(read, encoding, words):
    content = worded(words).encode(encoding)
    with pytest.raises(ValueError, match=f"--encoding.* {encoding}"):
        read(content)
    assert read(content, encoding=encoding)["c"][:2].tolist() == words


def test_a_guessed_encoding_is_never_silent(read):
    content = "town,y\nGyőr,a\nx,b\n".encode("cp1250")
    with pytest.warns(UserWarning, match="'Gyõr'.*--encoding cp1250"):
        read(content)
    with warnings.catch_warnings(action="error"):
        assert read(content, encoding="cp1250")["town"][0] == "Győr"


def test_decimal_commas_in_every_column(read):
    assert read("a;b\n1,500;2,250\n3,125;4,750\n").to_numpy().tolist() == [
        [1.5, 2.25],
        [3.125, 4.75],
    ]


@pytest.mark.parametrize(
    ("text", "first_column"),
    [
        ("Ward 3\nname;y\nLee, J;a\nRoe, K;b\n", ["Lee, J", "Roe, K"]),
        ("Ward 3\nc,y\nw,a\nu;v,b\nu;v;w,a\n", ["w", "u;v", "u;v;w"]),
        ("tags,y\nu;v;w,a\nu;v;z,b\n", ["u;v;w", "u;v;z"]),
        ("Trial\ntreated,y\ntreated,a\ncontrol,b\n", ["treated", "control"]),
        ("test,y\n-,-\n+,+\n", ["-", "+"]),
        ("rate,y\n5%,a\n6.5%,b\n", [5, 6.5]),
        ("code,y\n008.5,a\n250.10,b\n", ["008.5", "250.10"]),
        ("ill,y\nYes,a\nyes ,b\nYes,a\n", ["Yes"] * 3),
        (
            "born,y\n25/12/55,a\n3-Jan-05,b\n",
            [pd.Timestamp("1955-12-25"), pd.Timestamp("2005-01-03")],
        ),
    ],
)
def test_tables_that_invite_a_misreading(read, text, first_column):
    assert read(text).iloc[:, 0].tolist() == first_column


@pytest.mark.parametrize("separator", ",;|\t")
def test_a_long_column_of_distinct_cells(read, separator):
    values = np.random.default_rng(0).normal(size=3000)
    table = pd.DataFrame({"x": values, "id": [f"{n:05}" for n in range(3000)]})
    table.loc[2000:, "x"] = np.nan
    assert_frame_equal(read(table.to_csv(index=False, sep=separator, na_rep="NA")), table)
    with pytest.raises(ValueError, match="'pending' in data row 2,001"):
        read(table.to_csv(index=False, sep=separator, na_rep="pending"))


def test_words_that_only_look_missing_or_numeric(read):
    table = read(
        "pain,region,doors,gene,n\nNone,NA,2,AA,NA\nMild,EU,5more,Aa,1\nNone,NA,5more,aa,2\n"
    )
    assert table.iloc[0, :4].tolist() == ["None", "NA", "2", "AA"]
    assert table["gene"].nunique() == 3


def test_na_among_words_is_missing_where_numbers_use_it_so(read):
    assert read("sex,n\nmale,NA\nNA,1\nfemale,2\n")["sex"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,x\n0,x\n1,y\n1o,y\n0,x\n", "'a' should hold numbers but has '1o' in data row 4"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "'01/02/2024' in data row 1.*--day-first"),
        ("a,b\n2024-01-31,x\n2024-02-31,y\n", "should hold dates but has '2024-02-31'"),
        ('a,b\n"1,234",x\n12,y\n', "'1,234' in data row 1.*--decimal"),
        ("a;b\n1.234;x\n12;y\n", "'1.234' in data row 1.*--decimal"),
        ("a,b,c\n1,2,x\n3,4\n5,6,y\n", "Line 3 has 2 cells"),
        ("a;b\n1,5;x\n2,5;y\nSource: us, them\n", "Line 4 has 1 cells"),
        ("a,b\nr1,1,x\nr2,2,y\nr3,2,y\n", "Line 2 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,x\n', "Line 3 has a quote"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals"),
        ("a,b\nx,u\na,b\ny,v\n", "row 2 repeats the header"),
        ("a,a \n1,2\n", "duplicate"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        (b"PAR1 cut short", "damaged"),
        (b"PK\x03\x04 cut short", "Excel"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (bytes(range(256)), "not text"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.filterwarnings("ignore:1 cells")
def test_the_user_has_the_last_word(read):
    table = read(
        "n,code,day,size,big\n1,1,01/02/2024,S,1.234\nlow,2,-9,l,-9\n",
        types={"n": "number", "code": "category", "size": ["S", "M", "L"]},
        missing=["-9"],
        day_first=True,
        decimal=",",
    )
    assert table.iloc[0].tolist() == [1, "1", pd.Timestamp("2024-02-01"), "S", 1234]
    assert table.iloc[1].isna().tolist() == [True, False, True, False, True]
    assert table["size"].cat.codes.tolist() == [0, 2]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_FILE_BYTES"])
def test_reading_stops_at_a_limit(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(ValueError, match="limit of 3"):
        read(CSV)


def test_types_hold_from_block_to_block(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    rows = ["25/01/2024;1,5;007"] * 20 + ["01/02/2024;1.000;7"] * 20 + [';;"é\nb"'] * 20
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["day;n;code", *rows]), encoding="cp1252")
    columns = [Column("day", "date"), Column("n", "number"), Column("code", "category", ("007",))]
    batches = [batch.reading.frame for batch in stream_file(path, FileOptions(), columns)]
    table = pd.concat(batches)
    assert len(batches) > 5
    assert table["code"].tolist() == ["007"] * 20 + ["7"] * 20 + ["é\nb"] * 20
    assert table.iloc[39][["day", "n"]].tolist() == [pd.Timestamp("2024-02-01"), 1000]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.text("ab,;\t\"'\n é")), min_size=3),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, rows, dialect):
    table = pd.DataFrame([(0.5, "a"), *rows], columns=["x", "text"]).assign(y="k")
    table["text"] = [f"<{n}{text}>" for n, text in enumerate(table["text"])]
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    table.to_csv(path, index=False, sep=dialect[0], decimal=dialect[1])
    assert_frame_equal(read_table(path), table, check_exact=True)


def test_the_day_numbers_of_excel_are_dates_if_the_user_says_so(read):
    dates = read("day,k\n45376,1\n2024-03-26,1\n18264.5,1\n,1\n", types={"day": "date"})["day"]
    expected = ["2024-03-25", "2024-03-26", "1950-01-01 12:00", None]
    assert dates.tolist() == pd.to_datetime(expected, format="ISO8601").tolist()
