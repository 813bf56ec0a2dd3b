"""Proposals a second of the paper's moves, beside pysbrl on the same pool."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .problems import load

# Proposals a chain for pysbrl, a second or more of its time; ours makes 20 times as many.
PROPOSALS = {
    "pima": 400_000,
    "tictactoe": 200_000,
    "mushroom": 100_000,
    "telco_churn": 100_000,
    "adult": 25_000,
}


def _write(path: Path, names: list[str], flags: np.ndarray) -> None:
    text = np.full((len(flags), 2 * flags.shape[1]), ord(" "), np.uint8)
    text[:, 1::2] = flags + ord("0")
    lines = [f"{{{name}}}{row.tobytes().decode()}" for name, row in zip(names, text, strict=True)]
    path.write_text(
        "\n".join([f"n_items: {len(flags)}", f"n_samples: {flags.shape[1]}", *lines, ""])
    )


def _pysbrl_rate(python: str, problem, proposals: int) -> float:
    # pysbrl counts the commas in a name to find its cardinality.
    names = [",".join([f"a{i}"] * size) for i, size in enumerate(problem.cardinalities)]
    classes = np.unique(problem.labels)
    with tempfile.TemporaryDirectory() as folder:
        rules, labels = Path(folder, "rules"), Path(folder, "labels")
        _write(rules, names, problem.matches.to_numpy().T)
        _write(labels, [f"label={c}" for c in classes], classes[:, None] == problem.labels)
        script = Path(__file__).with_name("pysbrl_rate.py")
        output = subprocess.check_output([python, "-P", script, rules, labels, str(proposals)])
    return float(output.split()[-1])


def proposal_rows(python: str) -> Iterator[dict]:
    for name, proposals in PROPOSALS.items():
        problem, run = load(name), {"moves": "paper", "draws": 50, "random_state": 0}
        fixed = min(problem.fit(proposals_per_draw=1, **run)[2] for _ in range(2))
        seconds = problem.fit(proposals_per_draw=20 * proposals // 100, **run)[2] - fixed
        ours, theirs = 4 * 20 * proposals / seconds, _pysbrl_rate(python, problem, proposals)
        yield {"problem": name, "ours": ours, "pysbrl": theirs, "ratio": ours / theirs}
