import pytest

from brl_pymc import MarkovBlanketClassifier, load_titanic


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("parameters", "map"),
        ("bins", 1),
        ("bins", 2.5),
        ("max_categories", 10**6),
        ("structure", None),
        ("test", ["g2"]),
        ("significance", 1),
        ("significance", float("nan")),
        ("max_conditioning", -1),
        ("max_tests", "many"),
        ("forced_inputs", 3),
        ("forced_arcs", None),
    ],
)
def test_a_bad_setting_of_a_network_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        MarkovBlanketClassifier(**{name: value}).fit(*load_titanic())
