import numpy as np
import pandas as pd
import pytest

from brl_pymc import Antecedents, mine_antecedents
from brl_pymc.data.table import learn_table
from brl_pymc.rules.parsing import parse_antecedent

X = pd.DataFrame(
    {
        "age": [0, 64.5, 65, None],
        "age in years": [1, 2, 3, 4],
        "land": ["Trinidad and Tobago", "<100", "Peru", None],
        "size": pd.Categorical(["S", "M", "L", "S"], ["S", "M", "L"], ordered=True),
        "day": pd.to_datetime(["2019-12-31", "2020-01-01", "2020-01-02", None]),
    }
)


def pool_of(*texts, frame=X):
    return Antecedents(parse_antecedent(text, learn_table(frame).columns) for text in texts)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("age >= 65", [0, 0, 1, 0]),
        ("age < 65", [1, 1, 0, 0]),
        ("0 <= age < 65", [1, 1, 0, 0]),
        ("size > S and 0 < age <= 64.5", [0, 1, 0, 0]),
        ("age in years in {1, 4}", [1, 0, 0, 1]),
        ("land = Trinidad and Tobago and age is not missing", [1, 0, 0, 0]),
        ("land != <100", [1, 0, 1, 0]),
        ("land not in {<100, Peru}", [1, 0, 0, 0]),
        ("day is missing", [0, 0, 0, 1]),
    ],
)
def test_text_is_read_and_printed_back(text, holds):
    pool = pool_of(text)
    assert pool.matches(X)[:, 0].tolist() == holds
    assert pool.names == [text]


def test_looser_spellings():
    pool = pool_of("age>0 AND land=='Peru'", "size >= M", "day >= 2020-01-01")
    assert pool.matches(X).T.tolist() == [[0, 0, 1, 0], [0, 1, 1, 0], [0, 1, 1, 0]]


def test_every_mined_name_reads_back_as_the_same_rows():
    frame = pd.concat([X] * 10, ignore_index=True).apply(
        lambda c: c.sample(frac=1, random_state=len(c.name)).array
    )
    mined = mine_antecedents(frame, np.arange(40) % 2, max_cardinality=2)
    assert np.array_equal(pool_of(*mined.names, frame=frame).matches(frame), mined.matches(frame))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("height > 3", "Cannot read 'height > 3'"),
        ("", "Cannot read"),
        ("age > old", "'old' is no value of column 'age'"),
        ("age > 1 or age < 0", "no value of column 'age'"),
        ("land = Chile", "'Chile' is no value"),
        ("land > Peru", "no order"),
        ("age is 5", "Only 'missing'"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        pool_of(text)
