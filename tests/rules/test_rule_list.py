import json

import numpy as np
import pandas as pd
from scipy.stats import beta

from brl_pymc import RuleList, load_titanic, mine_antecedents, score_rules
from brl_pymc.data.conditions import describe
from brl_pymc.data.table import training_data
from brl_pymc.rules.parsing import parse_antecedent
from brl_pymc.rules.wording import plainest_rules, reworded, single_bits

X, Y = load_titanic()
PAPER = score_rules(["sex = male and age = adult", "class = 3rd", "class = 1st"], X, Y)


def test_the_papers_titanic_list_has_nearly_the_papers_figures():
    figures = np.column_stack([PAPER.probabilities[:, 1], PAPER.intervals[:, 1]])
    published = [[21, 19, 23], [44, 38, 51], [96, 92, 99], [88, 82, 94]]
    # The whole table cannot give them exactly: it has 338 survivors among 1,667 men, or 20.3%.
    assert np.abs(100 * figures - published).max() < 3
    assert np.allclose(PAPER.intervals[0, 1], beta.ppf([0.025, 0.975], 338 + 1, 1329 + 1))


def test_it_prints_names_counts_probabilities_and_intervals():
    lines = [" ".join(line.split()) for line in str(PAPER).splitlines()]
    assert lines[0] == "rule events of rows P(survived = yes) (95% interval)"
    assert lines[1] == "if sex = male and age = adult 338 of 1,667 20.3% (18.4% to 22.3%)"
    assert [line.split()[0] for line in lines[2:5]] == ["else"] * 3
    assert PAPER.to_frame()["rows"].tolist() == np.bincount(PAPER.decision_rule(X)).tolist()


def test_many_classes_print_one_below_another():
    lines = [
        " ".join(line.split())
        for line in str(score_rules(["age = child"], X, X["class"])).splitlines()
    ]
    assert lines[0] == "rule outcome events of rows P (95% interval)"
    assert lines[1].startswith("if age = child 1st 6 of 109 6.2% (")
    assert [line.split()[0] for line in lines[2:8]] == ["2nd", "3rd", "else", "2nd", "3rd", "crew"]


def test_it_survives_json():
    again = RuleList.from_dict(json.loads(json.dumps(PAPER.to_dict())))
    assert str(again) == str(PAPER)
    assert np.array_equal(again.predict_interval(X), PAPER.predict_interval(X))


def test_users_text_stays_text_in_html():
    frame = pd.DataFrame({"<b>": ["<script>", "x"]})
    html = score_rules(["<b> = <script>"], frame, ["<i>", "<u>"])._repr_html_()
    assert "&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<b>", "<script>", "<u>"))


def test_a_list_with_no_rules_predicts_the_base_rate():
    assert np.allclose(score_rules([], X, Y).predict_proba(X.head(2))[:, 1], 712 / 2203)


def test_what_earlier_rules_make_needless_is_not_printed():
    texts = [
        "class = crew",
        "class in {1st, crew} and sex = male",
        "class != crew and sex = female",
    ]
    pool = mine_antecedents(X, Y, max_cardinality=1, extra_antecedents=texts)
    bits = pool.bits(X)
    plain, _ = plainest_rules(pool.conjunctions[:3], bits[:3], single_bits(pool, bits))
    assert list(map(describe, plain)) == [
        "class = crew",
        "class = 1st and sex = male",
        "sex = female",
    ]


def test_conditions_are_worded_as_a_person_would():
    sizes = ["<=20", "20-50", "(50, 100]", ">100"]
    frame = pd.DataFrame(
        {
            "inquiries": [0, 1, 2, 0],
            "balance": [0, -1, 2, 0],
            "size": pd.Categorical(sizes, sizes, ordered=True),
            "grade": pd.Categorical([*"ABCD"], ordered=True),
            "sex": ["f", "m", "f", "m"],
        }
    )
    table, _ = training_data(frame, [0, 1, 0, 1])
    for written, printed in {
        "inquiries <= 0": "inquiries = 0",
        "balance <= 0": "balance <= 0",
        "size <= 20-50": "size in {<=20, 20-50}",
        "size > 20-50": "size in {(50, 100], >100}",
        "grade <= A": "grade = A",
        "grade <= B": "grade <= B",
        "sex != f": "sex = m",
    }.items():
        (condition,) = parse_antecedent(written, table.columns)
        assert str(reworded(condition)) == printed
        (again,) = parse_antecedent(printed, table.columns)
        values = table[condition.column.name]
        assert np.array_equal(again.holds(values), condition.holds(values))


def test_a_note_says_when_an_estimate_is_far_from_the_raw_rate():
    frame = pd.DataFrame({"x": [0] * 3 + [1] * 400})
    labels = [1] * 3 + [0, 1] * 200
    assert "shrunk" in str(score_rules(["x = 0"], frame, labels))
    assert "shrunk" not in str(score_rules([], frame, labels))
