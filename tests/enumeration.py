"""Small posteriors of any shape, scored slowly and obviously from the paper's formulas."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax
from scipy.stats import poisson

from brl_pymc import Antecedents, build_model
from brl_pymc.data.bitsets import pack
from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.target import make_target


@dataclass
class Small:
    matches: np.ndarray  # (row, antecedent)
    labels: np.ndarray
    cardinalities: list
    priors: Priors
    longest: int
    weights: np.ndarray = None

    def __post_init__(self):
        if self.weights is None:
            self.weights = np.ones(len(self.labels))

    @cached_property
    def lists(self):
        pool = range(len(self.cardinalities))
        return {
            d: i
            for i, d in enumerate(d for m in range(self.longest + 1) for d in permutations(pool, m))
        }

    def log_prior(self, rules):
        rate, size_rate = self.priors[:2]
        left = list(self.cardinalities)
        total = poisson.logpmf(len(rules), rate) - poisson.logcdf(len(left), rate)
        for size in (self.cardinalities[rule] for rule in rules):
            available = poisson.pmf(sorted(set(left)), size_rate).sum()
            total += np.log(poisson.pmf(size, size_rate) / available / left.count(size))
            left.remove(size)
        return total

    def log_likelihood(self, rules):
        alpha = self.priors.alpha
        first = np.column_stack([self.matches[:, list(rules)], np.ones(len(self.labels))]).argmax(1)
        counts = np.zeros((len(rules) + 1, len(alpha)))
        np.add.at(counts, (first, self.labels), self.weights)
        cells = (gammaln(counts + alpha) - gammaln(alpha)).sum()
        return cells - (gammaln(counts.sum(1) + alpha.sum()) - gammaln(alpha.sum())).sum()

    @cached_property
    def _scores(self):
        return np.array([(self.log_prior(d), self.log_likelihood(d), len(d)) for d in self.lists])

    def exact(self, beta=1.0, bonus=0.0):
        return softmax(self._scores @ [1, beta, bonus])

    def distance(self, drawn, beta=1.0, bonus=0.0):
        """Total variation between drawn lists, padded or not, and the exact distribution."""
        numbers = [self.lists[tuple(rule for rule in list(rules) if rule >= 0)] for rules in drawn]
        shares = np.bincount(numbers, minlength=len(self.lists)) / len(numbers)
        return np.abs(shares - self.exact(beta, bonus)).sum() / 2

    def target(self):
        return make_target(
            Antecedents.from_columns(self.matches, self.cardinalities),
            pack(self.matches.T),
            self.labels,
            self.weights,
            self.priors,
            self.longest,
        )

    def model(self, **options):
        pool = Antecedents.from_columns(self.matches, self.cardinalities)
        rows = pd.DataFrame(self.matches).add_prefix("x")
        priors = dict(zip(Priors._fields[:3], self.priors, strict=False))
        return build_model(pool, rows, self.labels, sample_weight=self.weights, **priors | options)


def small(cardinalities, alpha=(1.0, 1.0), rate=2.0, longest=None, rows=24, seed=0):
    rng = np.random.default_rng(seed)
    matches = rng.random((rows, len(cardinalities))) < 0.4
    planted = matches[:, :2].sum(axis=1) % len(alpha)
    labels = np.where(rng.random(rows) < 0.5, planted, rng.integers(len(alpha), size=rows))
    labels[: len(alpha)] = range(len(alpha))
    longest = len(cardinalities) if longest is None else longest
    return Small(matches, labels, cardinalities, Priors(rate, 1.5, np.array(alpha)), longest)


# Three classes, and every cardinality runs out; lists of length 0 and |A| both have real mass.
EXHAUSTIBLE = small([1, 2, 2, 3], alpha=(0.7, 1.0, 2.0), rate=2.0, rows=14)
# No cardinality can run out, which the slot update treats apart; lists stop at two rules.
AMPLE = small([1, 1, 1, 2, 2, 2, 2], longest=2, seed=1)
SINGLE = small([2], rows=8, seed=2)
