import json

import numpy as np
import pandas as pd
import pytest

from brl_pymc import Antecedents, load_titanic, mine_antecedents
from brl_pymc.data.conditions import describe
from brl_pymc.data.table import learn_table
from brl_pymc.rules.capture import first_match


def test_ready_columns_are_neither_dropped_nor_reordered():
    frame = pd.DataFrame(np.random.default_rng(0).random((70, 300)) < 0.5).add_prefix("a > ")
    frame["never"], frame["twin"] = False, frame["a > 0"]
    pool = Antecedents.from_columns(frame, np.arange(302) % 3 + 1)
    assert pool.names == list(frame)
    assert pool.cardinalities[:4].tolist() == [1, 2, 3, 1]
    assert np.array_equal(pool.matches(frame.iloc[:, ::-1]), frame)
    assert np.array_equal(
        Antecedents.from_columns(frame.to_numpy(int)).matches(frame.values), frame
    )


@pytest.mark.parametrize(
    ("frame", "cardinalities", "message"),
    [
        (pd.DataFrame({"a": [0, 2]}), None, "'a' is not boolean"),
        (pd.DataFrame({"a": pd.array([True, None]), "b": ["1", "0"]}), None, "'b' is not boolean"),
        (pd.DataFrame({"a": [0, np.nan], "b": [1, 0.5]}), None, "'b' is not boolean"),
        (pd.DataFrame([[True, False]], columns=["a", "a"]), None, "duplicate"),
        (pd.DataFrame({"a": [True]}), [1, 2], "cardinalities"),
        (pd.DataFrame({"a": [True]}), [0], "cardinalities"),
    ],
)
def test_unusable_columns_are_refused(frame, cardinalities, message):
    with pytest.raises(ValueError, match=message):
        Antecedents.from_columns(frame, cardinalities)


def test_a_pool_survives_json_and_reads_a_table_with_other_levels():
    X, y = load_titanic()
    pool = mine_antecedents(X, y, max_cardinality=2)
    again = Antecedents.from_dict(json.loads(json.dumps(pool.to_dict())))
    rest = (X["class"] != "1st").to_numpy()
    assert again.names == pool.names
    assert np.array_equal(again.matches(learn_table(X[rest])), pool.matches(X)[rest])


def test_a_part_of_a_pool_is_the_pool_of_its_conjunctions():
    X, y = load_titanic()
    pool = mine_antecedents(X, y, max_cardinality=3)
    for chosen in [], [0], [len(pool) - 1, 1, 1]:
        part, built = pool.take(chosen), Antecedents(pool[index] for index in chosen)
        assert part.conjunctions == tuple(pool.conjunctions[index] for index in chosen)
        assert part.to_dict() == built.to_dict()
        assert set(part.conditions) == {c for conjunction in part for c in conjunction}
        assert np.array_equal(part.matches(X), pool.matches(X)[:, chosen])
    assert pool.take([1, 1]).names == [pool.names[1], f"{pool.names[1]} (2)"]
    assert pool.names[-1] == describe(pool[-1])


@pytest.mark.parametrize("rules", [[], [2], [3, 0, 1], list(range(299, -1, -1))])
def test_the_first_match_decides(rules):
    frame = pd.DataFrame(
        np.random.default_rng(1).random((130, 300)) < np.where(np.arange(300) < 4, 0.3, 0.001)
    )
    expected = [
        next((i for i, r in enumerate(rules) if row[r]), len(rules)) for row in frame.values
    ]
    assert first_match(Antecedents.from_columns(frame).bits(frame), rules, 130).tolist() == expected
