import copy
import html
import itertools
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from numpy.testing import assert_allclose

from brl_pymc import NaiveBayesClassifier
from brl_pymc.output.export.content import ListContent, class_list_content
from brl_pymc.output.export.description import to_json
from brl_pymc.output.export.python import to_python
from brl_pymc.output.export.sql import to_sql
from brl_pymc.output.export.tables import to_latex, to_markdown
from brl_pymc.rules.decision_list import DecisionList
from tests.awkward import MODELS, awkward_rows, every_condition, fitted
from tests.databases import SQLITE, TABLE, run

OPERATORS = {
    ">": lambda value, values: value > values[0],
    "<=": lambda value, values: value <= values[0],
    "in": lambda value, values: value in values,
    "not in": lambda value, values: value not in values,
    "is missing": lambda value, values: False,
    "is not missing": lambda value, values: True,
}


def module(source):
    names = {}
    exec(source, names)
    return names


@pytest.mark.parametrize("kind", MODELS)
def test_python_equals_predict_proba(kind):
    classifier, X = fitted(kind), awkward_rows()
    predict_proba = module(classifier.to_python())["predict_proba"]
    results = [predict_proba(row) for _, row in X.iterrows()]
    assert list(results[0]) == classifier.classes_.tolist()
    assert_allclose(pd.DataFrame(results), classifier.predict_proba(X), atol=1e-12)


def test_python_needs_no_packages_and_reads_plain_values(tmp_path):
    rules, X = every_condition(), awkward_rows()
    (tmp_path / "model.py").write_text(to_python(class_list_content(rules)), encoding="ascii")
    script = "import json, sys, model; print([*map(model.decision_rule, json.load(sys.stdin))])"
    rows = X.to_json(orient="records", date_format="iso")
    command = [sys.executable, "-S", "-c", script]
    printed = subprocess.check_output(command, input=rows, cwd=tmp_path, text=True)
    assert json.loads(printed) == rules.decision_rule(X).tolist()


def holds(condition, row):
    value, values = row[condition["column"]], condition["values"]
    if pd.isna(value):
        return condition["operator"] == "is missing"
    if isinstance(value, pd.Timestamp):
        values = pd.to_datetime(values)
    return OPERATORS[condition["operator"]](value, values)


def test_json_is_enough_to_score_with_a_list():
    rules, X = every_condition(), awkward_rows()
    described = json.loads(to_json(class_list_content(rules), "y"))["rules"]
    scores = [
        next(r["probabilities"] for r in described if all(holds(c, row) for c in r["conditions"]))
        for _, row in X.iterrows()
    ]
    assert_allclose(scores, rules.predict_proba(X))


def test_json_is_enough_to_score_with_a_network():
    classifier, X = fitted("blanket"), awkward_rows()[1:30]
    nodes = json.loads(classifier.to_json())["nodes"]
    for (_, row), expected in zip(X.iterrows(), classifier.predict_proba(X), strict=True):
        options = [
            [s for s, c in enumerate(n["conditions"]) if holds(c, row)][:1]
            or range(len(n["states"]))
            for n in nodes
        ]
        joint = np.zeros(len(expected))
        for states in itertools.product(*options):
            at = {node["name"]: state for node, state in zip(nodes, states, strict=True)}
            cells = ((n["probabilities"], [*n["parents"], n["name"]]) for n in nodes)
            joint[states[0]] += np.prod([np.array(p)[tuple(map(at.get, f))] for p, f in cells])
        assert_allclose(joint / joint.sum(), expected)


def test_markdown_renders_as_the_printed_list():
    rules = every_condition()
    page = MarkdownIt().enable("table").render(to_markdown(class_list_content(rules)))
    cells = [html.unescape(cell) for cell in re.findall("<t[dh] [^>]*>([^<]*)</t[dh]>", page)]
    frame = rules.to_text_frame()
    assert cells == [" ".join(cell.split()) for cell in [*frame.columns, *frame.to_numpy().flat]]


def test_markup_in_names_stays_text():
    name = r"<i>a</i> *b* [c](d) \input{e} 5% & $_"
    classifier = NaiveBayesClassifier().fit(pd.DataFrame({name: ["u", "v"]}), [0, 1])
    assert html.escape(name) in MarkdownIt().enable("table").render(classifier.to_markdown())
    assert r"\textbackslash{}input\{e\} 5\% \& \$\_" in classifier.to_latex()


def test_latex_has_a_line_for_each_rule():
    rules = every_condition()
    lines = [
        line for line in to_latex(class_list_content(rules)).splitlines() if line.endswith(r"\\")
    ]
    assert [line.count(" & ") for line in lines] == [2] * (len(rules) + 2)
    assert lines[1].startswith(r"if -0.3 $<$ x $\leq$ 0.1 and flag = 1 & 90 of 100 & 90.0\%")


def test_latex_stacks_three_classes():
    rules = fitted("list").rule_list_
    cells = [
        line.split(" & ")
        for line in to_latex(class_list_content(rules)).splitlines()
        if " & " in line
    ][1:]
    shown = (rules.counts > 0) | (rules.probabilities >= 0.01)
    assert [int(line[2].split()[0]) for line in cells] == rules.counts[shown].tolist()
    assert [line[1] for line in cells] == rules.classes[shown.nonzero()[1]].tolist()


def test_a_list_of_any_outcome_is_exported_by_its_named_outputs():
    class Means(DecisionList):
        def _figures(self, stacked):
            return pd.DataFrame({"mean": ["2.5", "none"]})

    rules, X = Means(every_condition().rules[:1], "cost"), awkward_rows()
    content = ListContent(rules, {"prediction": [2.5, float("nan")], "band": ["low", "it's high"]})
    expected = pd.DataFrame(content.outputs).take(rules.decision_rule(X)).reset_index(drop=True)
    outputs = module(to_python(content))["outputs"]
    for result in (
        pd.DataFrame(map(outputs, X.to_dict("records"))),
        run(SQLITE, X, to_sql(content, TABLE, "sqlite")),
    ):
        pd.testing.assert_frame_equal(result[["prediction", "band"]], expected)
    described = json.loads(to_json(content, "cost"))["rules"]
    assert [(r["prediction"], r["band"]) for r in described] == [(2.5, "low"), (None, "it's high")]
    assert "| else | none |" in to_markdown(content)


def test_an_export_that_would_predict_otherwise_is_refused():
    classifier = copy.copy(fitted("list")).set_params(predict_with="posterior")
    with pytest.raises(ValueError, match="predict_with='list'"):
        classifier.to_sql("rows")
