"""Short runs before the real one, to suit the prior and the pool to the data.

None of their draws is kept, and no chain starts from them. Their seed is fixed, so what they
choose is a function of the data alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ..data.labels import Labels
from ..rules.counting import Strata
from ..sampler.target import Priors, Target, make_target
from ..sampler.tempered_chain import TemperedChain

LEAST_RATE, MOST_RATE = 3.0, 10.0
LONG = 11  # rules, from which a posterior tends to have modes far apart
CAPACITY = 200
EFFORT = 30_000  # a chain's proposals for each rule in its lists
MOST_SECONDS = 3.0  # for one chain's warm-up; nominal, see Target.cost
CHAINS, DRAWS = 4, 150
MOST_ROUNDS = 3
LOG_ALPHA_SD = 0.7
# Below this, a rule that was never wrong on a few rows would claim near certainty.
ALPHA_BOUNDS = 0.15, 100.0


class _Run(NamedTuple):
    lists: list[np.ndarray]
    log_posterior: np.ndarray
    counts: np.ndarray  # (rule, class), for the rules of all the lists

    @property
    def length(self) -> float:
        return float(np.mean([len(rules) for rules in self.lists]))


class Pilot:
    """Trial runs on the pool `bits` (antecedent, word).

    Attributes
    ----------
    priors : Priors
        A prior that suits the data.
    """

    def __init__(self, bits: np.ndarray, cardinalities: np.ndarray, labels: Labels) -> None:
        self._bits, self._cardinalities, self._labels = bits, cardinalities, labels
        self._totals = Strata(labels).totals
        self._rng = np.random.default_rng(0)
        self.priors = Priors(5.0, 1.0, np.ones(len(labels.classes)))
        self._length = 0.0
        if len(bits):
            self._suit_priors()

    def _suit_priors(self) -> None:
        run = self._run(self._target(np.arange(len(self._bits))), EFFORT // 6, draws=20)
        self._length = run.length
        # Lists outgrow the rate where rules are clear, and a higher one only adds idle rules.
        rate = float(np.clip(round(run.length / 2), LEAST_RATE, MOST_RATE))
        shares = self._totals / self._totals.sum()
        self.priors = Priors(rate, 1.0, estimate_alpha(run.counts, len(run.lists), shares))

    def narrowed(self, always: np.ndarray) -> np.ndarray:
        """The antecedents worth sampling: all, unless lists are long.

        Long lists over a rich pool have many poor modes, in which chains would lose their time.
        So the pool is cut to `always` and what the best chain uses, until all do equally well.
        """
        pool = np.arange(len(self._bits))
        # The first run was brief and had another alpha, so its lists can be far too short.
        for _ in range(MOST_ROUNDS if self._length >= LONG / 2 else 0):
            target = self._target(pool)
            runs = [self._run(target, EFFORT, DRAWS)]
            if runs[0].length < LONG - 2:
                break
            runs += [self._run(target, EFFORT, DRAWS) for _ in range(CHAINS - 1)]
            best = max(runs, key=lambda run: run.log_posterior.mean())
            if best.length < LONG:
                break
            pool = np.union1d(always, pool[np.concatenate(best.lists)])
            floor = best.log_posterior.mean() - best.log_posterior.std() / 2
            if all(run.log_posterior.mean() >= floor for run in runs):
                break
        return pool

    def _target(self, pool: np.ndarray) -> Target:
        bits = self._bits if len(pool) == len(self._bits) else self._bits[pool]
        codes, weights = self._labels.codes, self._labels.weights
        capacity = min(CAPACITY, len(pool))
        return make_target(bits, self._cardinalities[pool], codes, weights, self.priors, capacity)

    def _run(self, target: Target, effort: int, draws: int) -> _Run:
        proposals = min(effort * (target.typical_length + 1), int(MOST_SECONDS / target.cost()))
        chain = TemperedChain(target, np.empty(0, np.int64), self._rng)
        for _ in chain.warm_up(proposals):
            pass
        lists, heights, counts = [], [], []
        for _ in range(draws):
            chain.advance(proposals // 4 // draws)
            lists.append(rules := chain.ladder.list_at(0))
            heights.append(chain.log_posterior(rules, target))
            counts.append(chain.counts(len(rules)).astype(float))
        return _Run(lists, np.array(heights), np.concatenate(counts))


def estimate_alpha(counts: np.ndarray, n_lists: int, shares: np.ndarray) -> np.ndarray:
    """The Dirichlet prior under which the class counts (rule, class) of some lists are likeliest.

    Only its size is estimated, with a log-normal prior around 1, since a few rules say little.
    Its shape lies between the classes' shares and equal ones, as rules seek out rare classes.
    """
    shape = np.sqrt(shares) / np.sqrt(shares).mean()

    def rise(alpha: np.ndarray, rows: np.ndarray) -> float:
        return (gammaln(rows + alpha) - gammaln(alpha)).sum()

    def density(size: float) -> float:
        fit = rise(size * shape, counts) - rise(size * shape.sum(keepdims=True), counts.sum(axis=1))
        return fit / n_lists - (np.log(size) / LOG_ALPHA_SD) ** 2 / 2

    size = max(np.geomspace(*ALPHA_BOUNDS, 100), key=density)
    return np.array([float(f"{value:.2g}") for value in size * shape])
