import numpy as np
import pytest

from brl_pymc import prior_check
from brl_pymc.model.run import sample_rule_lists
from tests import small_posterior as small


def test_the_prior_means_are_those_of_the_formulas():
    table = prior_check(small.sampled())
    prior = np.exp([small.log_length(d, 2.0) + small.log_choices(d, 1.5) for d in small.LISTS])
    included = small.inclusion(prior)
    expected = [included.sum(), included @ small.CARDINALITIES, 0.5, 0.5]
    assert table["prior_mean"].to_numpy() == pytest.approx(expected, rel=0.1)
    assert table.loc["share of ill = 1", "found"] == small.Y.mean()
    assert table["within"].all()


def test_a_prior_that_rules_out_the_real_class_shares_is_flagged():
    idata, _ = sample_rule_lists(small.POOL, small.X, small.Y, alpha=[200, 10], random_state=0)
    assert not prior_check(idata).loc["share of ill = 1", "within"]
