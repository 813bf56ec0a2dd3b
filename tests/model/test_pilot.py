import numpy as np
import pytest

from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.model.pilot import Pilot, estimate_alpha


@pytest.mark.parametrize("alpha", [0.3, 4.0])
def test_alpha_is_recovered_from_many_rules(alpha):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(60, rng.dirichlet([alpha] * 3, 1500))
    assert np.allclose(estimate_alpha(counts, 1, np.ones(3) / 3), alpha, rtol=0.1)


def planted(n_rules):
    rng = np.random.default_rng(0)
    matches = rng.random((300, 4000)) < 0.08
    decided = np.vstack([matches[:n_rules], np.ones(4000, bool)]).argmax(axis=0)
    y = rng.random(4000) < np.where(decided % 2, 0.97, 0.03)
    return Pilot(pack(matches), np.ones(300, int), learn_labels(y))


def test_a_pool_is_left_whole_if_lists_are_short():
    assert len(planted(3).narrowed(np.array([299]))) == 300


def test_narrowing_keeps_every_planted_rule_and_what_it_is_told_to():
    pilot = planted(15)
    kept = pilot.narrowed(np.array([299]))
    assert {*range(15), 299} <= set(kept.tolist())
    assert len(kept) < 200
    assert pilot.priors.expected_length > 5
    assert pilot.priors.alpha.max() < 1
