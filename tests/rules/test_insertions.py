import numpy as np
from scipy.stats import dirichlet_multinomial, multinomial

from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.rules.counting import Strata, transposed
from brl_pymc.rules.insertions import Evidence, Insertions


def log_likelihood(rules, labels):
    decided = np.vstack([*rules, np.ones(len(labels), bool)]).argmax(axis=0)
    total = 0.0
    for position in np.unique(decided):
        rows = decided == position
        counts = np.bincount(labels.codes[rows], labels.weights[rows], 3)
        n = counts.sum()
        orderings = multinomial.logpmf(counts, n, [1 / 3] * 3) + n * np.log(3)
        total += dirichlet_multinomial.logpmf(counts, np.ones(3), n) - orderings
    return total


def test_gains_are_those_of_scoring_every_list_in_full():
    rng = np.random.default_rng(0)
    labels = learn_labels(rng.integers(3, size=150), rng.integers(1, 7, 150))
    rules, parents, conditions = (
        rng.random((n, 150)) < p for n, p in [(3, 0.3), (2, 0.6), (4, 0.5)]
    )
    strata = Strata.of(labels)
    insertions = Insertions(list(pack(rules)), strata, Evidence(strata.totals))
    scores = insertions.score(pack(parents), transposed(pack(conditions)), np.ones(3))
    for i, j in np.ndindex(2, 4):
        lists = [np.insert(rules, at, parents[i] & conditions[j], axis=0) for at in range(4)]
        gains = np.array([log_likelihood(each, labels) for each in lists])
        assert np.isclose(scores.gain[i, j], gains.max() - log_likelihood(rules, labels))
        assert scores.position[i, j] == gains.argmax()
