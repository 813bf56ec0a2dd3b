import pickle
import uuid
from itertools import product

import numpy as np
import pandas as pd
import pytest

from brl_pymc import NaiveBayesClassifier, mine_antecedents
from brl_pymc.data.table import training_data

N = 600
RNG = np.random.default_rng(0)
Y = RNG.random(N) < 0.3
PERSON = np.arange(N) // 6
SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "lnr")]
WORDS = np.array([syllable.title() + "ton" for syllable in SYLLABLES])


def left_out(name, values, y=Y, **options):
    return training_data(pd.DataFrame({name: values, "age": 1}), y, **options)[0].left_out


@pytest.mark.filterwarnings("ignore:So that the model")
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("v", [f"k{n}" for n in range(N)]),
        ("v", WORDS[PERSON]),
        ("v", pd.Categorical(WORDS[PERSON])),
        ("v", [f"{WORDS[n // 100]}@example.org" for n in range(N)]),
        ("v", [f"P{n // 30:03}" for n in range(N)]),
        ("v", [f"555-010-{n // 30:04}" for n in range(N)]),
        ("v", [str(uuid.UUID(int=n // 30)) for n in range(N)]),
        ("v", [f"Anna {WORDS[n // 15]}" for n in range(N)]),
        ("v", [f"call {WORDS[n]}" if n < 8 else None for n in range(N)]),
        ("v", [f"please ask for {WORDS[n // 6]} at home" if n < 240 else "no" for n in range(N)]),
        ("Last name", WORDS[np.arange(N) // 30]),
        ("patient_id", PERSON),
        ("loanId", np.arange(N)),
    ],
)
def test_what_names_people_is_left_out(name, values):
    assert list(left_out(name, values)) == [name]
    assert not left_out(name, values, include=[name])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("state", WORDS[RNG.integers(50, size=N)]),
        ("product_name", WORDS[RNG.integers(25, size=N)]),
        ("subject", WORDS[RNG.integers(12, size=N)]),
        ("site", [f"site {n % 30}" for n in range(N)]),
        ("country", ["Home" if n > 90 else WORDS[n // 3] for n in range(N)]),
        ("answer", [f"I agree with this {n % 7} times out of six" for n in range(N)]),
        ("address", RNG.integers(30, size=N)),
        ("store_id", RNG.integers(30, size=N)),
        ("income", RNG.permutation(N)),
    ],
)
def test_groups_and_measurements_stay(name, values):
    assert not left_out(name, values)


def test_a_code_with_one_outcome_each_is_a_person():
    person = np.arange(N) // 15
    with pytest.warns(UserWarning, match=r"left out 'v' \(an identifier\).*--include"):
        assert left_out("v", WORDS[person], person % 3 == 0)


def test_survey_weights_do_not_make_a_person_a_group():
    with pytest.warns(UserWarning, match="left out"):
        assert left_out("v", [f"k{n}" for n in range(N)], sample_weight=np.full(N, 500))


def test_no_model_keeps_a_value_of_a_few_rows():
    X = pd.DataFrame({"job": ["clerk", "cook"] * 298 + ["SECRET"] * 4})
    X["note"], X["pay"] = ["SECRET a", "SECRET b"] + [None] * 598, [31415, 27182] + [None] * 598
    with pytest.warns(UserWarning, match="'note'.*left out"):
        network = NaiveBayesClassifier().fit(X, Y)
    assert network.columns_used_ == ["job"]
    assert b"SECRET" not in pickle.dumps([network, mine_antecedents(X, Y)])


def test_a_textbook_table_fits_as_it_is():
    X = pd.DataFrame({"outlook": [*"ssorrrossrsoor"], "heat": [*"hhhmcccmcmmmhm"]})
    network = NaiveBayesClassifier().fit(X, [*"nnyyynynyyyyyn"]).network_
    assert [v.states for v in network.variables[1:]] == [tuple("chm"), tuple("ors")]
