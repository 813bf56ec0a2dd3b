import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.bitsets import pack
from brl_pymc.data.grouped import gather, lay_out, merge_rows, rounded_weights
from brl_pymc.rules.counting import overlaps_by_group

quick = settings(derandomize=True, deadline=None, max_examples=40)


@quick
@given(st.integers(1, 400), st.integers(1, 40), st.sampled_from([1, 5, 10**9]), st.integers(1, 8))
def test_counts_are_sums_of_weights(n_rows, n_groups, heaviest, words):
    rng = np.random.default_rng(n_rows)
    holds, groups = rng.random((70, n_rows)) < 0.7, rng.integers(n_groups, size=n_rows)
    weights = rng.integers(1, heaviest + 1, n_rows)
    by_group = (groups == np.arange(groups.max() + 1)[:, None]) * weights
    rows = lay_out(np.arange(n_rows), groups, weights, words)
    bits = gather(pack(holds), rows.source)
    assert np.array_equal(rows.weigh(bits, len(by_group)), holds @ by_group.T)
    shared = overlaps_by_group(bits[:20], bits.T.copy(), 10, rows)
    assert np.array_equal(shared, (holds[:20, None] * by_group) @ holds[60:].T)


@quick
@given(st.integers(1, 300), st.integers(0, 200))
def test_rows_merge_exactly_when_they_are_equal(n_rows, n_sets):
    rng = np.random.default_rng(n_rows)
    holds = (rng.random((20, n_sets)) < 0.02)[rng.integers(20, size=n_rows)]
    codes = rng.integers(2, size=n_rows)
    examples, groups = merge_rows(pack(holds.T), codes)
    whole = np.column_stack([holds, codes])
    assert np.array_equal(whole[examples[groups]], whole)
    assert len(examples) == len(np.unique(whole, axis=0))


@quick
@given(st.integers(1, 500), st.floats(0.001, 50), st.floats(0, 2))
def test_rounding_weights_changes_little_and_only_once(n_rows, scale, spread):
    weights = scale * np.random.default_rng(n_rows).lognormal(0, spread, n_rows)
    rounded = rounded_weights(weights)
    assert (
        np.abs(rounded - weights).max() <= max(np.quantile(weights, 0.1), weights.mean() / 64) / 8
    )
    assert abs(rounded.sum() - weights.sum()) <= weights.mean() / 2
    assert np.array_equal(rounded_weights(rounded), rounded)
