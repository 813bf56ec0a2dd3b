"""The benchmark networks, and a stopwatch."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader
from pgmpy.sampling import BayesianModelSampling

DATA = Path(__file__).parents[3] / "shared" / "data"


def read_network(name: str) -> DiscreteBayesianNetwork:
    return BIFReader(DATA / "networks" / f"{name}.bif").get_model()


def draw_rows(network: DiscreteBayesianNetwork, n_rows: int, seed: int) -> pd.DataFrame:
    """Rows as text. The prefix keeps any reader from taking a state for a number or a gap."""
    rows = BayesianModelSampling(network).forward_sample(n_rows, seed=seed, show_progress=False)
    return "is_" + rows[sorted(rows)].astype(str)


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
