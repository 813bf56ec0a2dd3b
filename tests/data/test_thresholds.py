import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.columns import Column
from brl_pymc.data.tally import tally
from brl_pymc.data.thresholds import Scale

NUMBER = Column("x", "number")
QUARTILES = [0.25, 0.5, 0.75]


def quantile_cuts(column, values, weights, levels):
    distinct, totals = tally(values, weights)
    return Scale.of(column, distinct).quantile_cuts(totals, levels)


def cuts_of(values, column=NUMBER):
    values = np.asarray(values, dtype=float)
    return quantile_cuts(column, values, np.ones(len(values)), QUARTILES)


def test_cuts_are_round_and_near_their_quantiles():
    values = np.random.default_rng(0).normal(123.4, 31, 5000)
    cuts = cuts_of(values)
    assert np.allclose((values[:, None] <= cuts).mean(axis=0), QUARTILES, atol=0.026)
    assert not (cuts % 1).any()


def test_dates_are_cut_at_the_start_of_a_year():
    column = Column("day", "date")
    days = column.encode(pd.Series(pd.date_range("2000-02-10", "2040-02-10")))
    shown = [column.show(cut) for cut in cuts_of(days, column)]
    assert shown == ["2010-01-01", "2020-01-01", "2030-01-01"]


def test_a_float32_value_is_never_above_a_cut_that_prints_as_it_does():
    values = np.float32([0.1, 0.2, 0.3, 0.4])
    cuts = cuts_of(values)
    printed = np.array([float(str(value)) for value in values])
    assert len(cuts) == 3
    assert np.array_equal(values.astype(float)[:, None] <= cuts, printed[:, None] <= cuts)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.floats(), st.integers(1, 4)), min_size=1, max_size=12))
def test_cuts_split_any_floats_and_weights_are_repeated_rows(rows):
    values, weights = np.array(rows).T
    cuts = quantile_cuts(NUMBER, values, weights, QUARTILES)
    assert np.array_equal(cuts, cuts_of(np.repeat(values, weights.astype(int))))
    below = (values[:, None] <= cuts).sum(axis=0)
    assert np.isfinite(cuts).all()
    assert np.all(np.diff([0, *below, (~np.isnan(values)).sum()]) > 0) or not len(cuts)
