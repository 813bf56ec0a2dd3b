import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.columns import Column
from brl_pymc.data.conditions import (
    Missing,
    OneOf,
    Range,
    condition_from_dict,
    condition_to_dict,
    describe,
    merge,
)

AGE = Column("age", "number")
COLOUR = Column("colour", "category", ("blue", "green", "red"))
SIZE = Column("size", "ordered", ("S", "M", "L"))
CELLS = {"age": [10, 18, 70, None], "colour": ["blue", "red", "pink", None]}
CELLS["size"] = ["S", "L", "XXL", None]


@pytest.mark.parametrize(
    ("condition", "text", "holds"),
    [
        (Range(AGE, high=18), "age <= 18", [1, 1, 0, 0]),
        (Range(AGE, low=18), "age > 18", [0, 0, 1, 0]),
        (Range(AGE, 10, 70), "10 < age <= 70", [0, 1, 1, 0]),
        (Range(SIZE, high=1), "size <= M", [1, 0, 0, 0]),
        (OneOf(COLOUR, (2,)), "colour = red", [0, 1, 0, 0]),
        (OneOf(COLOUR, (2,), negated=True), "colour != red", [1, 0, 1, 0]),
        (OneOf(COLOUR, (0, 2), negated=True), "colour not in {blue, red}", [0, 0, 1, 0]),
        (Missing(COLOUR), "colour is missing", [0, 0, 0, 1]),
        (Missing(AGE, negated=True), "age is not missing", [1, 1, 1, 0]),
    ],
)
def test_a_condition_means_what_it_prints(condition, text, holds):
    column = condition.column
    assert str(condition) == text
    assert condition.holds(column.encode(CELLS[column.name])).tolist() == holds
    plain = json.loads(json.dumps(condition_to_dict(condition)))
    assert condition_from_dict(plain, {column.name: column}) == condition


def test_conditions_on_one_column_read_as_a_range_or_a_set():
    conditions = [Range(AGE, low=18), OneOf(COLOUR, (0,), True), Range(AGE, high=65)]
    conditions.append(OneOf(COLOUR, (2,), True))
    assert describe(conditions) == "18 < age <= 65 and colour not in {blue, red}"


VALUE = st.integers(0, 3).map(float)
CONDITION = st.one_of(
    st.builds(Range, st.just(AGE), low=VALUE, high=st.none() | VALUE),
    st.builds(Range, st.just(AGE), low=st.none(), high=VALUE),
    st.builds(OneOf, st.just(AGE), st.sets(VALUE, min_size=1).map(tuple), st.booleans()),
    st.builds(Missing, st.just(AGE), st.booleans()),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(CONDITION, min_size=1, max_size=4))
def test_merging_keeps_the_meaning(conditions):
    values = np.array([np.nan, -np.inf, *np.arange(-1, 5, 0.5), np.inf])
    before, after = ([c.holds(values) for c in each] for each in (conditions, merge(conditions)))
    assert np.array_equal(np.all(before, axis=0), np.all(after, axis=0))
