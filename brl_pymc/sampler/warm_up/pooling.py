"""What chains that disagree can learn from each other's draws, before they draw afresh.

A chain often lacks a rewrite for a mode that it has never seen, and spends its rewrites on changes
that slot updates make anyway. The draws of all chains show both the modes and which rules
are slow. They pool only proposals: no chain is given a list, so one moves to another's mode
only by an exact move, as often as that mode deserves.
"""

from typing import NamedTuple

import numpy as np

from ..codes import decode
from ..moves.rewrite import Rates, Rewrite
from ..moves.tempering import PROPOSALS_PER_SWEEP, UPDATES_PER_SWEEP
from ..target import Target
from .rewrites import FoundRewrites, count_trials, measure_rewrites

BATCHES = 4  # of each chain
MORE_TRIALS = 3  # than in a tuning as long: the rewrites that matter most are hard to find
HOSTS = 600  # draws on which each rewrite is tried
SLOWEST = 60  # rules that rewrites are chosen for
_SLIGHT = 0.05  # a rule with less variance matters little
_LINKED = 0.8  # a weaker correlation of batch means may be chance
_LEAST_REACH = 0.02
# In slot updates: picking a rewrite, making one flip, and the most that a sweep may spend on both.
_PICK_COST, _FLIP_COST, _MOST_COST = 0.02, 0.6, 0.7


class Pooled(NamedTuple):
    held: tuple[np.ndarray, np.ndarray]  # rules, and the share of the draws that hold each
    visits: np.ndarray  # (member + 1,)
    rates: Rates
    speed_up: float  # that they promise; it runs high


def stickiness(draws: np.ndarray) -> float:
    """The largest share of a rule's variance that lies between batches of draws.

    `draws` is (chain, draw, slot), padded with -1.
    """
    _, means = _batch_means(draws)
    inclusion = means.mean(axis=0)
    return float(np.max(means.var(axis=0) / (inclusion * (1 - inclusion) + _SLIGHT), initial=0))


def pool_proposals(
    target: Target,
    draws: np.ndarray,
    proposals: int,
    rewrites: FoundRewrites,
    rng: np.random.Generator,
) -> Pooled:
    """From draws that took each chain so many proposals. It adds to `rewrites`."""
    work = target.workspace(rng)
    lists = [row[row >= 0].astype(np.int64) for row in draws.reshape(-1, draws.shape[-1])]
    trials = MORE_TRIALS * count_trials(target, len(draws) * proposals)
    rewrites.learn(target.problem, work, lists, trials)

    rules, means = _batch_means(draws)
    slowest = np.argsort(-means.var(axis=0), kind="stable")[:SLOWEST]
    known = rewrites.known()
    reach = _reach(known, rules[slowest], means[:, slowest])
    useful = np.flatnonzero(reach.max(axis=1, initial=0) > _LEAST_REACH)
    known = [known[index] for index in useful]
    hosts = [lists[index] for index in rng.permutation(len(lists))[:HOSTS]]
    chances, shares = measure_rewrites(target.problem, work, hosts, known)

    costs = _PICK_COST + _FLIP_COST * shares * np.array([len(rewrite) for rewrite in known])
    stakes, flows = _slowness(means[:, slowest], proposals / PROPOSALS_PER_SWEEP / BATCHES)
    rates, speed_up = _share_out(chances[:, None] * reach[useful], costs, stakes, flows)
    shares, numbers = means.mean(axis=0), decode(rules) + 1
    visits = np.bincount(numbers.ravel(), shares.repeat(numbers.shape[1]), len(work.penalty))
    chosen = dict(zip(known, rates.tolist(), strict=True))
    return Pooled((rules, shares), visits, chosen, speed_up)


def _batch_means(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rules that occur, and the share of each batch's draws that hold each (batch, rule)."""
    rules, numbers = np.unique(np.append(-1, draws), return_inverse=True)
    chains = numbers[1:].reshape(draws.shape)
    batches = [batch for chain in chains for batch in np.array_split(chain, BATCHES)]
    means = [np.bincount(b.ravel(), minlength=len(rules))[1:] / max(len(b), 1) for b in batches]
    return rules[1:], np.array(means)


def _reach(rewrites: list[Rewrite], rules: np.ndarray, means: np.ndarray) -> np.ndarray:
    """(rewrite, rule): how much an accepted rewrite counts towards mixing it, from 0 to 1.

    A slow rule comes and goes with others. A rewrite that flips only some of them leaves the
    list in its old mode, and is soon undone.
    """
    flips = [[(a + 1 in r) - (-a - 1 in r) for a in rules.tolist()] for r in rewrites]
    signs = np.reshape(flips, (len(rewrites), len(rules)))
    centred = means - means.mean(axis=0)
    covariance = centred.T @ centred + 1e-12 * np.eye(len(rules))
    variance = covariance.diagonal()
    linked = covariance**2 > _LINKED**2 * np.outer(variance, variance)
    slopes = linked * covariance / variance
    return np.abs(signs) * np.minimum(np.abs(signs @ slopes) / np.sum(slopes**2, axis=0), 1) ** 2


def _slowness(means: np.ndarray, sweeps: float) -> tuple[np.ndarray, np.ndarray]:
    """Each rule's stake and flow, from its mean in each batch of so many sweeps.

    If a share `flow` of sweeps put it in, its mean over n sweeps has variance 2 stake / (n flow).
    """
    inclusion = means.mean(axis=0)
    variance = inclusion * (1 - inclusion) + 1e-9
    # A batch that is worth only one draw may be worth far less.
    renewals = np.maximum(variance / (means.var(axis=0) + 1e-12) - 1, 0.05)
    return variance**2, 2 * variance * renewals / sweeps


def _share_out(
    added: np.ndarray, costs: np.ndarray, stakes: np.ndarray, flows: np.ndarray
) -> tuple[np.ndarray, float]:
    """The attempts a sweep at each rewrite that minimise cost times variance, and what they gain.

    `added` (rewrite, rule) is the flow of one attempt. Each step scales a rate by the root of
    what it saves over what it costs.
    """

    def waste(rates: np.ndarray) -> float:
        return (UPDATES_PER_SWEEP + rates @ costs) * np.sum(stakes / (flows + rates @ added))

    rates = 0.1 / costs / max(len(costs), 1)
    for _ in range(40):
        saved = added @ (stakes / (flows + rates @ added) ** 2)
        rates *= (UPDATES_PER_SWEEP + rates @ costs) * np.sqrt(saved / costs / waste(rates))
        rates /= max(rates @ costs / _MOST_COST, 1)
    return rates, float(waste(0 * rates) / waste(rates))
