"""Outcomes that have no classes: one file for each kind, which `Family` describes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .family import Family
from .normal import Normal
from .poisson import Poisson
from .survival import Survival

__all__ = ["FAMILIES", "Family", "family_from_dict", "family_to_dict", "second_name"]

FAMILIES: dict[str, Any] = {"normal": Normal, "poisson": Poisson, "survival": Survival}


def second_name(family: Family) -> str:
    """What the second of a row's two numbers is."""
    return "event" if isinstance(family, Survival) else "exposure"


def family_to_dict(family: Any) -> dict[str, Any]:
    """A family in JSON types."""
    fields = {name: np.asarray(value).tolist() for name, value in family._asdict().items()}
    return {"name": family.name, "constants": fields}


def family_from_dict(plain: Mapping[str, Any]) -> Family:
    """The inverse of `family_to_dict`."""
    fields = {k: np.array(v) if isinstance(v, list) else v for k, v in plain["constants"].items()}
    return FAMILIES[plain["name"]](**fields)
