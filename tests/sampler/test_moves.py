"""Each move, alone, must leave its target distribution as it is.

The proposals here are far more lopsided than warm-up would make them, so that a wrong ratio shows.
"""

import numpy as np
import pytest
from numba import njit

from brl_pymc.sampler.chain import PaperChain, TemperedChain
from brl_pymc.sampler.problem import REWRITE, SWAP, make_workspace
from brl_pymc.sampler.proposals import Urn, link_rivals
from brl_pymc.sampler.rewrite import LONGEST, NO_PHRASES, make_phrasebook, rewrite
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


def phrasebook(*pairs):
    padded = [[[*phrase, *[-1] * (LONGEST - len(phrase))] for phrase in pair] for pair in pairs]
    return make_phrasebook(np.array(padded))


BOOK = phrasebook(([0], [1, 2]), ([0], [3]), ([0], [2, 1]), ([3], [1, 0, 2]), ([1], [2]))


def run_ladder(problem, beta, book=NO_PHRASES):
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


def test_a_phrasebook_holds_every_pair_both_ways_despite_collisions():
    book = make_phrasebook(
        np.sort(np.random.default_rng(0).integers(-1, 9, (900, 2, LONGEST)))[..., ::-1]
    )
    sources = np.repeat(np.arange(len(book.size)), np.diff(book.start))
    links = set(zip(sources, book.partners, strict=True))
    assert 1000 < len(links) < 1800
    assert links == {(other, one) for one, other in links}
    assert set(sources) == set(book.table[book.table >= 0])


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
