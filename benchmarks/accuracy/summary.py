"""The kept scores as Markdown tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from .tables import DATA, SIZES, load, public_names

NAMES = {
    "list": "List",
    "posterior": "Posterior",
    "cart@own": "CART, same size",
    "cart_tuned": "CART, tuned",
    "figs@own": "FIGS, same size",
    "logreg": "Logistic",
    "rf": "Forest",
}
SIZED = {"list": "List", "figs": "FIGS", "shrunken_cart": "Shrunken CART", "streed": "STreeD"}
MEASURES = ["auc", "log_loss", "size"]


def read_folds(results: Path) -> pd.DataFrame:
    """One row for each model, table and fold."""
    records = [json.loads(path.read_text()) for path in results.glob("*.json")]
    records += [
        {"model": model, "table": record["table"], "fold": record["fold"], **figures}
        for record in records
        for model, figures in record.get("others", {}).items()
    ]
    return pd.DataFrame(records).set_index(["model", "table", "fold"]).sort_index()


def table_means(folds: pd.DataFrame) -> pd.DataFrame:
    """Means by model and table; the standard models on some tables are already scored."""
    published = pd.read_csv(DATA / "baselines.csv").rename(columns={"dataset": "table"})
    published["size"] = published["mean_leaves"] - 1
    measured = folds[MEASURES].groupby(["model", "table"]).mean()
    return measured.combine_first(published.set_index(["model", "table"])[MEASURES])


def markdown(frame: pd.DataFrame, heading: str) -> str:
    lines = [[heading, *frame.columns], ["---", *["--:"] * frame.shape[1]]]
    lines += [[name, *row] for name, row in zip(frame.index, frame.to_numpy(), strict=True)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def _fixed(places: int):
    return lambda value: "" if np.isnan(value) else f"{value:.{places}f}"


def _duels(auc: pd.DataFrame, parts: dict[str, list[str]]) -> pd.DataFrame:
    """On how many tables one model's AUC is at least another's, to three decimals."""
    duels = {}
    for ours, peer in [*(("list", p) for p in list(NAMES)[2:5]), ("posterior", "rf")]:
        if peer in auc:
            won = auc[ours].round(3) >= auc[peer].round(3)
            cells = {name: f"{won[some].sum()} of {len(some)}" for name, some in parts.items()}
            cells["Losses"] = ", ".join(Path(table).name for table in won.index[~won])
            duels[f"{NAMES[ours]} against {NAMES[peer]}"] = cells
    return pd.DataFrame(duels).T


def _by_size(means: pd.DataFrame, tables: list[str]) -> pd.DataFrame:
    overall = means[means.index.isin(tables, level="table")].groupby("model").mean()
    texts = overall["auc"].map(_fixed(3)) + ", " + overall["log_loss"].map(_fixed(3))
    texts["list@own"] = texts["list"]
    columns = {
        "The list's own size" if size == "own" else f"{size} conditions": {
            name: texts.get(f"{model}@{size}", "") for model, name in SIZED.items()
        }
        for size in (*SIZES, "own")
    }
    return pd.DataFrame(columns)


def _fits(ours: pd.DataFrame, tuned_splits: pd.Series) -> pd.DataFrame:
    by_table = ours.groupby("table")
    seconds = by_table["seconds"].median()
    share = by_table["list_seconds"].sum() / by_table["seconds"].sum()
    columns = {
        "Rules": by_table["rules"].mean().map(_fixed(1)),
        "Conditions": by_table["size"].mean().map(_fixed(0)),
        "Tuned CART's splits": tuned_splits.map(_fixed(0)),
        **{
            name.capitalize(): by_table[name].agg(lambda c: f"{sum(c)} of {len(c)}")
            for name in ("falling", "converged", "usable")
        },
        "CPU seconds": seconds.map(_fixed(1)),
        "Of which the list": share.map("{:.0%}".format),
    }
    return pd.DataFrame(columns).loc[seconds.index]


def report(results: Path, tables: list[str]) -> str:
    """Every table of results for these data sets."""
    folds = read_folds(results)
    folds = folds[folds.index.isin(tables, level="table")]
    means = table_means(folds)
    auc = means["auc"].unstack("model").loc[tables]
    auc = auc[[model for model in NAMES if model in auc]]
    chosen_on = public_names()[::2]
    parts = {
        "Tables that set the defaults": [table for table in tables if table in chosen_on],
        "Other tables": [table for table in tables if table not in chosen_on],
        "Field tables": [table for table in tables if table.startswith("field/")],
    }
    parts = {name: some for name, some in parts.items() if some}
    overall = pd.DataFrame({name: auc.loc[some].mean() for name, some in parts.items()}).T
    many = [table for table in tables if load(table)[1].max() > 1]
    by_classes = {
        f"{name}, two classes": [table for table in parts[name] if table not in many]
        for name in list(parts)[:2]
    } | {"More classes": many}
    consistent = folds.loc["list", "consistent"].sum()
    sections = [
        markdown(_duels(auc, parts), "Wins or ties in AUC"),
        *(markdown(_by_size(means, some), name) for name, some in by_classes.items() if some),
        markdown(pd.concat([auc, overall]).rename(columns=NAMES).map(_fixed(3)), "AUC"),
        markdown(_fits(folds.loc["list"], means.loc["cart_tuned", "size"]), "Default fit"),
        f"Of {len(consistent):,} printed intervals, {np.mean(consistent):.1%} are consistent.\n",
    ]
    return "\n".join(sections)
