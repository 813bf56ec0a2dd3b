import arviz as az
import numpy as np
import pytest

from brl_pymc import Antecedents, loo
from brl_pymc.model.run import sample_rule_lists
from brl_pymc.posterior.convergence import without_rows
from brl_pymc.posterior.loo import _smoothed
from tests import small_posterior as small


def exact_loo(alpha):
    """1 / p(y_i | other rows) is the posterior mean of 1 / p(y_i | list, other rows)."""
    inverse = []
    for rules in small.LISTS:
        counts = dict(zip((*rules, -1), small.counts(rules), strict=True))
        rows = zip(small.deciding(rules), small.Y, strict=True)
        inverse.append(
            [(counts[r].sum() - 1 + 2 * alpha) / (counts[r][y] - 1 + alpha) for r, y in rows]
        )
    return -np.log(small.exact(alpha=alpha) @ inverse)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("alpha", [1.0, 0.15])
def test_loo_matches_exact_leave_one_out(alpha):
    prior, exact = small.PRIOR | {"alpha": alpha}, exact_loo(alpha)
    found = loo(sample_rule_lists(small.POOL, small.X, small.Y, **prior, random_state=0)[0])
    np.testing.assert_allclose(found.elpd_i, exact, atol=0.12)
    assert found.elpd == pytest.approx(exact.sum(), abs=0.4)
    assert found.se == pytest.approx(np.sqrt(40 * exact.var()), rel=0.1)


def test_heavy_tailed_weights_are_smoothed_and_flagged_as_arviz_does():
    chances = np.random.default_rng(0).random((1000, 2)) ** np.array([1.2, 1.5])
    tree = az.from_dict({"log_likelihood": {"y": np.log(chances)[None]}})
    with pytest.warns(UserWarning, match="Pareto"):
        expected = az.loo(tree, pointwise=True, reff=1)
    elpd, pareto_k = _smoothed(chances.T)
    np.testing.assert_allclose(elpd, expected.elpd_i, atol=1e-3)
    np.testing.assert_allclose(pareto_k, expected.pareto_k)


def test_arviz_compares_a_useful_pool_with_a_useless_one():
    useless = Antecedents.from_columns(small.X[["d"]])
    other, _ = sample_rule_lists(useless, small.X, small.Y, random_state=0)
    table = az.compare({"useless": loo(other), "useful": loo(small.sampled())})
    assert list(table.index) == ["useful", "useless"]


def test_a_weight_counts_as_repeated_rows():
    weights = np.arange(40) % 3 + 1
    rows = np.repeat(np.arange(40), weights)
    fits = [
        sample_rule_lists(small.POOL, small.X, small.Y, sample_weight=weights, random_state=0),
        sample_rule_lists(small.POOL, small.X.take(rows), small.Y.take(rows), random_state=0),
    ]
    np.testing.assert_allclose(*(loo(idata).elpd_i for idata, _ in fits))


def test_loo_needs_rows_and_enough_draws():
    with pytest.raises(ValueError, match="saved without"):
        loo(without_rows(small.sampled()))
    with pytest.raises(ValueError, match="at least 100 draws"):
        loo(small.sampled().isel(draw=slice(5), missing_dims="ignore"))
