"""Peaks and masses of modes against enumeration, and the starts that they lead to."""

import numpy as np
import pytest
from scipy.special import logsumexp

from brl_pymc.sampler.warm_up.peaks import Annealer, Mode
from brl_pymc.sampler.warm_up.starts import choose_starts, highest_peaks
from tests.enumeration import small
from tests.two_modes import two_modes


def annealer_of(problem):
    target = problem.target()
    return Annealer(target, target.workspace(0), target.first_proposals)


def log_posterior(problem, rules):
    return problem.log_prior(rules) + problem.log_likelihood(rules)


def mode_at(problem, rules):
    return Mode(log_posterior(problem, rules), rules)


@pytest.mark.parametrize("seed", range(4))
def test_a_lone_mode_has_the_best_list_and_the_whole_mass(seed):
    problem = small([1] * 4 + [2] * 8, rate=4.0, longest=3, rows=120, seed=seed)
    scores, annealer = (
        [log_posterior(problem, rules) for rules in problem.lists],
        annealer_of(problem),
    )
    peak = annealer.freeze([], 50_000)
    assert peak.log_posterior == pytest.approx(max(scores))
    assert logsumexp(scores) > max(scores) + 0.6
    assert annealer.thaw(peak, 200_000).log_mass == pytest.approx(logsumexp(scores), abs=0.3)
    assert not annealer.work.penalty.any()


@pytest.mark.parametrize("twins", [1, 6, 20])
def test_a_mass_counts_every_order_and_twin(twins):
    problem = two_modes(twins)
    peak = mode_at(problem, [2, 2 + twins])
    expected = peak.log_posterior + np.log(2 * twins**2)
    assert annealer_of(problem).thaw(peak, 100_000).log_mass == pytest.approx(expected, abs=0.3)


def starts_for(problem, held, peaks):
    modes, rng = [mode_at(problem, rules) for rules in peaks], np.random.default_rng(0)
    return choose_starts(held, 40, modes, annealer_of(problem), 1_000_000, rng)


def test_a_wide_mode_is_preferred_to_a_narrow_one_as_high():
    starts = starts_for(two_modes(twins=40), [[0, 1]], [[0, 1], [2, 42]])
    assert all(min(rules) >= 2 for rules in starts)


def test_modes_of_equal_mass_both_get_starts_and_keep_their_replicas():
    starts = starts_for(two_modes(), [[1, 0], [2, 3]], [[0, 1], [2, 3]])
    assert starts[:2] == [[1, 0], [2, 3]]
    assert 10 < sum(0 in rules for rules in starts) < 30


def test_each_mode_gives_one_peak():
    problem = two_modes(spoilt=1)
    found = [mode_at(problem, rules) for rules in ([2, 3], [3, 2], [0, 1], [1, 0])]
    peaks = highest_peaks(found[:1], found, annealer_of(problem), 5000)
    assert [set(peak.rules) for peak in peaks] == [{0, 1}, {2, 3}]
