import pytest

from brl_pymc import load_tictactoe, load_titanic
from tests.shared import needs_shared, shared_table


def test_published_totals():
    assert load_titanic()[1].value_counts().to_dict() == {"no": 1490, "yes": 711}
    assert load_tictactoe()[1].value_counts().to_dict() == {"yes": 626, "no": 332}


@needs_shared
@pytest.mark.parametrize(
    ("load", "name"), [(load_titanic, "titanic_2201"), (load_tictactoe, "tictactoe")]
)
def test_same_rows_as_the_public_copy(load, name):
    ours, theirs = (X.join(y).value_counts().to_dict() for X, y in (load(), shared_table(name)))
    assert ours == theirs
