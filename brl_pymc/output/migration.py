"""Bringing a saved model of an older format up to the present one."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from ..data.columns import Column
from ..data.notation import Notation
from ..data.weights import Weighting

type Saved = tuple[dict[str, Any], xr.DataTree]


def migrate(version: int, model: dict[str, Any], draws: xr.DataTree) -> Saved:
    """The model and its draws as the present format holds them."""
    for step in _STEPS.get(version, ()):
        model, draws = step(model, draws)
    return model, draws


def _describe_columns(model: dict[str, Any], draws: xr.DataTree) -> Saved:
    """Format 1 kept missing codes and units apart from the columns, and no typical values."""
    missing, units = tuple(model.pop("missing", ())), model.pop("units", None) or {}

    def complete(entry: dict[str, Any]) -> dict[str, Any]:
        if entry.keys() != {"name", "kind", "levels", "boolean"}:
            return entry
        notation = Notation(unit=units.get(entry["name"], ""), missing=missing)
        return Column(**entry, notation=notation).to_dict()

    model["state"] = json.loads(json.dumps(model["state"]), object_hook=complete)
    if "constant_data" in draws.children:
        constants = draws["constant_data"].to_dataset()
        old = constants["description"]
        text = json.dumps(json.loads(old.to_numpy().tobytes(), object_hook=complete))
        new = old.dims, np.frombuffer(text.encode(), np.uint8)
        draws["constant_data"] = xr.DataTree(constants.drop_dims(old.dims).assign(description=new))
    return model, draws


def _annotate_list(model: dict[str, Any], draws: xr.DataTree) -> Saved:
    """Format 1 had no edited lists, no pos_label, and no support beside the rules."""
    if "rule_list" in (state := model["state"]):
        state["rule_list"] |= {"support": None, "remarks": [], "positive": None}
        state["edit_cost"] = None
    return model, draws


def _count_rows(model: dict[str, Any], draws: xr.DataTree) -> Saved:
    """In format 1 every weight was a count of independent rows."""
    state = model["state"]
    counts = (
        state["network"]["class_counts"] if "network" in state else state["rule_list"]["counts"]
    )
    total = float(np.sum(counts))
    if "network" in state:
        state["network"]["class_factors"] = None
    else:
        state["rule_list"]["weighting"] = None
    return model | {"weighting": Weighting(total, total).to_dict()}, draws


_STEPS: dict[int, list[Callable[[dict[str, Any], xr.DataTree], Saved]]] = {
    1: [_describe_columns, _annotate_list, _count_rows]
}
