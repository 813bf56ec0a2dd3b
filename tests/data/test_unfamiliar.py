import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

from brl_pymc import NaiveBayesClassifier, allow_unfamiliar_rows
from brl_pymc.data.conditions import Range
from brl_pymc.data.gaps import gap_note
from brl_pymc.data.table import encode_table, learn_table, training_data
from brl_pymc.rules.antecedents import Antecedents

pytestmark = pytest.mark.filterwarnings("error")


def loans(n=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10, 1, n).round() * (rng.random(n) < 0.9),
            "rate": rng.uniform(0, 30, n).round(2),
            "weight": rng.normal(75, 10, n).round(1),
            "year": rng.integers(2021, 2024, n).astype(float),
            "visits": np.where(rng.random(n) < 0.1, np.nan, rng.poisson(2, n)),
            "branch": rng.choice(["north", "south", "east"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        }
    )
    X.loc[:1, "branch"] = "abroad"
    return X, X["rate"] > 20


X, Y = loans()
NEW = loans(seed=1)[0]
MODEL = NaiveBayesClassifier().fit(X, Y)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("income", np.nan, "missing in 600 of 600"),
        ("income", NEW["income"].mask(NEW.index % 4 > 0), "missing in 450 of 600"),
        ("visits", np.nan, "missing"),
        ("income", NEW["income"] / 1000, "off the training scale"),
        ("income", NEW["income"] * 100, "off the training scale"),
        ("rate", NEW["rate"] / 100, "off the training scale"),
        ("weight", NEW["weight"] * 2.2, "off the training scale"),
        ("branch", NEW["branch"].str[0], "a new or rare category"),
    ],
)
def test_a_batch_unlike_training_is_refused_unless_allowed(name, values, cause):
    rows = NEW.assign(**{name: values})
    with pytest.raises(ValueError, match=f"'{name}' is {cause}.*allow_unfamiliar_rows"):
        MODEL.predict(rows)
    with allow_unfamiliar_rows(), pytest.warns(UserWarning, match=name):
        assert len(MODEL.predict(rows)) == len(rows)
    assert len(MODEL.predict(rows[1:2])) == 1


def test_drift_and_later_dates_are_ordinary():
    later = NEW.assign(year=2026, day=NEW["day"] + pd.Timedelta(days=9000), rate=NEW["rate"] + 5)
    assert len(MODEL.predict(later.assign(income=NEW["income"] * 1.5))) == len(NEW)


@pytest.mark.parametrize("name", X)
def test_no_subgroup_of_the_training_rows_is_refused(name):
    ordered = X.sort_values(name)
    for size in 10, 30, 60, 100:
        assert len(MODEL.predict(ordered[:size])) == len(MODEL.predict(ordered[-size:])) == size


def test_the_tools_of_scikit_learn_are_ordinary():
    for name in "visits", "branch", "income":
        partial_dependence(MODEL, X, [name], categorical_features=["branch"], grid_resolution=12)
    assert permutation_importance(MODEL, X, Y, n_repeats=1).importances_mean.argmax() == 1
    by_branch = {"cv": GroupKFold(3), "groups": X["branch"], "error_score": "raise"}
    assert cross_val_score(MODEL, X, Y, **by_branch).min() > 0.8
    CalibratedClassifierCV(MODEL, cv=list(GroupKFold(3).split(X, Y, X["branch"]))).fit(X, Y)


def test_a_wrapper_of_scikit_learn_does_not_let_unfamiliar_rows_through():
    wrong = X.assign(income=np.nan)
    search = GridSearchCV(MODEL, {"bins": [5]}, cv=2).fit(X, Y)
    calibrated = CalibratedClassifierCV(MODEL, cv=2).fit(X, Y)
    for use in (
        lambda: search.predict(wrong),
        lambda: search.score(wrong, Y),
        lambda: calibrated.predict(wrong),
        lambda: permutation_importance(MODEL, wrong, Y),
    ):
        with pytest.raises(ValueError, match="'income' is missing"):
            use()


def test_odd_rows_are_flagged():
    rows = X[2:6].assign(rate=[1, np.nan, 900, 2], branch=["east", "x", "east", "EAST "])
    rows["visits"] = np.nan
    assert MODEL.flags(rows).tolist() == ["", "branch unseen; rate missing", "rate off scale", ""]


def test_an_unforeseen_gap_takes_the_typical_value():
    table = learn_table(pd.DataFrame({"a": [1, 2, 30], "b": [*"xyy"], "c": [1, 2, None]}))
    assert gap_note(table.columns) == "A missing value is taken as typical: a = 2, b = y."
    gaps = pd.DataFrame(dict.fromkeys("abc", [None]))  # noqa: RUF024
    with pytest.warns(UserWarning, match="a = 2 in 1, b = y in 1 of 1 rows"):
        assert_array_equal(encode_table(gaps, table.columns).values, [[2], [1], [np.nan]])
    with pytest.warns(UserWarning, match="typical"):
        assert Antecedents([(Range(table.columns[0], low=1.5),)]).matches(gaps).all()


def test_weights_count_as_rows_in_the_summary():
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    weighted, repeated = (
        training_data(X, Y, weights)[0],
        learn_table(X.loc[X.index.repeat(weights)]),
    )
    for first, second in zip(weighted.columns, repeated.columns, strict=True):
        assert first.to_dict() == second.to_dict()


def test_the_summary_holds_no_single_persons_value():
    values = np.random.default_rng(0).lognormal(10, 1, 101)
    column = learn_table(values[:, None]).columns[0]
    assert not any(str(value)[:7] in str(column.to_dict()) for value in values)
    assert column.typical == pytest.approx(np.median(values), rel=0.05)
