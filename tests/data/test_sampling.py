import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.sampling import systematic_rows


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=40).filter(any), st.integers(1, 300))
def test_each_row_stands_within_one_of_its_share(weights, size):
    rows = systematic_rows(np.array(weights), size)
    times = np.bincount(rows, minlength=len(weights))
    assert np.abs(times - size * np.array(weights) / sum(weights)).max() <= 1
    assert not times[np.array(weights) == 0].any()
    assert np.array_equal(systematic_rows(np.array(weights), size, np.arange(size)[::3]), rows[::3])
