"""Runs that end before they converge: by the budget, by the clock, and carried on."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from brl_pymc import BayesianRuleListClassifier, convergence_report, load, load_titanic
from brl_pymc.model import budget, progress, run, tasks

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(1500, 8))).add_prefix("x")
Y = _rng.random(len(X)) < expit(X.to_numpy() @ np.linspace(1.2, 0.4, 8))


class Clock:
    """It moves on by a fixed step whenever it is read, so that no test is timed."""

    def __init__(self, step):
        self.now, self.step = 0.0, step

    def time(self):
        self.now += self.step
        return self.now

    monotonic = time


@pytest.fixture(scope="module")
def reruns():
    with pytest.MonkeyPatch.context() as patch, pytest.warns(ConvergenceWarning, match="NOT conv"):  # noqa: PT031
        patch.setattr(budget, "SECONDS", 0.05)
        return [BayesianRuleListClassifier(random_state=seed).fit(X, Y) for seed in range(3)]


def test_chains_that_will_not_meet_become_many_and_say_so(reruns, tmp_path):
    model = reruns[0]
    report = model.convergence_
    assert report.chains >= 8
    assert not report.converged
    assert f"printed one by about {report.printed_shift:.3f}" in report.verdict
    model.save(tmp_path / "model.nc")
    assert convergence_report(load(tmp_path / "model.nc")).verdict == report.verdict
    assert report.verdict in " ".join(model.to_sql("t").replace("--", "").split())


@pytest.mark.parametrize(
    ("way", "figure"), [("posterior", "rerun_shift"), ("list", "printed_shift")]
)
def test_the_stated_shift_is_that_of_second_runs(reruns, way, figure):
    risks = [model.set_params(predict_with=way).predict_proba(X)[:, 1] for model in reruns]
    moved = np.sqrt(np.mean([(a - b) ** 2 for a, b in itertools.combinations(risks, 2)]))
    stated = np.mean([getattr(model.convergence_, figure) for model in reruns])
    assert stated == pytest.approx(moved, rel=0.25)


def test_a_brief_run_is_not_usable():
    with pytest.warns(ConvergenceWarning):
        model = BayesianRuleListClassifier(draws=20, random_state=0).fit(*load_titanic())
    assert not model.convergence_.usable


def test_max_time_ends_a_run_that_is_slower_than_it_seemed(monkeypatch):
    clock = Clock(0.01)  # a draw takes a hundredth of a second
    for module in run, budget, tasks:
        monkeypatch.setattr(module, "time", clock)
    with pytest.warns(ConvergenceWarning):
        model = BayesianRuleListClassifier(max_time=4, random_state=0).fit(X[:500], Y[:500])
    assert clock.now < 6
    assert len(model.rule_list_)


def test_without_max_time_no_clock_is_read(monkeypatch):
    clock = Clock(1.0)
    for module in run, budget, tasks, progress:
        monkeypatch.setattr(module, "time", clock)
    BayesianRuleListClassifier(random_state=0).fit(*load_titanic())
    assert clock.now == 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_warm_start_keeps_the_draws_of_the_same_rows_only():
    model = BayesianRuleListClassifier(draws=30, warm_start=True, random_state=0)
    first = model.fit(X[:300], Y[:300]).idata_["posterior"]["theta"].values
    both = model.fit(X[:300], Y[:300]).idata_["posterior"]["theta"].values
    assert both.shape[1] == 60
    assert np.array_equal(both[:, :30], first)
    assert not np.array_equal(both[:, 30:], first)
    with pytest.warns(UserWarning, match="starts afresh"):
        assert model.fit(X[:300], ~Y[:300]).convergence_.draws == 30


def test_a_log_gets_lines_of_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", Clock(0.1))
    with pytest.warns(ConvergenceWarning):
        BayesianRuleListClassifier(draws=20, progressbar=True).fit(*load_titanic())
    assert capsys.readouterr().err.count("Sampling: ") == 3
