"""Every notebook runs, and is stored with outputs that belong to no one machine."""

import re
from pathlib import Path

import nbformat
import pytest

from notebooks.refresh import DATA, run

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def pictures(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    return sum("image/png" in output.get("data", {}) for output in outputs)


@each_notebook
def test_it_runs_and_draws_its_pictures(path, monkeypatch):
    monkeypatch.setenv("BRL_QUICK", "1")  # a slow notebook then takes few draws
    if "BRL_DATA" in path.read_text(encoding="utf-8") and not DATA.is_dir():
        pytest.skip("../shared is absent")
    assert pictures(run(path)) == pictures(nbformat.read(path, as_version=4)) > 0


@each_notebook
def test_it_is_stored_as_run_from_the_top_with_no_local_path(path):
    cells = code_cells(nbformat.read(path, as_version=4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
        assert not re.search(r"site-packages|/(tmp|home|Users)/|Warning:", text), text
