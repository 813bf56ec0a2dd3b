from collections import Counter

import numpy as np
import pytest

from brl_pymc.data.tally import tally

POOLS = [[0, 1, 255], [0, 1, 256], [-1, -0.0, 0.0, 0.5, np.nan, np.inf], [np.nan], range(10**4)]


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("n_rows", [50, 3_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tally_equals_counting_by_hand(pool, n_rows, weighted):
    rng = np.random.default_rng(0)
    values = np.append(rng.choice(np.array(pool, float), n_rows), 7.5 if n_rows == 50 else 7)
    weights = rng.integers(1, 4, len(values)) if weighted else np.ones(len(values), int)
    expected = Counter(value for value in values.repeat(weights).tolist() if value == value)
    distinct, totals = tally(values, weights * 1.0 if weighted else None)
    assert list(zip(distinct, totals, strict=True)) == sorted(expected.items())
