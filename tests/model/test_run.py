import logging
import os
import signal
import threading
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.exceptions import ConvergenceWarning

from brl_pymc import Antecedents, load_tictactoe, mine_antecedents
from brl_pymc.model import budget, rounds, tasks
from brl_pymc.model.run import sample_rule_lists
from brl_pymc.sampler.target import Target
from brl_pymc.sampler.warm_up.tempered_chain import TemperedChain
from tests.enumeration import small
from tests.shared import challenges, needs_shared

PROBLEM = small([1] * 10 + [2] * 20, rows=150)
X = pd.DataFrame(PROBLEM.matches).add_prefix("x")
POOL = Antecedents.from_columns(X, PROBLEM.cardinalities)
# So few proposals that the run needs further rounds, which carry chains from task to task.
SLOW = {"proposals_per_draw": 1, "random_state": 0}


def sample(**options):
    return sample_rule_lists(POOL, X, PROBLEM.labels, **SLOW | options)


@pytest.fixture(scope="module")
def serial():
    idata, report = sample()
    assert report.converged
    assert (report.draws, report.proposals_per_draw) != (rounds.DRAWS, 1)
    return idata["posterior"]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_the_draws_do_not_depend_on_n_jobs(serial, backend):
    level = logging.getLogger("pymc").level
    with joblib.parallel_config(backend=backend):
        assert sample(n_jobs=2)[0]["posterior"].equals(serial)
    assert logging.getLogger("pymc").level == level


def die_once_mid_chain(marker):
    """Make the first worker to reach its 200th draw exit, as if its machine had failed."""
    from brl_pymc.model.step import RuleListStep

    step, calls = RuleListStep.step, iter(range(10**9))

    def failing(self, point):
        if next(calls) == 200 and not marker.exists():
            marker.touch()
            os._exit(1)
        return step(self, point)

    RuleListStep.step = failing


def test_a_dask_cluster_gives_the_same_draws_though_a_worker_dies(serial, tmp_path):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        client.run(die_once_mid_chain, tmp_path / "died")
        idata, _ = sample()
    assert (tmp_path / "died").exists()
    assert idata["posterior"].equals(serial)


def test_weights_give_the_draws_of_repeated_rows():
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    rows = np.random.default_rng(1).permutation(np.repeat(X.index, weights))
    weighted, _ = sample(sample_weight=weights)
    repeated, _ = sample_rule_lists(POOL, X.loc[rows], PROBLEM.labels[rows], **SLOW)
    assert weighted["posterior"].equals(repeated["posterior"])


def test_slots_grow_until_the_posterior_fits():
    idata, report = sample(slots=2, expected_length=0.2, proposals_per_draw=None)
    assert report.converged
    assert 2 < idata["posterior"]["length"].max() <= idata["posterior"].sizes["slot"]


def test_a_spent_budget_is_not_convergence(monkeypatch):
    monkeypatch.setattr(budget, "POOL_SECONDS", 0.01)
    boards, wins = load_tictactoe()
    pool = mine_antecedents(boards, wins, max_cardinality=3)
    with pytest.warns(ConvergenceWarning, match="NOT converged.*moves='auto'"):
        _, report = sample_rule_lists(pool, boards, wins, moves="paper", random_state=0)
    assert not report.converged


@needs_shared
def test_chains_that_agree_in_a_poor_mode_are_not_converged(monkeypatch):
    """Started in tic-tac-toe's wide mode with no search, they pass every other check."""
    problem = challenges().load("tictactoe")
    pool = Antecedents.from_columns(problem.matches, problem.cardinalities)
    noughts = problem.matches.loc[:, problem.matches.columns.str.count("= o") == 3]
    lines = noughts.columns[~noughts[problem.labels == problem.labels[0]].any()]
    wide = problem.matches.columns.get_indexer(lines).tolist()
    assert len(wide) == 8

    def no_search(chain, proposals):
        chain.restart(np.array(wide))
        return iter(())

    monkeypatch.setattr(TemperedChain, "_search", no_search)
    monkeypatch.setattr(Target, "suggested_warm_up", lambda _: 4_000_000)  # more than they get
    with pytest.warns(ConvergenceWarning, match="stuck below a far better list"):
        _, report = sample_rule_lists(
            pool,
            problem.matches,
            problem.labels,
            chains=2,
            draws=1000,
            proposals_per_draw=3000,
            random_state=0,
        )
    assert [check.name for check in report.checks if not check.passed] == ["Gap to the best mode"]


def test_one_chain_is_never_called_converged():
    with pytest.warns(ConvergenceWarning, match="one chain"):
        assert not sample(chains=1, proposals_per_draw=None)[1].converged


@pytest.fixture
def keyboard():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("keyboard")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("at_draw", [3, 80])
def test_ctrl_c_stops_the_fit_in_warm_up_or_after(monkeypatch, n_jobs, at_draw):
    draws = iter(range(10**9))

    def press(*_, **__):
        if next(draws) == at_draw * n_jobs:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setattr(tasks.Job, "count", press)
    with warnings.catch_warnings(action="ignore"), pytest.raises(KeyboardInterrupt):
        sample(n_jobs=n_jobs, draws=5000, proposals_per_draw=100)


@pytest.mark.parametrize(
    "option", [{"chains": 0}, {"draws": 2.5}, {"proposals_per_draw": -1}, {"moves": "gibbs"}]
)
def test_a_bad_setting_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        sample(**option)
