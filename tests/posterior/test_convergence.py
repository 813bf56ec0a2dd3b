"""Each check must fail on the fault that it is there for, in draws that otherwise pass."""

import arviz as az
import numpy as np
import pytest

from brl_pymc import convergence_report
from brl_pymc.posterior.convergence import Convergence, without_rows
from tests.small_posterior import sampled


@pytest.fixture
def idata():
    return sampled().copy(deep=True)


def failed(idata):
    report = convergence_report(idata)
    names = {check.name for check in report.checks if not check.passed}
    assert report.converged == (not names) == (not report.advice)
    assert ("NOT converged" in str(report)) == bool(names)
    return names


def heights(idata):
    return idata["sample_stats"]["log_posterior"].values


def test_a_good_run_passes_with_the_papers_r_hat(idata):
    assert not failed(idata)
    trace = heights(idata)
    n, within = trace.shape[1], trace.var(axis=1, ddof=1).mean()
    pooled = (n - 1) / n * within + trace.mean(axis=1).var(ddof=1)
    report = convergence_report(idata)
    assert report.gelman_rubin == pytest.approx(np.sqrt(pooled / within))
    assert report.ess <= az.ess(trace)


def test_a_drift_that_all_chains_share_escapes_only_the_papers_check(idata):
    heights(idata)[:] += np.linspace(-4, 0, 1000)
    assert failed(idata) == {"Rank-normalised R-hat", "Bulk ESS"}


def test_chains_stuck_at_different_heights_fail(idata):
    heights(idata)[:] = heights(idata).max() - np.arange(4)[:, None]
    assert {"Gelman-Rubin R-hat", "Rank-normalised R-hat"} <= failed(idata)


def test_a_chain_that_predicts_differently_fails_even_without_the_rows(idata):
    theta = idata["posterior"]["theta"].values
    theta[0] = theta[0, ..., ::-1].copy()
    assert failed(idata) == failed(without_rows(idata)) == {"Prediction gap"}


def test_a_chain_that_predicts_alike_with_another_rule_fails(idata):
    lists = idata["posterior"]["antecedents"].values
    visits = np.bincount(lists[lists >= 0])
    favourite, twin = visits.argmax(), visits.argmin()
    matches = idata["constant_data"]["matches"].values
    matches[twin] = matches[favourite]
    lists[0][lists[0] == favourite] = twin
    assert failed(idata) == {"Inclusion gap"}


def test_a_far_better_list_seen_by_any_chain_fails(idata):
    idata["sample_stats"]["best_log_posterior"].values[2] += 20
    assert failed(idata) == {"Gap to the best mode"}


@pytest.mark.parametrize("few", [{"chain": [0]}, {"draw": slice(3)}, {"draw": slice(50)}])
def test_too_little_to_judge_fails(idata, few):
    assert failed(idata.isel(few, missing_dims="ignore"))


def test_the_report_survives_plain_data(idata):
    report = convergence_report(idata)
    assert Convergence.from_dict(report.to_dict()) == report
