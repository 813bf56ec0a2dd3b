from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc import mine_antecedents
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


@pytest.mark.parametrize("pool", ["all", "frequent"])
def test_no_condition_depends_on_the_labels(pool):
    X, y = mixed()
    options = {"pool": pool, "min_support": 0 if pool == "frequent" else None}
    real, shuffled = (mine_antecedents(X, labels, **options) for labels in (y, y[::-1]))
    assert real.to_dict() == shuffled.to_dict()


def weights_of(X):
    space = mine_antecedents(X, np.arange(len(X)) % 2)
    assert np.allclose(np.bincount(space.groups, np.exp(space.log_weights)), 1)
    return pd.Series(np.exp(space.log_weights), space.names)


def test_cuts_are_fine_and_round_ones_weigh_most():
    weights = weights_of(pd.DataFrame({"income": np.random.default_rng(0).uniform(0, 1e5, 5000)}))
    assert weights["income > 40000"] > 3 * weights["income > 37000"]
    cuts = sorted(float(name.split()[-1]) for name in weights.index)
    assert np.diff([0, *cuts, 1e5]).max() <= 2500


def test_cuts_reach_the_tail_of_a_column_that_one_value_dominates():
    rng = np.random.default_rng(0)
    gain = np.where(rng.random(4000) < 0.08, rng.uniform(100, 20_000, 4000), 0)
    weights = weights_of(pd.DataFrame({"gain": gain}))
    assert weights.idxmax() == "gain > 0"
    assert min(abs(float(name.split()[-1]) - 7000) for name in weights.index) <= 1000


def test_every_split_of_a_few_levels_is_offered_once_in_its_shortest_words():
    names = weights_of(pd.DataFrame({"ward": [*"abcde"] * 40})).index
    assert len(names) == 2**5 - 2
    assert {"ward = a", "ward != a", "ward in {a, c}", "ward not in {a, c}"} <= set(names)


def test_a_rare_level_is_never_named():
    names = weights_of(pd.DataFrame({"ward": [*"ab"] * 50 + ["secret"] * 4})).index
    assert sorted(names) == ["ward != a", "ward != b", "ward = a", "ward = b"]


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


@pytest.mark.parametrize("miner", MINERS)
def test_a_pool_that_would_explode_is_capped_with_a_warning(miner):
    X = np.random.default_rng(0).random((300, 150)) < 0.5
    with pytest.warns(UserWarning, match="capped at cardinality 1"):
        pool = mine_antecedents(X, X[:, 0], min_support=0.001, max_cardinality=4, miner=miner)
    assert len(pool) == 300


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_support": 5}, "min_support"),
        ({"max_cardinality": 0}, "max_cardinality"),
        ({"n_bins": 1.5}, "n_bins"),
        ({"miner": "apriori"}, "miner"),
        ({"cut_points": {"Age": [1]}}, "did you mean 'age'"),
        ({"cut_points": {"colour": ["red"]}}, "no order"),
        ({"pool": "best"}, "pool"),
        ({"pool": "all", "min_support": 0.1}, "min_support"),
        ({"pool": "all", "max_cardinality": 5}, "max_cardinality"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        mine_antecedents(*mixed(), **settings)
