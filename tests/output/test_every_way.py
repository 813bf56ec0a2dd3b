"""Every way of scoring a table gives the same probabilities and the same actions."""

import csv
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from numpy.testing import assert_allclose

import brl_pymc
from brl_pymc.cli import run as brl
from tests.awkward import awkward_rows, fitted
from tests.databases import ENGINES, POSTGRES, TABLE, run

WORDS = ["Owner", "New York", "São Paulo", "o'clock", "a\\b", "東京", "NA", "5%", "AA", "Aa"]
BRIEF = {"draws": 50, "proposals_per_draw": 50, "chains": 2, "n_jobs": 1, "random_state": 0}
MODELS = [
    lambda: brl_pymc.BayesianRuleListClassifier(**BRIEF),
    brl_pymc.NaiveBayesClassifier,
    lambda: brl_pymc.TANClassifier(parameters="mle"),
    brl_pymc.MarkovBlanketClassifier,
]


def random_column(rng, kind, n):
    """Training values, and a score that the class will follow."""
    steps = rng.integers(40, size=n)
    words = rng.permutation(WORDS)[:4]
    days = pd.Timestamp("2023-12-20") + pd.to_timedelta(steps, "D")
    values = {
        "decimal": (steps - 10) / 10,
        "float": np.exp(steps * rng.uniform(-0.5, 0.5)),
        "float32": (steps / 10).astype("float32"),
        "integer": steps * 10 ** rng.integers(8),
        "boolean": pd.array(steps < 20, "boolean"),
        "text": words[steps // 10],
        "ordered": pd.Categorical.from_codes(steps // 10, words, ordered=True),
        "code": pd.Categorical(steps // 10 * 5),
        "date": days,
        "moment": days.tz_localize("Asia/Tokyo") + pd.to_timedelta(steps * 17, "min"),
    }[kind]
    return pd.Series(values), rng.normal(size=4)[steps // 10]


def random_problem(seed, n=300):
    """A training table, some of whose columns have gaps, and new rows, all of whose do."""
    rng = np.random.default_rng(seed)
    kinds = ["decimal", "float", "float32", "integer", "boolean"]
    kinds = rng.permutation([*kinds, "text", "ordered", "code", "date", "moment"])[:4]
    columns, scores = zip(*(random_column(rng, kind, n) for kind in kinds), strict=True)
    X = pd.concat(columns, axis=1, keys=[f"{kind} '{seed}'" for kind in kinds])
    edges = np.quantile(score := sum(scores), [[0.5], [0.3, 0.6]][rng.integers(2)])
    y = pd.Series(np.array(["no", "it's so", "yes"])[np.searchsorted(edges, score)], name="y")
    new = X[:60].copy()
    for name in new.columns[np.isin(kinds, ["text", "ordered"])]:
        new[name] = new[name].astype("str")
        usual = ~new[name].isin(["NA", "AA", "Aa"]) & (rng.random(60) < 0.2)
        new.loc[usual, name] = new.loc[usual, name].str.upper() + " "
        new.loc[:2, name] = "unseen"
    new = new.astype(dict.fromkeys(new.columns[kinds == "code"], "Int64"))
    X = X.mask((rng.random(X.shape) < 0.05) & (rng.random(4) < 0.4))
    return X, y, new.mask(rng.random(new.shape) < 0.1)


def module(source):
    exec(source, names := {})
    return names


@pytest.mark.parametrize("seed", range(16))
def test_random_tables(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore")
    X, y, new = random_problem(seed)
    weights = np.where(y == "no", 2.5, 0.7) if seed > 12 else None
    model = MODELS[seed % len(MODELS)]().fit(X, y, sample_weight=weights)
    values = np.random.default_rng(seed).integers(4, size=(3, len(model.classes_)))
    costs = pd.DataFrame(values, ["treat", "don't", "test"], model.classes_)
    expected, actions = model.predict_proba(new), model.decide(new, costs=costs).tolist()

    def check(result):
        assert_allclose(result[[f"P({c})" for c in model.classes_]], expected, atol=1e-9)
        assert result["prediction"].tolist() == model.predict(new).tolist()
        assert result["action"].tolist() == actions

    model.save("m.nc")
    assert_allclose(brl_pymc.load("m.nc").predict_proba(new), expected, atol=1e-12)

    new.to_csv("new.csv", index=False)
    costs.rename_axis("action").to_csv("costs.csv")
    options = ["--costs", "costs.csv", "--out"]
    assert brl(["predict", "m.nc", "new.csv", *options, "out.csv"]) == 0
    check(pd.read_csv("out.csv"))

    assert brl(["export", "m.nc", "--format", "python", *options, "m.py"]) == 0
    outputs = module((tmp_path / "m.py").read_text())["outputs"]
    check(pd.DataFrame([outputs(row) for row in new.to_dict("records")]))
    with open("new.csv", encoding="utf-8", newline="") as file:
        check(pd.DataFrame([outputs(row) for row in csv.DictReader(file)]))

    zoned = [name for name in new if name.startswith("moment")]
    in_utc = new.assign(**{name: new[name].dt.tz_convert("UTC") for name in zoned})
    types = {name: "REAL" for name in new if name.startswith("float32")}
    as_text = pd.read_csv("new.csv", dtype="str", keep_default_na=False)
    for engine in ENGINES:
        query = model.to_sql(TABLE, dialect=engine.dialect, costs=costs)
        if engine.name != "postgresql" or POSTGRES:
            check(run(engine, in_utc, query, types=types))
        if engine.dialect == "sqlite":
            check(run(engine, as_text, query))


def test_ties_go_to_the_first_action_however_sums_are_rounded():
    X = pd.DataFrame({"a": list("uuuuuvvvvvwwwwwwwwww")})
    y = [1, 0, 0, 0, 0, 1, 1, 1, 0, 0, *[0, 1] * 5]
    model, rows = brl_pymc.NaiveBayesClassifier(parameters="mle").fit(X, y), X[::5][:3]
    for pair in [[0, 4], [1, 0]], [[0, 0.2], [0.3, 0]], [[0.7, 0], [0, 0.7]]:  # 20%, 60%, 50%
        for first, second in pair, pair[::-1]:
            costs = {"first": first, "second": second, "never": [1e15, 1e15]}
            gaps = np.array([[0.8, 0.2], [0.4, 0.6], [0.5, 0.5]]) @ np.subtract(first, second)
            expected = np.where(gaps.round(9) <= 0, "first", "second").tolist()
            assert model.decide(rows, costs=costs).tolist() == expected
            decide = module(model.to_python(costs=costs))["decide"]
            assert [decide(row) for row in rows.to_dict("records")] == expected
            for engine in ENGINES[:4]:
                result = run(engine, rows, model.to_sql(TABLE, costs=costs))
                assert result["action"].tolist() == expected
                assert result["prediction"].tolist() == model.predict(rows).tolist() == [0, 1, 0]


def test_a_list_gives_each_rule_its_action_in_json_markdown_and_latex():
    model, X = fitted("list"), awkward_rows()
    utilities = {"treat & see": [3, -1, -1], "wait": [0, 0, 0], "a|b": [-1, 2, -1]}
    actions = [rule["action"] for rule in json.loads(model.to_json(utilities=utilities))["rules"]]
    assert np.take(actions, model.decision_rule(X)).tolist() == model.decide(X, utilities).tolist()
    assert set(actions) == set(utilities)
    page = MarkdownIt().enable("table").render(model.to_markdown(utilities=utilities))
    last_cells = [row.split(">")[-2].removesuffix("</td") for row in page.split("</tr>")[1:-1]]
    assert last_cells == [action.replace("&", "&amp;") for action in actions]
    lines = [line for line in model.to_latex(utilities=utilities).splitlines() if " & " in line]
    last_cells = [line.split(" & ")[-1].removesuffix(r" \\") for line in lines[1:]]
    escaped = [a.replace("&", r"\&").replace("|", r"\textbar{}") for a in actions]
    assert [cell for cell in last_cells if cell] == escaped


def test_a_network_gives_its_table_of_costs_in_json_markdown_and_latex():
    model, costs = fitted("naive"), {"treat": [0, 1.5, 2], "wait": [9, 0, 0]}
    decision = json.loads(model.to_json(costs=costs))["decision"]
    assert dict(zip(decision["actions"], decision["costs"], strict=True)) == costs
    assert "| treat | 0 | 1.5 | 2 |" in model.to_markdown(costs=costs)
    assert r"treat & 0 & 1.5 & 2 \\" in model.to_latex(costs=costs)


def test_the_verdict_travels_into_every_export():
    with warnings.catch_warnings(action="ignore"):
        model = MODELS[0]().set_params(chains=1).fit(*random_problem(0)[:2])
    verdict = model.convergence_.verdict
    assert json.loads(model.to_json())["convergence"] == {"converged": False, "verdict": verdict}
    assert verdict in module(model.to_python())["NOTES"]
    for text in model.to_sql(TABLE), model.to_markdown(), model.to_latex():
        assert verdict.split(".")[0] in text
