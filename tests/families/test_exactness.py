"""The sampler on each family: against plain sums, enumeration, and simulated calibration."""

from itertools import permutations

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, softmax

from brl_pymc import build_model, mine_antecedents
from brl_pymc.data.responses import read_response
from brl_pymc.families import FAMILIES
from brl_pymc.families.family import hyperprior_of
from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.codes import decode, list_codes
from brl_pymc.sampler.family_target import make_family_target
from tests import outcomes
from tests.small_conjunctions import TWO_RULES, X

EACH = pytest.mark.parametrize("name", FAMILIES)
SIMULATIONS, DRAWS = 60, 19


def problem(name, effect):
    response = read_response(name, outcomes.outcome(name, effect)[0])
    return FAMILIES[name].learn(response), response


def target_of(family, space, bits, values, weights, capacity, rate=3.0):
    priors = Priors(rate, 1.0, hyperprior_of(family)[0], True, True)
    return make_family_target(family, space, bits, values, weights, priors, capacity)


def log_likelihoods(family, values, weights, partitions, shared):
    """Of lists that give each row the position in `partitions` (list, row), as (draw, list)."""
    prior = np.array([family.prepare(one) for one in shared]).T[..., None]
    own = np.broadcast_arrays(shared[:, :1] * 0 + 1, *family.statistics(shared, *values.T))
    total = np.array([weights @ family.log_rest(one, *values.T) for one in shared])[:, None]
    for position in range(partitions.max() + 1):
        sums = np.array(own) * weights @ (partitions == position).T
        total = total + family.log_evidence(prior, *sums)
    return total


@EACH
def test_a_tempered_chain_matches_enumeration_with_the_shared_parameters_integrated_out(name):
    family, response = problem(name, 0.6 * ((X["a"] > 0.3) & (X["c"] != "p")).to_numpy())
    weights = np.resize([1.0, 1.5], len(X))
    space, matches = TWO_RULES.space, TWO_RULES._matches
    lists = [d for length in range(3) for d in permutations(matches, length)]
    first = np.array([np.argmax([*map(matches.get, d), np.ones(len(X))], axis=0) for d in lists])
    kept = [
        np.bincount(p, weights, len(d) + 1).min() >= 3 for p, d in zip(first, lists, strict=True)
    ]
    lists, first = [d for d, keep in zip(lists, kept, strict=True) if keep], first[kept]

    target = target_of(family, space, space.bits(X), response.values, weights, 2)
    work, ladder = target.workspace(0), target.ladder([1, 0.4], [], [target.problem.terms] * 2)
    seen, shared = np.zeros(len(lists)), []
    for _ in range(12_000):
        target.sweep(ladder, work, 240, target.first_proposals)
        seen[lists.index(tuple(ladder.list_at(0).tolist()))] += 1
        shared.append(ladder.terms_at(0, target.problem.terms).alpha[:-1].copy())

    # Importance sampling is exact whatever its proposal, so the chain's draws may suggest one.
    proposal = stats.multivariate_t(
        np.mean(shared, axis=0), np.cov(shared, rowvar=False), 6, seed=0
    )
    points = proposal.rvs(3000)
    logs = log_likelihoods(family, response.values, weights, first, points)
    logs += [TWO_RULES.log_prior(d) for d in lists]
    priors = stats.norm.logpdf(points, *hyperprior_of(family)).sum(axis=1)
    logs += (priors - proposal.logpdf(points))[:, None]
    assert np.abs(softmax(logsumexp(logs, axis=0)) - seen / seen.sum()).sum() / 2 < 0.04
    chances = softmax(logsumexp(logs, axis=1))
    mean = chances @ points
    sd = np.sqrt(chances @ (points - mean) ** 2)
    assert_allclose((np.mean(shared, axis=0) - mean) / sd, 0, atol=0.15)
    assert_allclose(np.std(shared, axis=0), sd, 0.1)


@EACH
def test_the_likelihood_that_a_chain_carries_is_that_of_its_list(name):
    """Rows span several blocks, and a sweep finds most sums from other sums."""
    rows, effect = outcomes.table(1300)
    family, response = problem(name, effect + rows["noise"].to_numpy())
    family = family._replace(frailty=0.4) if name == "poisson" else family
    space, weights = mine_antecedents(rows, response), np.resize([1.0, 0.5, 3.0], 1300)
    target = target_of(family, space, space.bits(rows), response.values, weights, 40)
    work, matches = target.workspace(0), np.column_stack([space.matches(rows), np.ones(1300)])
    ladder = target.ladder([1.0], [target.typical], [target.problem.terms])
    for _ in range(30):
        target.sweep(ladder, work, 300, target.first_proposals)
        first = matches[:, decode(np.append(ladder.list_at(0), -1))].all(axis=2).argmax(axis=1)
        shared = ladder.alphas.alpha[:, :-1]
        expected = log_likelihoods(family, response.values, weights, first[None], shared)
        assert_allclose(ladder.likelihood[0], expected.item(), 1e-10)
    assert ladder.length[0] > 3


@EACH
def test_the_true_list_and_parameters_rank_uniformly_among_the_draws(name):
    (rows, effect), rng = outcomes.table(50), np.random.default_rng(0)
    family, response = problem(name, effect)
    space = mine_antecedents(rows, response)
    model = build_model(space, rows, response, family=family)
    variables = [model[each] for each in ("conditions", "shared", "theta", "y")]
    bits, ranks = space.bits(rows), []
    for padded, shared, theta, y in zip(
        *pm.draw(variables, SIMULATIONS, 0, mode="FAST_COMPILE"), strict=True
    ):
        values = np.column_stack([y, response.values[:, 1]])
        if name == "survival":
            values = np.column_stack([np.minimum(y, family.knots[-1]), y <= family.knots[-1]])
        target = target_of(family, space, bits, values, np.ones(50), 60, rate=9.0)
        work, ladder = target.workspace(rng), target.ladder([1.0], [[]], [target.problem.terms])
        rules, terms, quantities = list_codes(padded), target.terms_at(shared), []
        for effort in [8000, *[1500] * DRAWS]:
            density = target.log_posterior(work, rules, terms)
            if quantities:
                theta = target.draw_theta(work, terms, len(rules), len(rules), None, rng)
            quantities.append([density, len(rules), *terms.alpha[:3], *theta[-1]])
            target.sweep(ladder, work, effort, target.first_proposals)
            rules, terms = ladder.list_at(0), ladder.terms_at(0, terms)
        quantities = quantities + 1e-9 * rng.random(np.shape(quantities))  # breaks ties evenly
        ranks.append((quantities[1:] < quantities[0]).sum(axis=0))
    for quantity in np.transpose(ranks):
        assert stats.chisquare(np.bincount(quantity // 5, minlength=4)).pvalue > 0.001
