import numpy as np
import pytest
from scipy.stats import beta

from brl_pymc import brl_point_list, most_probable_list
from brl_pymc.model.run import sample_rule_lists
from tests.small_posterior import CARDINALITIES, LISTS, POOL, X, Y, counts, exact, sampled


def rules_of(rule_list):
    return tuple(POOL.names.index(name) for name in rule_list.antecedents.names)


def test_the_most_probable_list_agrees_with_enumeration():
    found = most_probable_list(sampled())
    rules = rules_of(found)
    assert exact()[LISTS.index(rules)] == pytest.approx(exact().max())
    no, yes = counts(rules).T + 1
    assert np.array_equal(found.counts, counts(rules))
    assert np.allclose(found.intervals[:, 1].T, beta.interval(0.95, yes, no))


def test_brl_point_is_the_most_probable_of_a_typical_size():
    prior = {"expected_length": 2.0, "expected_cardinality": 1.5, "alpha": 1.0}
    idata, _ = sample_rule_lists(
        POOL, X, Y, **prior, draws=500, proposals_per_draw=100, random_state=0
    )
    chances = exact(**prior)[1:]
    lengths = np.array([len(rules) for rules in LISTS[1:]])
    sizes = np.array([CARDINALITIES[list(rules)].mean() for rules in LISTS[1:]])
    typical = np.ones(len(chances), bool)
    for values in lengths, sizes:
        mean = np.average(values, weights=chances)
        typical &= (np.floor(mean) <= values) & (values <= np.ceil(mean))
    assert not typical[chances.argmax()]
    found = LISTS.index(rules_of(brl_point_list(idata))) - 1
    assert chances[found] == pytest.approx(chances[typical].max())
