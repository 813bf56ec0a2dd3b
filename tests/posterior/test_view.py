import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest

from brl_pymc import arviz_view
from brl_pymc.model.run import sample_rule_lists
from tests import small_posterior as small

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_summary_holds_meaningful_quantities_by_name():
    summary = az.summary(arviz_view(small.sampled()), round_to="none")
    included = [f"included[{name}]" for name in "abcd"]
    assert set(summary.index) == {"log_posterior", "length", "mean_cardinality", *included}
    assert (summary["r_hat"] < 1.01).all()
    np.testing.assert_allclose(summary["mean"][included], small.inclusion(small.exact()), atol=0.03)


def test_what_never_changes_is_named_and_left_out():
    pool = small.POOL.take([0, 1, 3])
    idata, _ = sample_rule_lists(pool, small.X, small.Y, sample_weight=[9] * 40, random_state=0)
    view = arviz_view(idata)
    assert "b" in view.attrs["constant"]
    assert az.summary(view, round_to="none")["r_hat"].notna().all()


@pytest.mark.parametrize("plot", [az.plot_trace, az.plot_rank])
def test_arviz_draws_a_panel_for_each_quantity(plot):
    figure = plot(arviz_view(small.sampled(), 1), backend="matplotlib").viz["figure"].item()
    assert sum(axes.has_data() for axes in figure.axes) == 4
    plt.close(figure)
