import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier, load_titanic
from tests.network_examples import clinic, with_gaps


def assert_read_back(model, rows, path):
    model.to_bif(path)
    reader = BIFReader(path)
    peer, network = reader.get_model(), model.network_
    assert peer.check_model()
    names, second = reader.variable_names, pyagrum.loadBN(str(path))
    for row, expected in zip(model._states(rows).T, model.predict_proba(rows), strict=True):
        known = zip(names, row, network.sizes, strict=True)
        evidence = {name: peer.states[name][state] for name, state, size in known if state < size}
        answer = VariableElimination(peer).query(names[:1], evidence, show_progress=False)
        np.testing.assert_allclose(answer.values, expected)
        answer = pyagrum.getPosterior(second, evs=evidence, target=names[0])
        np.testing.assert_allclose(answer.tolist(), expected, atol=1e-6)  # it reads 32-bit floats


@pytest.mark.parametrize("kind", [NaiveBayesClassifier, TANClassifier, MarkovBlanketClassifier])
def test_pgmpy_and_pyagrum_read_back_the_same_probabilities(kind, tmp_path):
    X, y = load_titanic()
    assert_read_back(kind().fit(X, y), with_gaps(X[::100], 0.3), tmp_path / "model.bif")


def test_awkward_names_are_made_plain(tmp_path):
    X, y = clinic(300)
    X.columns = ["a b", "a_b", "table", 'x"};\nvariable y {', "default", "年齢", "probability"]
    X["table"] = X["table"].map({"yes": "a, b) // */", "no": "default"})
    X["timetable"] = np.random.default_rng(0).normal(size=300)
    X["variable"] = X["default"].map({"yes": "table", "no": "property"})
    X["A_B"] = X["a_b"].map({"yes": "Aa", "no": "AA"})
    model = TANClassifier().fit(X, y)
    assert_read_back(model, pd.concat([X[:4], with_gaps(X[:4], 0.3)]), tmp_path / "model.bif")
    assert '// a_b_3 is "a b"' in model.to_bif()


@pytest.mark.parametrize(
    "word",
    ["default", "table", "variable", "probability", "type", "network", "discrete", "2024", "1e5"],
)
def test_a_class_may_be_named_like_a_keyword(word, tmp_path):
    X, y = clinic(100)
    model = TANClassifier().fit(X[["cough", "fever"]], y.replace("yes", word).rename(word))
    assert_read_back(model, X[:2], tmp_path / "model.bif")
