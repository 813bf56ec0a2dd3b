import pytest

from brl_pymc.data.percent import percent, with_interval


@pytest.mark.parametrize(
    ("probability", "decimals", "text"),
    [
        (0.125, 1, "12.5%"),
        (0.0, 1, "0.0%"),
        (1.0, 1, "100.0%"),
        (0.0004, 1, "<0.1%"),
        (0.0006, 1, "0.1%"),
        (0.9994, 1, "99.9%"),
        (0.9996, 1, ">99.9%"),
        (0.004, 0, "<1%"),
        (0.996, 0, ">99%"),
    ],
)
def test_only_certainty_prints_as_certain(probability, decimals, text):
    assert percent(probability, decimals) == text


def test_an_estimate_is_never_certain():
    assert with_interval(0.5, 0.0, 1 + 1e-15) == "50.0% (<0.1% to >99.9%)"
