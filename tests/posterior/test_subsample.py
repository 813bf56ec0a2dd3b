import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.bitsets import pack
from brl_pymc.posterior.subsample import plain_rows, take_rows


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=150).filter(any), st.integers(1, 300))
def test_rows_stand_as_often_as_they_weigh_and_keep_their_bits(weights, most):
    rng = np.random.default_rng(0)
    rows = plain_rows(np.array(weights, float), most, rng)
    assert len(rows) == min(most, sum(weights))
    assert (np.bincount(rows, minlength=len(weights)) <= weights).all()
    flags, sets = rng.random((4, len(weights))) < 0.5, np.array([3, 0])
    np.testing.assert_array_equal(take_rows(pack(flags), sets, rows), pack(flags[sets][:, rows]))
