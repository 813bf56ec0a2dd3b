"""What chains learn from each other's draws."""

import numpy as np
import pytest

from brl_pymc.sampler.warm_up.pooling import pool_proposals, stickiness
from brl_pymc.sampler.warm_up.rewrites import FoundRewrites
from brl_pymc.sampler.warm_up.tempered_chain import TemperedChain
from tests.two_modes import two_modes

# Two chains in each mode, for 200 draws.
STUCK = np.array([[0, 1], [0, 1], [2, 3], [2, 3]])[:, None].repeat(200, axis=1)
MIXED = np.random.default_rng(0).permutation(STUCK.reshape(-1, 2)).reshape(STUCK.shape)


def pooled_from(problem, draws):
    return pool_proposals(
        problem.target(), draws, 100_000, FoundRewrites(), np.random.default_rng(0)
    )


def test_stickiness_is_the_share_of_variance_between_batches():
    assert stickiness(STUCK) == pytest.approx(0.25 / 0.3)
    assert stickiness(MIXED) < 0.05


def test_pooling_promises_much_only_where_chains_were_stuck():
    problem = two_modes(longest=4)
    assert pooled_from(problem, STUCK).speed_up > 100
    assert pooled_from(problem, STUCK[:2]).speed_up == 1


def test_pooling_takes_a_chain_to_a_mode_it_never_saw_as_often_as_is_right():
    problem, start = two_modes(twins=2, longest=3), np.array([0, 1])
    pooled = pooled_from(problem, np.where(STUCK == 3, 4, STUCK))

    def distance_after(pooled):
        chain = TemperedChain(problem.target(), start, np.random.default_rng(0))
        chain.restart(start)
        chain.adopt(pooled, search=False)
        list(chain.warm_up(20_000))
        drawn = []
        for _ in range(10_000):
            chain.advance(300)
            drawn.append(chain.ladder.list_at(0))
        return problem.distance(drawn)

    assert distance_after(pooled) < 0.03
    assert distance_after(pooled._replace(rates={})) > 0.15
