import numpy as np
import pymc as pm
import pytest
from scipy.special import gammaln

from brl_pymc import Antecedents, RuleListStep, build_model, convergence_report
from brl_pymc.model.step import TooFewSlotsError
from tests.enumeration import EXHAUSTIBLE, small
from tests.shared import challenges, needs_shared

QUIET = {"cores": 1, "quiet": True, "compute_convergence_checks": False, "random_seed": 0}


def lists_of(idata):
    lists = idata["posterior"]["antecedents"].values
    return lists.reshape(-1, lists.shape[-1])


@pytest.mark.parametrize("options", [{}, {"moves": "paper", "proposals_per_draw": 60}])
def test_pm_sample_matches_enumeration(options):
    with EXHAUSTIBLE.model():
        idata = pm.sample(10_000, tune=100, chains=2, rule_list=options, **QUIET)
    assert EXHAUSTIBLE.distance(lists_of(idata)) < 0.03


def test_the_models_density_agrees_with_the_kernels():
    """log p(d, theta, y) - log p(theta | d, y) is the log posterior of d, whatever theta is."""
    model, alpha = EXHAUSTIBLE.model(), EXHAUSTIBLE.priors.alpha
    idata = pm.sample(40, tune=10, chains=1, step=RuleListStep(model=model), model=model, **QUIET)
    logp = model.compile_logp(mode="FAST_COMPILE")
    thetas = idata["posterior"]["theta"].values[0]
    densities = idata["sample_stats"]["log_posterior"].values[0]
    for rules, theta, density in zip(lists_of(idata), thetas, densities, strict=True):
        hits = EXHAUSTIBLE.matches[:, rules] & (rules >= 0)
        shape = np.tile(alpha, (len(theta), 1))
        np.add.at(shape, (np.where(hits.any(1), hits.argmax(1), -1), EXHAUSTIBLE.labels), 1)
        given = ((shape - 1) * np.log(theta) - gammaln(shape)).sum() + gammaln(shape.sum(1)).sum()
        assert logp({"antecedents": rules, "theta": theta}) - given == pytest.approx(density)


@needs_shared
def test_a_bare_sample_finds_the_eight_winning_lines():
    problem = challenges().load("tictactoe")
    pool = Antecedents.from_columns(problem.matches, problem.cardinalities)
    with build_model(pool, problem.matches, problem.labels):
        idata = pm.sample(random_seed=0, progressbar=False)
    lines = problem.matches.columns.get_indexer(challenges().best_known("tictactoe")["rules"])
    assert (np.isin(lists_of(idata), lines).sum(axis=1) == 8).mean() > 0.95
    assert convergence_report(idata).converged


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_pymcs_own_processes_give_the_same_draws(context):
    with EXHAUSTIBLE.model():
        serial = pm.sample(30, tune=30, chains=2, **QUIET)
        parallel = pm.sample(30, tune=30, chains=2, mp_ctx=context, **QUIET | {"cores": 2})
    assert serial["posterior"].equals(parallel["posterior"])
    assert not np.array_equal(*serial["posterior"]["antecedents"].values)


@pytest.mark.parametrize(
    "addition",
    [
        lambda model: pm.Potential("extra", -model["length"]),
        lambda model: pm.Normal("extra", model["theta"][0, 0], observed=0.3),
        lambda model: pm.Poisson("extra", model["length"] + 1),
    ],
)
def test_a_model_with_more_in_it_is_refused(addition):
    with EXHAUSTIBLE.model() as model:
        addition(model)
        with pytest.raises(ValueError, match="'extra' also depends"):
            pm.sample(**QUIET)


def test_a_model_with_a_part_replaced_is_refused():
    model = EXHAUSTIBLE.model()
    with pytest.raises(ValueError, match="a free 'theta'"):
        RuleListStep(model=pm.do(model, {"theta": np.full((5, 3), 1 / 3)}))
    with pytest.raises(ValueError, match="together"):
        RuleListStep([model["antecedents"]], model=model)


def test_a_step_sees_data_that_was_set_after_it_was_made():
    with EXHAUSTIBLE.model():
        step = RuleListStep(proposals_per_draw=50)
        pm.set_data({"expected_length": 1e-4})
        idata = pm.sample(100, tune=20, chains=1, step=step, **QUIET)
    assert idata["posterior"]["length"].mean() < 0.05


def test_the_posterior_is_never_cut_short():
    with small([1] * 30, rate=8.0).model(slots=4), pytest.raises(TooFewSlotsError, match="slots=8"):
        pm.sample(
            50,
            tune=10,
            chains=1,
            rule_list={"moves": "paper"},
            initvals={"antecedents": np.full(4, -1)},
            **QUIET,
        )
