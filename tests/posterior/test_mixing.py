import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from brl_pymc.posterior.mixing import bulk_ess, gelman_rubin, rank_rhat


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    chains=st.integers(2, 5),
    draws=st.integers(60, 600),
    memory=st.floats(-0.5, 0.99),
    offset=st.sampled_from([0, 0.3, 5]),
    decimals=st.sampled_from([0, 9]),
)
def test_the_figures_are_those_of_arviz(chains, draws, memory, offset, decimals):
    noise = np.random.default_rng(draws).normal(size=(chains, draws))
    trace = lfilter([1], [1, -memory], noise).round(decimals)
    trace[0] += offset
    assert gelman_rubin(trace) == pytest.approx(array_stats.rhat(trace, method="identity"))
    assert rank_rhat(trace) == pytest.approx(array_stats.rhat(trace, method="rank"))
    assert bulk_ess(trace) == pytest.approx(array_stats.ess(trace, method="bulk"))


def test_chains_that_never_move_agree_only_in_one_place():
    together, apart = np.full((4, 100), -7.0), np.repeat([[1.0], [1], [2], [2]], 100, axis=1)
    assert (gelman_rubin(together), rank_rhat(together), bulk_ess(together)) == (1, 1, 400)
    assert min(gelman_rubin(apart), rank_rhat(apart)) > 100
    assert bulk_ess(apart) < 10


def test_too_little_to_judge_is_nan():
    trace = np.random.default_rng(0).normal(size=(4, 100))
    assert np.isnan([rank_rhat(trace[:1]), gelman_rubin(trace[:1]), bulk_ess(trace[:, :3])]).all()
    assert bulk_ess(trace[:, :4]) < 20
