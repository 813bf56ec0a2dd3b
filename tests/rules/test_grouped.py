import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.bitsets import pack
from brl_pymc.rules.counting import joint_counts
from brl_pymc.rules.grouped import GroupedRows, weight_digits


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 400), st.integers(1, 300), st.sampled_from([1, 5, 10**9]), st.integers(0, 2))
def test_counts_are_sums_of_weights(n_rows, n_groups, heaviest, n_members):
    rng = np.random.default_rng(n_rows)
    holds, groups = rng.random((n_rows, 70)) < 0.7, rng.integers(n_groups, size=n_rows)
    weights = rng.integers(1, heaviest + 1, n_rows)
    by_group = (groups == np.arange(n_groups)[:, None]) * weights
    rows = GroupedRows(pack(holds), groups, n_groups, weight_digits(weights))
    parents = rng.integers(70, size=(20, n_members))
    in_parents = holds[:, parents].all(axis=2).T[:, None] * by_group
    assert np.array_equal(rows.totals, by_group.sum(axis=1))
    assert np.array_equal(rows.count(rows.joined(parents)), in_parents.sum(axis=2))
    assert np.array_equal(joint_counts(rows, parents, range(60, 70)), in_parents @ holds[:, 60:])
