import numpy as np
import pytest

from brl_pymc import prior_sensitivity
from brl_pymc.model import sensitivity
from brl_pymc.model.run import sample_rule_lists
from brl_pymc.posterior.convergence import without_rows
from tests import small_posterior as small

LENGTHS = np.array([len(rules) for rules in small.LISTS])


def exact_predictions(prior):
    by_list = []
    for rules in small.LISTS:
        theta = small.counts(rules) + prior["alpha"]
        chance = dict(zip((*rules, -1), theta[:, 1] / theta.sum(axis=1), strict=True))
        by_list.append([chance[rule] for rule in small.deciding(rules)])
    return small.exact(**prior) @ by_list


def assert_matches_enumeration(table):
    base, predictions = small.exact(), exact_predictions(small.PRIOR)
    for (name, factor), line in table.iloc[1:].iterrows():
        prior = small.PRIOR | {name: factor * small.PRIOR[name]}
        lists = small.exact(**prior)
        assert line["reliable"]
        assert line["value"] == prior[name]
        assert line["length"] == pytest.approx(lists @ LENGTHS, abs=0.13)
        shift = np.abs(small.inclusion(lists - base)).max()
        assert line["inclusion_shift"] == pytest.approx(shift, abs=0.05)
        shift = np.abs(exact_predictions(prior) - predictions).mean()
        assert line["prediction_shift"] == pytest.approx(shift, abs=0.008)


def test_reweighting_matches_enumeration():
    table = prior_sensitivity(small.sampled())
    assert len(table) == 7
    assert_matches_enumeration(table)


def test_refitting_matches_enumeration(monkeypatch):
    monkeypatch.setattr(sensitivity, "FACTORS", (4.0,))
    table = prior_sensitivity(small.sampled(), refit=True, random_state=0)
    assert len(table) == 4
    assert_matches_enumeration(table)


def test_weights_that_few_draws_carry_are_flagged():
    prior = small.PRIOR | {"expected_length": 0.05}
    idata, _ = sample_rule_lists(small.POOL, small.X, small.Y, **prior, random_state=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sensitivity, "FACTORS", (200.0,))
        assert not prior_sensitivity(idata).loc[("expected_length", 200.0), "reliable"]


def test_without_rows_only_what_needs_them_is_left_out():
    whole, saved = (prior_sensitivity(d) for d in (small.sampled(), without_rows(small.sampled())))
    assert saved.equals(whole.iloc[:5].drop(columns="prediction_shift"))
