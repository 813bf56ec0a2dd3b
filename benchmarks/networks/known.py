"""The benchmark networks, and rows drawn from them."""

from pathlib import Path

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
