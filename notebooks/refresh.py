"""Run notebooks again and store their outputs: ``python notebooks/refresh.py [NOTEBOOK ...]``."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def run(path: Path) -> nbformat.NotebookNode:
    """The notebook with fresh outputs. It runs in an empty folder, so it leaves no files."""
    os.environ.setdefault("BRL_DATA", str(DATA))
    os.environ.pop("MPLBACKEND", None)  # only the kernel's own backend stores pictures
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
        return client.execute(cwd=folder)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb"))):
        nbformat.write(run(path), path)
        print(f"Ran {path.name}.")
