import io

import numpy as np
from matplotlib.patches import FancyArrowPatch

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier
from tests.network_examples import clinic


def texts(figure):
    figure.savefig(io.BytesIO(), format="png")
    return [text.get_text() for text in figure.axes[0].texts]


def test_every_node_and_arc_is_drawn_and_names_stay_text():
    X, y = clinic(300)
    model = TANClassifier().fit(X.rename(columns={"age": r"$\nonsense$"}), y)
    figure = model.plot()
    assert set(model.network_.names) <= set(texts(figure))
    arrows = [patch for patch in figure.axes[0].patches if isinstance(patch, FancyArrowPatch)]
    assert len(arrows) == len(model.edges_) == 13


def test_a_wide_network_says_what_it_leaves_out():
    X = np.random.default_rng(0).integers(2, size=(60, 45))
    assert "40 most important of 45" in texts(NaiveBayesClassifier().fit(X, X[:, 0]).plot())[-1]


def test_an_empty_blanket_is_drawn():
    model = MarkovBlanketClassifier().fit(np.zeros((10, 1)), np.arange(10) % 2)
    assert texts(model.plot()) == ["y", "No input is related to the class."]
