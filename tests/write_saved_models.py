"""Add the current format's fixtures to tests/saved: ``python -m tests.write_saved_models``.

Never rewrite the folder of a format that has been released.
"""

from pathlib import Path

import pandas as pd
from sklearn.base import clone

from brl_pymc.estimators import portable
from brl_pymc.output.model_file import FORMAT_VERSION
from tests.awkward import awkward_rows, awkward_table, fitted

SAVED = Path(__file__).parent / "saved"
KINDS = ["list", "naive", "tan", "blanket"]


def small_fit(kind):
    classifier = clone(fitted(kind))
    if kind == "list":
        classifier.set_params(draws=10, max_cardinality=1)
    return classifier.fit(*awkward_table())


if __name__ == "__main__":
    portable._NETWORK_DRAWS = 1
    folder = SAVED / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    rows = awkward_rows()[::10]
    rows.to_parquet(folder / "rows.parquet")
    for kind in KINDS:
        classifier = small_fit(kind)
        classifier.save(folder / f"{kind}.nc")
        pd.DataFrame(classifier.predict_proba(rows)).to_csv(folder / f"{kind}.csv", index=False)
