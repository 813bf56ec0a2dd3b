import numpy as np
import pytest
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

from brl_pymc import fitted_list, length_curve
from brl_pymc.posterior.counts import training_kinds
from brl_pymc.posterior.draws import as_posterior
from brl_pymc.posterior.predictions import Ensemble
from brl_pymc.posterior.printed.cells import CellSummary, at_most, joint_support
from brl_pymc.posterior.printed.classes import left_out_probabilities
from tests.small_posterior import LISTS, X, Y, counts, deciding, exact, sampled


def test_a_rules_figures_are_those_of_the_mean_of_theta_over_its_rows():
    posterior, rule_list = as_posterior(sampled()), fitted_list(sampled(), 2)
    by_row = []
    for rules, theta in zip(
        posterior.lists[:, ::4].reshape(1000, -1),
        posterior.theta[:, ::4].reshape(1000, -1, 2),
        strict=True,
    ):
        rules = rules[rules >= 0].tolist()
        by_row.append(theta[[rules.index(r) if r >= 0 else -1 for r in deciding(rules)], 1])
    for position in range(3):
        rows = rule_list.decision_rule(X) == position
        means = np.array(by_row)[:, rows].mean(axis=1)
        assert rule_list.probabilities[position, 1] == pytest.approx(means.mean())
        mixes = np.random.default_rng(1).dirichlet(np.ones(rows.sum()), (20, 1000))
        bounds = np.quantile((mixes * np.array(by_row)[:, rows]).sum(axis=-1), [0.025, 0.975])
        assert np.allclose(rule_list.intervals[position, 1], bounds, atol=0.015)
        assert rule_list.counts[position].tolist() == np.bincount(Y[rows], minlength=2).tolist()


def test_left_out_predictions_agree_with_enumerating_without_the_row():
    ensemble = Ensemble.of(as_posterior(sampled()))
    kinds, kind_of_row = training_kinds(as_posterior(sampled()), ensemble)
    found = left_out_probabilities(ensemble, kinds.patterns, kinds.codes)[kind_of_row]
    cells = np.array([counts(d)[[(*d, -1).index(rule) for rule in deciding(d)]] for d in LISTS])
    # Given a list, a row's own label has probability (n - 1 + alpha) / (N - 1 + 2 alpha).
    own = cells[:, np.arange(len(Y)), Y] / (cells.sum(axis=-1) + 1)
    assert np.allclose(found[np.arange(len(Y)), Y], 1 / (exact() @ (1 / own)), atol=0.04)


def test_the_curve_on_held_out_rows_agrees_with_scikit_learn():
    rows, labels = X.iloc[5:], Y.iloc[5:]
    curve = length_curve(sampled(), rows, labels)
    assert len(curve) >= 3
    for length, scores in curve.iterrows():
        chance = fitted_list(sampled(), length).predict_proba(rows)[:, 1]
        expected = roc_auc_score(labels, chance), accuracy_score(labels, chance > 0.5)
        assert np.allclose(scores, [*expected, log_loss(labels, chance)])


def test_a_sample_of_many_rows_keeps_their_weight_and_every_heavy_one():
    weights = np.r_[np.ones(5000), 60.0]
    rows, totals = at_most(100, np.arange(5001), weights)
    assert len(rows) <= 100
    assert rows[-1] == 5000
    assert totals.sum() == pytest.approx(weights.sum())


def test_a_staircase_is_certain_even_if_none_of_its_steps_is():
    one_step = (np.arange(6) > np.arange(5)[:, None]) * 0.4 + 0.3  # each draw has another
    draws = np.vstack([one_step, np.full((3, 6), 0.3)])[..., None]
    assert joint_support(CellSummary(None, np.ones(6), [], None, draws, None)) == 5 / 8
