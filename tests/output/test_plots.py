import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from scipy.stats import poisson

import brl_pymc
from brl_pymc.output.plots.canvas import wrap_rule
from tests import small_posterior as small
from tests.hostile import FORMULA, hostile_fit

PLOTS = ["rule_list", "inclusion", "traces", "length", "calibration", "length_curve"]


def assert_legible(figure):
    """No text leaves the picture or runs into another."""
    FigureCanvasAgg(figure).draw()
    texts = [text for axes in figure.axes for text in (*axes.texts, axes.title) if text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent()) for text in texts]
    for text, box in boxes:
        assert figure.bbox.count_contains(box.corners()) == 4, text
    for (first, box), (second, other) in combinations(boxes, 2):
        assert not box.overlaps(other), (first, second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PLOTS)
def test_long_names_five_classes_and_dollars_stay_legible(name):
    assert_legible(getattr(brl_pymc, f"plot_{name}")(hostile_fit()))


def test_a_formula_is_drawn_as_it_was_typed():
    texts = [text.get_text() for text in brl_pymc.plot_rule_list(hostile_fit()).findobj(Text)]
    assert FORMULA in texts


@pytest.mark.parametrize("n_classes", [2, 20])
def test_the_diagram_shows_the_lists_own_figures(n_classes):
    rules = hostile_fit().rule_list_
    chances = np.random.default_rng(0).dirichlet(np.ones(n_classes), len(rules) + 1)
    intervals = np.stack([0.9 * chances, chances**0.9], axis=-1)
    rules = replace(rules, classes=np.arange(n_classes), probabilities=chances, intervals=intervals)
    figure = brl_pymc.plot_rule_list(rules)
    assert_legible(figure)
    (scale,) = (axes for axes in figure.axes if axes.lines)
    shown = chances[:, 1] if n_classes == 2 else chances.max(axis=1)
    np.testing.assert_array_equal(scale.lines[0].get_xdata(), shown)
    bars = np.array(scale.collections[-1].get_segments())[..., 0]
    np.testing.assert_allclose(bars, np.column_stack([0.9 * shown, shown**0.9]))


def test_length_is_drawn_against_the_truncated_poisson():
    (axes,) = brl_pymc.plot_length(small.sampled()).axes
    prior = poisson.pmf(range(5), 2) / poisson.cdf(4, 2)
    np.testing.assert_allclose(axes.lines[0].get_ydata(), prior)
    posterior = np.bincount([len(rules) for rules in small.LISTS], small.exact())
    np.testing.assert_allclose([bar.get_height() for bar in axes.patches], posterior, atol=0.03)


def test_a_notebook_gets_a_picture_without_pyplot():
    picture, _ = brl_pymc.plot_inclusion(small.sampled(), "group")._repr_png_()
    assert Image.open(io.BytesIO(picture)).width > 500


def test_rules_break_between_conditions():
    assert wrap_rule("age > 60 and sex = male and smokes = 1", 30) == (
        "age > 60 and sex = male\nand smokes = 1"
    )
