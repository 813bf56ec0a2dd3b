"""Each move, alone, must leave its target distribution as it is.

The proposals here are far more lopsided than warm-up would make them, so that a wrong ratio shows.
"""

import numpy as np
import pytest
from numba import njit

from brl_pymc.data.bitsets import pack
from brl_pymc.sampler.chain import PaperChain
from brl_pymc.sampler.problem import REWRITE, SWAP, make_workspace
from brl_pymc.sampler.proposals import Urn, link_rivals
from brl_pymc.sampler.recipes import Recipes
from brl_pymc.sampler.rewrite import make_cookbook, rewrite
from brl_pymc.sampler.target import Priors, make_target
from brl_pymc.sampler.tempered_chain import TemperedChain
from brl_pymc.sampler.tempering import Guide, make_ladder, sweep
from tests.enumeration import AMPLE, EXHAUSTIBLE, SINGLE

PROBLEMS = pytest.mark.parametrize(
    "problem", [EXHAUSTIBLE, AMPLE, SINGLE], ids=["exhaustible", "ample", "single"]
)
DRAWS, LIMIT = 40_000, 0.025
EMPTY = np.empty(0, np.int64)


def star(pool):
    """Antecedent 0 is everyone's only rival, so many times over that the degrees matter."""
    pairs = np.arange(1, pool)[:, None] * [0, 1]
    return link_rivals(np.repeat(pairs, 7, axis=0), pool, chance=0.6)


def lopsided_urn(pool):
    counts = 1 + np.arange(pool + 1) ** 2 % 7
    return Urn(np.repeat(np.arange(pool + 1, dtype=np.int32), counts), np.log(counts))


RECIPES = [(-1, 2, 3), (3, -1, 2), (-1, 4), (1, 2, -4, 3), (2,), (-2, -3, 1, 4)]
BOOK = make_cookbook(dict(zip(RECIPES, [2.0, 0.5, 1.0, 2.5, 1.0, 0.5], strict=True)))
NO_BOOK = make_cookbook({})


def run_ladder(problem, beta, book=NO_BOOK):
    target = problem.target()
    work = make_workspace(target.problem, target.capacity, np.random.default_rng(0))
    ladder = make_ladder(np.array(beta), [], target.capacity, target.pool)
    guide, drawn = Guide(lopsided_urn(target.pool), star(target.pool), book), []
    for _ in range(DRAWS):
        sweep(target.problem, guide, work, ladder, 3)
        drawn.append(ladder.lists())
    levels = zip(zip(*drawn, strict=True), ladder.beta, ladder.bonus, strict=True)
    return max(problem.distance(*level) for level in levels), work.tally


def test_the_ends_have_enough_mass_to_matter():
    lengths = np.bincount([len(rules) for rules in EXHAUSTIBLE.lists], EXHAUSTIBLE.exact())
    assert min(lengths[0], lengths[4]) > 2 * LIMIT


@PROBLEMS
def test_the_papers_moves(problem):
    chain, drawn = PaperChain(problem.target(), EMPTY, np.random.default_rng(0)), []
    for _ in range(DRAWS):
        chain.advance(40)
        drawn.append(chain.ladder.list_at(0))
    assert problem.distance(drawn) < LIMIT


@PROBLEMS
@pytest.mark.parametrize("beta", [1.0, 0.3])
def test_the_slot_update(problem, beta):
    assert run_ladder(problem, [beta])[0] < LIMIT


def test_swaps_keep_every_level_exact():
    distance, tally = run_ladder(AMPLE, [1.0, 0.3, 0.05], BOOK)
    assert distance < LIMIT
    assert 0.3 < tally[SWAP, 1] / tally[SWAP, 0] < 0.95


@njit
def rewrite_each(problem, book, work, lists, lengths, likelihoods, beta, bonus):
    for index in range(len(lists)):
        lengths[index], _ = rewrite(
            problem, book, work, lists[index], lengths[index], likelihoods[index], beta, bonus
        )


@pytest.mark.parametrize(("beta", "bonus"), [(1.0, 0.0), (0.3, 0.8)])
def test_the_rewrite_move(beta, bonus):
    """It cannot reach every list alone, so it starts from exact draws and must keep them exact."""
    problem, rng = EXHAUSTIBLE, np.random.default_rng(0)
    target = problem.target()
    work = make_workspace(target.problem, target.capacity, rng)
    chosen = rng.choice(len(problem.lists), DRAWS, p=problem.exact(beta, bonus))
    lists = np.array([np.resize(np.array(d, np.int64), 4) for d in problem.lists])[chosen]
    lengths = np.array([len(d) for d in problem.lists])[chosen]
    likelihoods = np.array([problem.log_likelihood(d) for d in problem.lists])[chosen]
    rewrite_each(target.problem, BOOK, work, lists, lengths, likelihoods, beta, bonus)
    assert work.tally[REWRITE, 1] > DRAWS / 5
    drawn = [rules[:length] for rules, length in zip(lists, lengths, strict=True)]
    assert problem.distance(drawn, beta, bonus) < LIMIT


def test_a_recipe_is_found_for_rules_that_only_work_together():
    """Antecedents 0 and 1 halve the same rows as 2 and 3 do, and the others are unrelated."""
    first, second, third, *others = np.random.default_rng(0).random((7, 4000)) < 0.4
    halves = [first & half for half in (second, ~second, third, ~third)]
    matches = np.array([*halves, *(other & ~first for other in others)])
    priors = Priors(3.0, 1.0, np.ones(2))
    target = make_target(pack(matches), np.ones(8), first.astype(int), np.ones(4000), priors, 8)
    work = make_workspace(target.problem, 8, np.random.default_rng(0))
    lists = [np.array(rules) for rules in ([0, 1], [2, 3], [0, 1, 4], [2, 3, 5])]
    recipes = Recipes()
    recipes.learn(target.problem, work, lists, trials=200)
    found = {frozenset(row[row != 0]) for row in make_cookbook(recipes.rates()).recipes}
    assert {frozenset([-1, -2, 3, 4]), frozenset([1, 2, -3, -4])} <= found


def test_adaptation_ends_with_warm_up():
    chain = TemperedChain(AMPLE.target(), EMPTY, np.random.default_rng(0))
    list(chain.warm_up(20_000))

    def settings():
        urn, rivals, book = chain.guide
        return [np.copy(part) for part in (*urn, *rivals, *book, chain.ladder.beta)]

    before = settings()
    assert not chain.work.handicap.any()
    for _ in range(200):
        chain.advance(200)
    assert all(map(np.array_equal, before, settings()))
