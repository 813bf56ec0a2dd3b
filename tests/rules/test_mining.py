from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc import load_tictactoe, mine_antecedents
from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.rules.itemsets import MINERS


def mixed(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(50, 15, n_rows)),
            "colour": rng.choice(["red", "green", "blue", "grey"], n_rows),
            "smoker": rng.random(n_rows) < 0.3,
        }
    )
    return X, (rng.random(n_rows) < np.where((X["age"] > 50) & X["smoker"], 0.9, 0.2)).astype(int)


@pytest.mark.parametrize("miner", MINERS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 999), n_items=st.integers(1, 20), percent=st.integers(1, 70))
def test_miners_agree_with_enumeration(miner, seed, n_items, percent):
    rng = np.random.default_rng(seed)
    holds = rng.random((n_items, 90)) < rng.random((n_items, 1))
    labels = learn_labels(np.arange(90) % 3, rng.integers(1, 6, 90))
    by_class = (labels.codes == np.arange(3)[:, None]) * labels.weights
    found = MINERS[miner](pack(holds), labels, percent / 100, 3)
    for size, itemsets in enumerate(found, 1):
        expected = [
            list(items)
            for items in combinations(range(n_items), size)
            if (100 * by_class @ holds[list(items)].all(axis=0) >= percent * by_class.sum(1)).any()
        ]
        assert itemsets.tolist() == expected


@pytest.mark.parametrize("miner", MINERS)
def test_support_exactly_at_the_minimum_is_enough(miner):
    X = pd.DataFrame({"a": np.arange(200) < 20, "b": np.arange(200) // 13 % 2 == 1})
    pool = mine_antecedents(X, np.arange(200) // 100, min_support=0.07, miner=miner)
    assert "a = 1 and b = 1" in pool.names


def test_the_papers_pool_is_every_frequent_set_of_rows_once():
    X, y = mixed()
    singles = mine_antecedents(X, y, min_support=0.1, max_cardinality=1).matches(X).T
    both = (singles[:, None] & singles).reshape(-1, len(X))
    frequent = np.any([both[:, y == label].mean(axis=1) >= 0.1 for label in (0, 1)], axis=0)
    pool = mine_antecedents(X, y, min_support=0.1)
    assert sorted(map(bytes, pool.matches(X).T)) == sorted(set(map(bytes, both[frequent])))
    assert (pool.cardinalities == 1).sum() == len(singles)
    assert mine_antecedents(X, y, min_support=0.1, miner="fpgrowth").names == pool.names


def test_weights_are_repeated_rows_in_any_order():
    X, y = mixed()
    rng = np.random.default_rng(1)
    weights = rng.integers(0, 5, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weights))
    repeated = mine_antecedents(X.iloc[rows], y[rows])
    assert mine_antecedents(X, y, sample_weight=weights).names == repeated.names


def test_cuts_reach_the_tail_of_a_column_that_one_value_dominates():
    rng = np.random.default_rng(0)
    gain = np.where(rng.random(4000) < 0.08, rng.uniform(100, 20_000, 4000), 0)
    y = rng.random(4000) < np.where(gain > 7000, 0.98, 0.2)
    cuts = [
        rule[0].high for rule in mine_antecedents(gain[:, None], y).conjunctions if len(rule) == 1
    ]
    assert min(abs(cut - 7000) for cut in cuts if cut) <= 300


def test_many_levels_are_grouped_only_when_the_labels_differ():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(list("abcdefghijklmnop"), 2000)})
    y = rng.random(2000) < np.where(X["town"].isin(list("bdgkm")), 0.7, 0.2)
    assert "town in {b, d, g, k, m}" in mine_antecedents(X, y).names
    shuffled = mine_antecedents(X, rng.permutation(y), max_cardinality=1)
    assert not any("{" in name for name in shuffled.names)


def test_long_rules_are_found_when_they_pay():
    X, y = load_tictactoe()
    pool = mine_antecedents(X, y)
    lines = [
        rule
        for rule in pool.conjunctions
        if len(rule) == 3 and all(str(c).endswith(" = x") for c in rule)
    ]
    found = type(pool)(lines).matches(X)
    wins = (y == "yes").to_numpy()
    assert np.array_equal(found[:, ~found[~wins].any(axis=0)].any(axis=1), wins)


def test_an_interaction_is_found_whose_parts_alone_say_nothing():
    X = np.random.default_rng(0).random((600, 40)) < 0.5
    assert "x3 = 1 and x31 = 0" in mine_antecedents(X, X[:, 3] ^ X[:, 31]).names


def test_noise_gives_no_conjunctions():
    rng = np.random.default_rng(0)
    assert (
        mine_antecedents(rng.normal(size=(500, 30)), rng.random(500) < 0.4).cardinalities.max() == 1
    )


def test_noise_seldom_rides_on_a_real_rule():
    riders = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.random((1500, 3)) < 0.75, rng.normal(size=(1500, 8))])
        y = rng.random(1500) < np.where(X[:, :3].all(axis=1), 0.15, 0.5)
        pool = mine_antecedents(X, y)
        assert "x0 = 1 and x1 = 1 and x2 = 1" in pool.names
        riders.append((pool.sizes == 4).sum())
    assert np.median(riders) == 0


def test_users_cuts_rules_and_exclusions():
    X, y = mixed()
    own = "age >= 80 and smoker = 1"
    pool = mine_antecedents(
        X, y, cut_points={"age": [65, 18]}, extra_antecedents=[own], exclude=["colour"]
    )
    assert pool.names[0] == own
    assert np.array_equal(pool.matches(X)[:, 0], (X["age"] >= 80) & X["smoker"])
    mined = {str(condition) for rule in pool.conjunctions[1:] for condition in rule}
    cuts = {text for text in mined if "<" in text or ">" in text}
    assert {"age <= 65", "age > 65"} <= cuts <= {"age <= 65", "age > 65", "age <= 18", "age > 18"}
    assert {column.name for column in pool.columns} == {"age", "smoker"}


def test_a_pool_that_would_explode_is_capped_with_a_warning():
    X = np.random.default_rng(0).random((300, 150)) < 0.5
    with pytest.warns(UserWarning, match="capped"):
        pool = mine_antecedents(X, X[:, :3].all(axis=1), min_support=0.001, max_cardinality=4)
    assert len(pool) < 10_000
    assert "x0 = 1 and x1 = 1 and x2 = 1" in pool.names


def test_an_identifier_is_warned_of_and_none_of_its_values_kept():
    X, y = mixed()
    X["patient"] = ["unknown"] * 30 + [f"P{number}" for number in range(270)]
    with pytest.warns(UserWarning, match="'patient'"):
        pool = mine_antecedents(X, y)
    assert "patient" not in [c.name for c in pool.columns]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_support": 5}, "min_support"),
        ({"max_cardinality": 0}, "max_cardinality"),
        ({"n_bins": 1.5}, "n_bins"),
        ({"miner": "apriori"}, "miner"),
        ({"cut_points": {"Age": [1]}}, "did you mean 'age'"),
        ({"cut_points": {"colour": ["red"]}}, "no order"),
        ({"sample_weight": np.full(300, 0.5)}, "whole numbers"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        mine_antecedents(*mixed(), **settings)
