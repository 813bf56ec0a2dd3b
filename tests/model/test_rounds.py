"""Which round follows which verdict."""

from dataclasses import replace

import pytest

from brl_pymc.model.rounds import Kind, Round, Signs, last_round, next_round
from brl_pymc.posterior.convergence import Convergence

PASSED = Convergence(4, 500, 1.0, 1.0, 900, 0.01, 0.0, 0.1, -100.0, 3.0, {}, 3, 0.5, 99, 1000)
SEARCH, CATCH_UP, POOL, EXTEND = Kind.SEARCH, Kind.CATCH_UP, Kind.POOL, Kind.EXTEND


def following(played, *, lag=False, stickiness=0.05, speed_up=1.0, smooth=False, **figures):
    rounds = [Round(kind, 0 if kind == EXTEND else 10**5, 500, 1000) for kind in played]
    signs = Signs(lag, stickiness, smooth, lambda: speed_up)
    plan = next_round(replace(PASSED, **figures), rounds, signs)
    return plan and plan.kind


def test_a_pass_with_sticky_rules_is_trusted_only_after_pooling():
    assert following([SEARCH]) is None
    assert following([SEARCH], stickiness=0.3) == POOL
    assert following([SEARCH, CATCH_UP], stickiness=0.3) == POOL
    assert following([SEARCH, POOL], stickiness=0.3) is None


def test_one_chain_that_never_drops_a_rule_calls_for_pooling_not_more_draws():
    assert following([SEARCH], stickiness=0.17, inclusion_gap=0.5) == POOL


def test_chains_catch_up_when_they_lag_and_disagree():
    assert following([SEARCH], mode_gap=30) == CATCH_UP
    assert following([SEARCH], ess=20, lag=True) == CATCH_UP
    assert following([SEARCH], ess=300, lag=True) == EXTEND
    assert following([SEARCH, CATCH_UP, CATCH_UP], ess=20, lag=True) == POOL


def test_a_smooth_posterior_keeps_its_draws_unless_a_mode_was_missed():
    assert following([SEARCH, EXTEND, EXTEND], ess=20, lag=True, smooth=True) == EXTEND
    assert following([SEARCH], mode_gap=30, smooth=True) == CATCH_UP


@pytest.mark.parametrize("proposals", [3e5, 1e6, 7e6])
def test_the_last_round_stays_within_what_is_left(proposals):
    assert 0.7 * proposals < last_round(replace(PASSED, ess=20), proposals).proposals <= proposals


@pytest.mark.parametrize("speed_up", [1.0, 50.0])
@pytest.mark.parametrize("stickiness", [0.05, 0.6])
@pytest.mark.parametrize("ess", [20, 150, 390])
def test_a_run_that_does_not_improve_comes_to_another_search(ess, stickiness, speed_up):
    played = [SEARCH]
    for _ in range(16):
        played.append(following(played, ess=ess, stickiness=stickiness, speed_up=speed_up))
    assert SEARCH in played[1:]
