"""Posteriors over all conjunctions of a few conditions, scored slowly from the manual's words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import poisson

from brl_pymc import Antecedents, build_model
from brl_pymc.data.table import learn_table
from brl_pymc.rules.conjunctions import Conjunctions
from brl_pymc.rules.parsing import parse_antecedent
from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.codes import encode
from brl_pymc.sampler.target import make_target
from tests.enumeration import Small

_rng = np.random.default_rng(3)
X = pd.DataFrame(
    {"a": _rng.random(60), "b": _rng.random(60), "c": _rng.choice([*"pqrs"], 60)}
).round(2)
Y = (_rng.random(60) < np.where((X["a"] > 0.3) & (X["c"] != "p"), 0.65, 0.35)).astype(int)


@dataclass
class SmallSpace:
    texts: dict  # each member, and its weight within its column
    clashes: list  # pairs of members that cannot share a rule
    longest: int
    priors: Priors
    n_own: int = 0

    distance, exact = Small.distance, Small.exact

    @cached_property
    def space(self):
        pool = Antecedents(parse_antecedent(text, learn_table(X).columns) for text in self.texts)
        return Conjunctions.of(pool, [*self.texts.values()], self.n_own, 4)

    @cached_property
    def rules(self):
        """Each rule's members, by its code."""
        sets = (s for size in range(1, 5) for s in combinations(range(len(self.texts)), size))
        allowed = [s for s in sets if not set(combinations(s, 2)) & set(self.clashes)]
        return {int(encode(np.array(members))): members for members in allowed}

    @cached_property
    def _matches(self):
        single = self.space.matches(X)
        return {code: single[:, members].all(axis=1) for code, members in self.rules.items()}

    def counts(self, rules):
        first = np.array([*map(self._matches.get, rules), np.ones(len(X))]).argmax(axis=0)
        return np.bincount(2 * first + Y, minlength=2 * len(rules) + 2).reshape(-1, 2)

    @cached_property
    def lists(self):
        every = (d for m in range(self.longest + 1) for d in permutations(self.rules, m))
        allowed = (d for d in every if self.counts(d).sum(axis=1).min() >= 3)
        return {rules: number for number, rules in enumerate(allowed)}

    def log_prior(self, rules):
        rate, size_rate, _, geometric, _ = self.priors
        ratio = rate / (1 + rate)
        chance = (1 - ratio) * ratio ** len(rules) if geometric else poisson.pmf(len(rules), rate)
        columns = [t if n < self.n_own else t[0] for n, t in enumerate(self.texts)]
        weights = pd.Series([*self.texts.values()])
        within, drawn = weights / weights.groupby(columns).transform("sum"), []
        for members in map(self.rules.get, rules):
            chance *= (
                poisson.pmf(len(members), size_rate) / poisson.pmf([1, 2, 3, 4], size_rate).sum()
            )
            for order, member in enumerate(members, 1):
                urn = (10 / len(set(columns)) + drawn.count(columns[member])) / (10 + len(drawn))
                chance *= order * urn * within[member]
                drawn.append(columns[member])
        return np.log(chance)

    def log_likelihood(self, rules, alpha=None):
        alpha, counts = self.priors.alpha if alpha is None else alpha, self.counts(rules)
        cells = (gammaln(counts + alpha[..., None, :]) - gammaln(alpha[..., None, :])).sum((-1, -2))
        total = alpha.sum(axis=-1, keepdims=True)
        return cells - (gammaln(counts.sum(axis=1) + total) - gammaln(total)).sum(axis=-1)

    @cached_property
    def _scores(self):
        return np.array([(self.log_prior(d), self.log_likelihood(d), len(d)) for d in self.lists])

    def target(self):
        return make_target(
            self.space, self.space.bits(X), Y, np.ones(len(X)), self.priors, self.longest
        )

    def model(self, **options):
        return build_model(self.space, X, Y, **options)


# One rule at most, of any size: every pair of senses, and a whole antecedent of the user's.
ONE_RULE = SmallSpace(
    {
        "a > 0.5 and b > 0.5": 1,
        "a > 0.1": 3,
        "a > 0.3": 1,
        "a <= 0.8": 2,
        "b > 0.2": 1,
        "c != p": 2,
        "c != q": 1,
        "c = r": 1,
    },
    [*((0, other) for other in range(1, 8)), (1, 2), (5, 7), (6, 7)],
    longest=1,
    priors=Priors(2.0, 2.5, np.array([1.0, 2.0])),
    n_own=1,
)
TWO_RULES = SmallSpace(
    {"a > 0.3": 2, "a <= 0.7": 1, "b > 0.4": 1, "c != p": 1},
    [],
    longest=2,
    priors=Priors(3.0, 1.0, np.ones(2), random_length=True),
)
