import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency
from scipy.stats.contingency import crosstab

from brl_pymc.networks.independence import independence
from tests.network_examples import sample_of


@pytest.mark.parametrize(("kind", "power"), [("g2", "log-likelihood"), ("chi2", "pearson")])
@pytest.mark.parametrize("given", [(), (2,), (2, 3)])
def test_agrees_with_scipy(kind, power, given):
    rng = np.random.default_rng(0)
    nodes = [rng.integers(size, size=900) for size in (2, 4, 3, 2)]
    nodes[1][:40] = nodes[0][:40]
    strata = np.dot([1, 3][: len(given)], [nodes[node] for node in given]) + np.zeros(900)
    tables = [crosstab(*(n[strata == s] for n in nodes[:2])).count for s in np.unique(strata)]
    results = [chi2_contingency(table, correction=False, lambda_=power) for table in tables]
    statistic, degrees = sum(r.statistic for r in results), sum(r.dof for r in results)
    evidence = independence(sample_of(*nodes), (0, 1), given, kind)
    assert (evidence.degrees, evidence.rows) == (degrees, 900)
    assert evidence.statistic == pytest.approx(statistic)
    assert evidence.p_value == pytest.approx(chi2.sf(statistic, degrees))


@pytest.mark.parametrize(("kind", "expected"), [("g2", 16 * np.log(2)), ("chi2", 8)])
def test_empty_cells_and_strata_add_nothing(kind, expected):
    same = [0, 1] * 4 + [0]
    evidence = independence(sample_of(same, same, [0] * 8 + [2]), (0, 1), (2,), kind)
    assert evidence.statistic == pytest.approx(expected)
    assert (evidence.degrees, evidence.has_power) == (1, False)


def test_a_test_with_no_degree_of_freedom_left_proves_nothing():
    same = [0, 1] * 500
    assert not independence(sample_of(same, same, same), (0, 1), (2,), "g2").has_power
