"""Constructor parameters in JSON types and back, with no pickle."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..rules.antecedents import Antecedents


def setting_to_json(value: Any) -> Any:
    """A parameter in JSON types. A random generator has no lasting value, and becomes None."""
    if isinstance(value, dt.date | np.datetime64):
        return {"date": str(value)}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, Antecedents):
        return {"antecedents": value.to_dict()}
    if isinstance(value, Mapping):
        return {"dict": [[setting_to_json(k), setting_to_json(v)] for k, v in value.items()]}
    if isinstance(value, Iterable):
        items = [setting_to_json(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    raise TypeError(f"A setting of type {type(value).__name__} cannot be saved.")


def setting_from_json(value: Any) -> Any:
    """The inverse of ``setting_to_json``; arrays and sets come back as lists."""
    match value:
        case {"date": text}:
            return pd.Timestamp(text)
        case {"antecedents": pool}:
            return Antecedents.from_dict(pool)
        case {"dict": pairs}:
            return {setting_from_json(key): setting_from_json(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(map(setting_from_json, items))
        case list():
            return list(map(setting_from_json, value))
    return value
