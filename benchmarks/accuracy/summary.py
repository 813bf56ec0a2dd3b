"""The kept scores as Markdown tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from .tables import DATA

NAMES = {
    "brl": "List",
    "posterior": "Posterior",
    "cart": "CART, same size",
    "cart_tuned": "CART, tuned",
    "figs": "FIGS",
    "optimal_tree": "Optimal tree",
    "pysbrl": "pysbrl",
    "logreg": "Logistic",
    "rf": "Forest",
    "hgb": "Boosting",
}
MEASURES = ["auc", "accuracy", "log_loss", "leaves", "seconds"]


def read_folds(results: Path) -> pd.DataFrame:
    """One row for each model, table and fold."""
    folds = pd.DataFrame([json.loads(path.read_text()) for path in results.glob("*.json")])
    ours = folds[folds["model"] == "brl"]
    # In a run that is not finished, peers are compared on the folds that are.
    folds = folds.merge(ours[["table", "fold"]])
    averaged = {measure: ours[f"posterior_{measure}"] for measure in MEASURES[:3]}
    posterior = ours.assign(model="posterior", leaves=np.nan, **averaged)
    return pd.concat([folds, posterior]).set_index(["model", "table", "fold"]).sort_index()


def table_means(folds: pd.DataFrame) -> pd.DataFrame:
    """Means by model and table; the standard models on the shared tables are already scored."""
    published = pd.read_csv(DATA / "baselines.csv")
    published = published.rename(columns={"dataset": "table", "mean_leaves": "leaves"})
    measured = folds[MEASURES].groupby(["model", "table"]).mean()
    return measured.combine_first(published.set_index(["model", "table"]))


def markdown(frame: pd.DataFrame, heading: str) -> str:
    lines = [[heading, *frame.columns], ["---", *["--:"] * frame.shape[1]]]
    lines += [[name, *row] for name, row in zip(frame.index, frame.to_numpy(), strict=True)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def _fixed(places: int):
    return lambda value: "" if np.isnan(value) else f"{value:.{places}f}"


def _wins(ours: pd.Series, theirs: pd.Series) -> dict[str, str]:
    both = pd.DataFrame({"ours": ours, "theirs": theirs}).dropna()
    lost = both.index[both["ours"].round(3) < both["theirs"].round(3)]
    return {
        "Ours": f"{both['ours'].mean():.3f}",
        "Theirs": f"{both['theirs'].mean():.3f}",
        "Wins or ties": f"{len(both) - len(lost)} of {len(both)}",
        "Losses": ", ".join(lost),
    }


def _at_size_of(folds: pd.DataFrame, peer: str) -> pd.Series:
    """Our AUC with no more leaves than the peer has, fold by fold."""
    both = folds.loc["brl", ["auc_by_length"]].join(folds.loc[peer, "leaves"], how="inner")
    aucs = [curve[: int(leaves)][-1] for curve, leaves in both.to_numpy()]
    return pd.Series(aucs, both.index).groupby("table").mean()


def _duels(folds: pd.DataFrame, auc: pd.DataFrame) -> pd.DataFrame:
    duels = {}
    for ours, peers in ("brl", ["cart", "cart_tuned", "figs"]), ("posterior", ["cart_tuned", "rf"]):
        for peer in auc.columns.intersection(peers):
            duels[f"{NAMES[ours]} against {NAMES[peer]}"] = _wins(auc[ours], auc[peer])
    for peer in auc.columns.intersection(["optimal_tree", "pysbrl"]):
        ours_resized = _at_size_of(folds, peer).reindex(auc.index)
        duels[f"List cut to the size of {NAMES[peer]}"] = _wins(ours_resized, auc[peer])
    return pd.DataFrame(duels).T


def _fits(ours: pd.DataFrame, tuned_leaves: pd.Series) -> pd.DataFrame:
    by_table = ours.groupby("table")
    consistent = by_table["consistent"].sum()
    seconds = by_table["seconds"].median()
    columns = {
        "Rules": (by_table["leaves"].mean() - 1).map(_fixed(1)),
        "Conditions": by_table["conditions"].mean().map(_fixed(0)),
        "Tuned CART's leaves": tuned_leaves.map(_fixed(0)),
        "Converged": by_table["converged"].agg(lambda c: f"{sum(c)} of {len(c)}"),
        "Consistent intervals": consistent.map(lambda c: f"{np.mean(c):.0%}"),
        "CPU seconds": seconds.map(_fixed(1)),
        "Times a 500-tree forest": (seconds / by_table["forest_seconds"].median()).map(_fixed(1)),
    }
    return pd.DataFrame(columns).loc[seconds.index]


def report(results: Path, tables: list[str]) -> str:
    """Every table of results for those of these data sets that have been run."""
    folds = read_folds(results)
    folds = folds[folds.index.isin(tables, level="table")]
    means = table_means(folds)
    done = [table for table in tables if ("brl", table) in means.index]
    means = means[means.index.isin(done, level="table")]
    models = [model for model in NAMES if model in means.index]
    auc = means["auc"].unstack("model")[models]
    overall = means[MEASURES].groupby("model").mean().loc[models].rename(NAMES)
    overall = overall.apply(lambda c: c.map(_fixed(3 if c.name in MEASURES[:3] else 1)))
    overall.columns = ["AUC", "Accuracy", "Log loss", "Leaves", "CPU seconds"]
    consistent = folds.loc["brl", "consistent"].sum()
    parts = [
        markdown(_duels(folds, auc), "Mean AUC"),
        markdown(auc.rename(columns=NAMES).map(_fixed(3)), "AUC"),
        markdown(overall, "Mean over tables"),
        markdown(_fits(folds.loc["brl"], means.loc["cart_tuned", "leaves"]), "Default fit"),
        f"Of {len(consistent):,} printed intervals, {np.mean(consistent):.1%} are consistent.\n",
    ]
    return "\n".join(parts)
