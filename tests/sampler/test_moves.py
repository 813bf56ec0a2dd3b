"""Each move, alone, must leave its target distribution as it is.

The proposals here are far more lopsided than warm-up would make them, so that a wrong ratio shows.
"""

from dataclasses import replace

import numpy as np
import pytest
from numba import njit
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.chain import PaperChain
from brl_pymc.sampler.moves.proposals import link, make_categorical
from brl_pymc.sampler.moves.rewrite import make_rewrite_table, try_rewrites
from brl_pymc.sampler.problem import REWRITE, SWAP
from brl_pymc.sampler.warm_up.guides import with_recall
from brl_pymc.sampler.warm_up.rewrites import FoundRewrites
from brl_pymc.sampler.warm_up.tempered_chain import TemperedChain
from tests.enumeration import AMPLE, EXHAUSTIBLE, SINGLE, Small
from tests.small_conjunctions import ONE_RULE, TWO_RULES

POOLS = pytest.mark.parametrize(
    "problem", [EXHAUSTIBLE, AMPLE, SINGLE], ids=["exhaustible", "ample", "single"]
)
DRAWS, LIMIT = 40_000, 0.025
EMPTY = np.empty(0, np.int64)
FLIPS = [(-1, 2, 3), (3, -1, 2), (-1, 4), (1, 2, -4, 3), (2,), (-2, -3, 1, 4)]
REWRITES = make_rewrite_table(dict(zip(FLIPS, [2.0, 0.5, 1.0, 2.5, 1.0, 0.5], strict=True)))
NO_REWRITES = make_rewrite_table({})
# The chances of neighbour and recall; edits, which reach every rule, take the rest.
KINDS = {"edit": (0.0, 0.0), "neighbour": (0.8, 0.0), "recall": (0.0, 0.8), "all": (0.3, 0.2)}


def lopsided(problem, target, kind):
    """Member 1 is everyone's only neighbour, so many times over that the degrees matter."""
    size = len(target.basis)
    star = np.repeat(np.arange(1, size)[:, None] * [0, 1] + 1, 7, axis=0)
    known = np.array([code for code in getattr(problem, "rules", ()) if code >= size][::2], int)
    return with_recall(target.first_proposals, known, 1 + np.arange(len(known)) ** 3 % 50)._replace(
        members=make_categorical(1.0 + np.arange(2, size + 3) ** 2 % 7, 200),
        neighbours=link(star, size),
        neighbour_chance=KINDS[kind][0],
        recall_chance=KINDS[kind][1],
    )


def run_ladder(problem, beta, kind="all", rewrites=NO_REWRITES):
    """Each draw's lists and alphas by level, the ladder, and the tally of moves."""
    target = problem.target()
    work, proposals = target.workspace(0), lopsided(problem, target, kind)
    ladder = target.ladder(beta, [], [target.problem.terms] * len(beta))
    ladder.bonus[:] = 1.4 * (1 - ladder.beta)
    drawn, alphas = [], []
    for _ in range(DRAWS):
        target.sweep(ladder, work, 72 * len(beta), proposals, rewrites)
        drawn.append(ladder.lists())
        alphas.append(ladder.alphas.alpha[ladder.replica] if len(ladder.alphas.alpha) else None)
    return list(zip(*drawn, strict=True)), alphas, ladder, work.tally


def worst_distance(problem, *arguments):
    drawn, _, ladder, _ = run_ladder(problem, *arguments)
    return max(map(problem.distance, drawn, ladder.beta, ladder.bonus))


def test_the_ends_have_enough_mass_to_matter():
    lengths = np.bincount([len(rules) for rules in EXHAUSTIBLE.lists], EXHAUSTIBLE.exact())
    assert min(lengths[0], lengths[4]) > 2 * LIMIT
    sizes = [len(ONE_RULE.rules[rules[0]]) if rules else 0 for rules in ONE_RULE.lists]
    assert np.bincount(sizes, ONE_RULE.exact()).min() > LIMIT


@POOLS
def test_the_papers_moves(problem):
    chain, drawn = PaperChain(problem.target(), EMPTY, np.random.default_rng(0)), []
    for _ in range(DRAWS):
        chain.advance(40)
        drawn.append(chain.ladder.list_at(0))
    assert problem.distance(drawn) < LIMIT


@POOLS
@pytest.mark.parametrize("beta", [1.0, 0.3])
def test_the_slot_update_in_a_pool(problem, beta):
    assert worst_distance(problem, [beta]) < LIMIT


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_proposal_among_conjunctions(kind):
    assert worst_distance(ONE_RULE, [1.0], kind) < LIMIT


def test_lists_of_conjunctions_on_a_ladder():
    pair = list(TWO_RULES.rules)[5] + 1
    rewrites = make_rewrite_table({(-1, pair, 3): 1.0, (-pair, 4): 1.0})
    assert worst_distance(TWO_RULES, [1.0, 0.3], "all", rewrites) < LIMIT


def test_swaps_keep_every_level_exact():
    drawn, _, ladder, tally = run_ladder(AMPLE, [1.0, 0.3, 0.05], "all", REWRITES)
    assert max(map(AMPLE.distance, drawn, ladder.beta, ladder.bonus)) < LIMIT
    assert 0.3 < tally[SWAP, 1] / tally[SWAP, 0] < 0.95


def test_a_random_alpha_matches_quadrature_at_every_level():
    median = np.array([0.3, 0.6])
    problem = replace(ONE_RULE, priors=Priors(2.0, 2.5, median, random_alpha=True))
    drawn, alphas, ladder, _ = run_ladder(problem, [1.0, 0.4])
    grid = np.stack(np.meshgrid(*[np.linspace(-7, 7, 60)] * 2), axis=-1).reshape(-1, 2)
    hyperprior = multivariate_normal(np.log(median), 1 + 0.49 * np.eye(2)).logpdf(grid)
    likelihoods = np.array([problem.log_likelihood(d, np.exp(grid)) for d in problem.lists])
    for level, (beta, bonus) in enumerate(zip(ladder.beta, ladder.bonus, strict=True)):
        priors = np.array([problem.log_prior(d) + bonus * len(d) for d in problem.lists])
        joint = priors[:, None] + hyperprior + beta * likelihoods
        shares = np.bincount([problem.lists[tuple(d)] for d in drawn[level]], None, len(priors))
        assert np.abs(shares / DRAWS - softmax(logsumexp(joint, axis=1))).sum() / 2 < LIMIT
        chances, logs = softmax(logsumexp(joint, axis=0)), np.log(np.array(alphas)[:, level, :2])
        assert np.abs(chances @ grid - np.log(median)).min() > 0.2
        assert logs.mean(axis=0) == pytest.approx(chances @ grid, abs=0.04)
        assert (logs**2).mean(axis=0) == pytest.approx(chances @ grid**2, rel=0.07)


@njit
def rewrite_each(problem, table, work, lists, lengths, likelihoods, beta, bonus):
    for index in range(len(lists)):
        lengths[index], _ = try_rewrites(
            problem, table, work, lists[index], lengths[index], likelihoods[index], beta, bonus
        )


@pytest.mark.parametrize(("beta", "bonus"), [(1.0, 0.0), (0.3, 0.8)])
def test_the_rewrite_move(beta, bonus):
    """It cannot reach every list alone, so it starts from exact draws and must keep them exact."""
    problem, rng = EXHAUSTIBLE, np.random.default_rng(0)
    target = problem.target()
    work = target.workspace(rng)
    chosen = rng.choice(len(problem.lists), DRAWS, p=problem.exact(beta, bonus))
    lists = np.array([np.resize(np.array(d, np.int64), 4) for d in problem.lists])[chosen]
    lengths = np.array([len(d) for d in problem.lists])[chosen]
    likelihoods = np.array([problem.log_likelihood(d) for d in problem.lists])[chosen]
    rewrite_each(target.problem, REWRITES, work, lists, lengths, likelihoods, beta, bonus)
    assert work.tally[REWRITE, 1] > DRAWS / 5
    drawn = [rules[:length] for rules, length in zip(lists, lengths, strict=True)]
    assert problem.distance(drawn, beta, bonus) < LIMIT


def test_a_rewrite_is_found_for_rules_that_only_work_together():
    """Antecedents 0 and 1 halve the same rows as 2 and 3 do, and the others are unrelated."""
    first, second, third, *others = np.random.default_rng(0).random((7, 4000)) < 0.4
    halves = [first & half for half in (second, ~second, third, ~third)]
    matches = np.array([*halves, *(other & ~first for other in others)])
    target = Small(matches.T, first.astype(int), [1] * 8, Priors(3.0, 1.0, np.ones(2)), 8).target()
    lists = [np.array(rules) for rules in ([0, 1], [2, 3], [0, 1, 4], [2, 3, 5])]
    rewrites = FoundRewrites()
    rewrites.learn(target.problem, target.workspace(0), lists, trials=200)
    found = {frozenset(row[row != 0]) for row in make_rewrite_table(rewrites.rates()).rewrites}
    assert {frozenset([-1, -2, 3, 4]), frozenset([1, 2, -3, -4])} <= found


@pytest.mark.parametrize("problem", [AMPLE, TWO_RULES], ids=["pool", "conjunctions"])
def test_adaptation_ends_with_warm_up(problem):
    chain = TemperedChain(problem.target(), EMPTY, np.random.default_rng(0))
    list(chain.warm_up(20_000))

    def settings():
        members, neighbours, known, recalled, *chances = chain.proposals
        parts = *members, *neighbours, known, *recalled, chances, *chain.rewrites, chain.ladder.beta
        return [np.copy(part) for part in parts]

    before = settings()
    assert not chain.work.penalty.any()
    for _ in range(200):
        chain.advance(200)
    assert all(map(np.array_equal, before, settings()))
