import json

import numpy as np
import pandas as pd
import pytest

from brl_pymc import NaiveBayesClassifier


def fit(values, **settings):
    y = np.arange(len(values)) % 2
    return NaiveBayesClassifier(**settings).fit(pd.DataFrame({"v": values}), y)


def rows_by_state(model):
    return model.probability_table("v")["count"].groupby(level="v").sum().to_dict()


def test_numbers_get_five_quantile_bins():
    expected = dict.fromkeys(["<= 20", "(20, 40]", "(40, 60]", "(60, 80]", "> 80"], 20)
    assert rows_by_state(fit(np.arange(1, 101))) == expected
    assert rows_by_state(fit(np.arange(1, 101), bins=2)) == {"<= 50": 50, "> 50": 50}


def test_a_few_values_are_a_state_each_however_rare():
    assert rows_by_state(fit([0] * 1997 + [1, 2, 7])) == {"0": 1997, "1": 1, "2": 1, "7": 1}


@pytest.mark.parametrize("common", [0, 999])
def test_tied_cuts_merge_and_leave_no_bin_empty(common):
    counts = rows_by_state(fit([common] * 900 + list(range(1, 101))))
    assert sorted(counts.values()) == [100, 900]


def test_numbers_beyond_the_range_go_to_the_outer_bins():
    variable = fit([*range(50), np.inf, -np.inf]).network_.variables[1]
    values = np.array([-np.inf, -1e9, 1e9, np.inf, np.nan])
    assert variable.state_of(values).tolist() == [0, 0, 4, 4, 5]


def test_dates_and_ordered_categories_get_thresholds():
    assert "<= 2021-01-01" in rows_by_state(fit(pd.date_range("2020-01-01", "2024-12-31")))
    grades = pd.Categorical(list("jihgfedcba") * 4, list("jihgfedcba"), ordered=True)
    model = fit(grades)
    assert list(rows_by_state(model)) == ["<= i", "(i, g]", "(g, e]", "(e, c]", "> c"]
    assert model._states(pd.DataFrame({"v": ["j", "a", "new", None]}))[1].tolist() == [0, 4, 5, 5]


def test_rare_categories_are_pooled_and_their_names_forgotten():
    values = ["a"] * 30 + ["b"] * 20 + ["c"] * 10 + [f"secret{i}" for i in range(9)] + [None]
    with pytest.warns(UserWarning, match="12 categories; only the 2 commonest"):
        model = fit(values, max_categories=3)
    assert rows_by_state(model) == {"a": 30, "b": 20, "(other)": 19}
    assert "secret" not in json.dumps(model.network_.to_dict())


def test_a_table_of_identifiers_alone_predicts_the_prior():
    with pytest.warns(UserWarning, match="left out"):
        assert fit([f"patient {i}" for i in range(40)]).columns_used_ == []


def test_categories_of_a_few_rows_share_a_state():
    assert rows_by_state(fit(["a"] * 100 + list("bcdefghijklm"))) == {"a": 100, "(other)": 12}
