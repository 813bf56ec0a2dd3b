import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc import Antecedents, inclusion_probabilities, mine_antecedents, top_lists
from brl_pymc.posterior.convergence import without_rows
from brl_pymc.posterior.draws import describe_model
from tests import small_posterior as small


def draws_of(lists, pool, X):
    """A result whose chains hold exactly these lists."""
    slots = max(1, *(len(rules) for chain in lists for rules in chain))
    ids = np.array([[[*rules, *[-1] * (slots - len(rules))] for rules in chain] for chain in lists])
    idata = small.sampled()
    posterior = {
        "antecedents": (("chain", "draw", "slot"), ids),
        "theta": (("chain", "draw", "rule", "outcome"), np.zeros((*ids.shape[:2], slots + 1, 2))),
    }
    constants = {
        "description": ("description_byte", describe_model(pool, "y")),
        "matches": (("antecedent", "byte"), pool.bits(X).view(np.uint8)),
        "weights": ("row", np.ones(len(X))),
    }
    groups = {
        "posterior": xr.Dataset(posterior, {"outcome": idata["posterior"]["outcome"]}),
        "sample_stats": xr.Dataset({"log_posterior": (("chain", "draw"), ids[..., 0] * 0.0)}),
        "constant_data": xr.Dataset(constants),
        "observed_data": xr.Dataset({"y": ("row", np.zeros(len(X)))}),
    }
    return xr.DataTree.from_dict(groups)


def test_probabilities_match_enumeration_within_their_errors():
    table = inclusion_probabilities(small.sampled())
    assert table["probability"].is_monotonic_decreasing
    table = table.sort_index()
    assert list(table["antecedent"]) == list("abcd")
    assert (abs(table["probability"] - small.inclusion(small.exact())) < 4 * table["error"]).all()


def test_errors_allow_for_autocorrelation_as_arviz_does():
    held = np.cumsum(np.random.default_rng(0).random((4, 2500)) < 0.1, axis=1) % 2
    lists = [[(0,) * int(flag) for flag in chain] for chain in held]
    error = inclusion_probabilities(draws_of(lists, small.POOL, small.X))["error"][0]
    assert error == pytest.approx(az.mcse(held.astype(float)), rel=0.35)
    assert error > 2 * 0.5 / np.sqrt(held.size)


def test_chains_that_are_stuck_apart_get_a_large_error():
    idata = draws_of([[(0,)] * 400, [(1,)] * 400], small.POOL, small.X)
    line = inclusion_probabilities(idata).loc[0]
    assert list(line[["probability", "error", "chain_min", "chain_max"]]) == [0.5, 0.5, 0, 1]


RAW = pd.DataFrame({"u": list("xyz") * 8, "v": [0, 1] * 12, "w": [0, 0, 1, 1] * 6})
MINED = mine_antecedents(RAW, [0, 1] * 12, max_cardinality=2)
PARTS = {
    "antecedent": lambda rule: [MINED.names[rule]],
    "condition": lambda rule: map(str, MINED[rule]),
    "column": lambda rule: [condition.column.name for condition in MINED[rule]],
}


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.integers(0, len(MINED) - 1), max_size=5, unique=True), min_size=7, max_size=7
    ),
    st.sampled_from(list(PARTS)),
)
def test_each_part_counts_once_a_list_where_it_first_stands(lists, by):
    table = inclusion_probabilities(draws_of([lists], MINED, RAW), by).set_index(by)
    for name, line in table.iterrows():
        places = [[at for at, r in enumerate(rules, 1) if name in PARTS[by](r)] for rules in lists]
        first = [found[0] for found in places if found]
        assert line["probability"] == pytest.approx(len(first) / 7)
        if first:
            expected = np.quantile(first, [0.1, 0.5, 0.9], method="nearest")
            assert list(line[["early", "position", "late"]]) == list(expected)


def test_near_identical_antecedents_share_their_probability():
    X = pd.DataFrame({f"under {cut}": np.arange(200) < cut for cut in (100, 104, 130, 10)})
    idata = draws_of([[(1,), (1, 0), (0, 2), (1,)]], Antecedents.from_columns(X), X)
    table = inclusion_probabilities(idata, "group")
    assert list(table["group"]) == ["under 104", "under 130"]
    assert list(table["probability"]) == [1.0, 0.25]
    assert table["members"].iloc[0] == ["under 104", "under 100"]


def test_top_lists_join_orders_that_decide_the_same_rows():
    mass = {}
    for rules, probability in zip(small.LISTS, small.exact(), strict=True):
        key = frozenset(rules), tuple(small.deciding(rules))
        mass[key] = mass.get(key, 0) + probability
    table = top_lists(small.sampled(), 100)
    assert table["probability"].sum() == pytest.approx(1)
    assert table["probability"].is_monotonic_decreasing
    keys = [tuple(map("abcd".index, names)) for names in table["rules"]]
    keys = [(frozenset(rules), tuple(small.deciding(rules))) for rules in keys]
    assert len(set(keys)) == len(keys)
    np.testing.assert_allclose(table["probability"], [mass[key] for key in keys], atol=0.025)
    assert (
        table.set_index(table["rules"].map(frozenset)).loc[[frozenset("ab")], "orders"].item() == 2
    )


def test_a_saved_model_gives_what_needs_no_rows_and_says_why_not():
    saved = without_rows(small.sampled())
    assert inclusion_probabilities(saved).equals(inclusion_probabilities(small.sampled()))
    unordered = top_lists(saved, ignore_order=True)
    assert unordered["probability"].equals(unordered["any_order"])
    with pytest.raises(ValueError, match="saved without"):
        inclusion_probabilities(saved, "group")
    with pytest.raises(ValueError, match="by must be one of"):
        inclusion_probabilities(saved, "rule")
