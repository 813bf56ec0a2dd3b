import numpy as np
import pytest
from scipy.stats import dirichlet_multinomial, multinomial

from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.rules.insertions import Insertions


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


@pytest.mark.parametrize("heaviest", [1, 6, 200_000])  # the last is past the tables' end
def test_gains_are_those_of_scoring_every_list_in_full(heaviest):
    rng = np.random.default_rng(0)
    labels = learn_labels(rng.integers(3, size=150), rng.integers(1, heaviest + 1, 150))
    rules, conditions = rng.random((3, 150)) < 0.3, rng.random((6, 150)) < 0.6
    insertions = Insertions(pack(conditions), labels, np.ones(3))
    insertions.set_list(pack(rules))
    parents = np.array([[0, 1], [2, 5]])
    scores = insertions.score(parents)
    for i, j in np.ndindex(2, 6):
        rule = conditions[[*parents[i], j]].all(axis=0)
        lists = [np.insert(rules, at, rule, axis=0) for at in range(4)]
        gains = np.array([log_likelihood(each, labels) for each in lists])
        assert np.isclose(scores.gain[i, j], gains.max() - log_likelihood(rules, labels))
        assert scores.position[i, j] == gains.argmax()
