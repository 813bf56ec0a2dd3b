"""The saved model: one netCDF file of JSON and posterior draws, with a checksum."""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from .. import __version__
from .atomic import atomic_write
from .migration import migrate

FORMAT_VERSION = 2

_HDF5 = b"\x89HDF\r\n\x1a\n"
# HDF5 ignores what follows its own end, and can misread or hang on damage that it does not see.
_SEAL = b"brl-pymc sha256:"


def write_model(path: str | os.PathLike[str], model: dict[str, Any], draws: xr.DataTree) -> None:
    """Write a model, given in JSON types, beside the groups of its posterior."""
    groups = {node.path: node.to_dataset(inherit=False).drop_encoding() for node in draws.subtree}
    text = np.frombuffer(json.dumps(model).encode(), np.uint8)
    groups["/brl_model"] = xr.Dataset({"json": ("byte", text)})
    tree = xr.DataTree.from_dict(groups)
    tree.attrs = {**tree.attrs, "format_version": FORMAT_VERSION, "brl_pymc_version": __version__}
    compressed = {group: dict(_encodings(dataset)) for group, dataset in groups.items()}
    content = tree.to_netcdf(engine="h5netcdf", encoding=compressed)
    with atomic_write(path) as file:
        file.write(content)
        file.write(_SEAL + hashlib.sha256(content).digest())


def read_model(path: str | os.PathLike[str]) -> tuple[dict[str, Any], xr.DataTree]:
    """What ``write_model`` wrote. A damaged, foreign or newer file raises a ValueError."""
    content = _checked_content(Path(path))
    with named_damage(path), xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
        if (version := int(tree.attrs["format_version"])) <= FORMAT_VERSION:
            model = dict(json.loads(tree.load()["brl_model/json"].to_numpy().tobytes()))
            return migrate(version, model, tree.drop_nodes("brl_model"))
    raise ValueError(
        f"{path} has the newer format {version}, and brl-pymc {__version__} reads up to format "
        f"{FORMAT_VERSION}; upgrade brl-pymc."
    )


@contextmanager
def named_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report any failure to make sense of a model file as damage, which can take any form."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"{path} is damaged: it is cut short or cannot be read.") from error


def _encodings(dataset: xr.Dataset) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A chain's draws compress best whole, and small arrays with their bytes shuffled."""
    for name, array in dataset.variables.items():
        if array.dtype.kind in "biuf" and array.size > 1:
            chunks = {"chunksizes": (1, *array.shape[1:])} if array.ndim > 2 else {}
            yield name, {"zlib": True, "complevel": 4, "shuffle": array.ndim < 3, **chunks}


def _checked_content(path: Path) -> bytes:
    with path.open("rb") as file:
        if file.read(len(_HDF5)) != _HDF5:
            raise ValueError(f"{path} is not a model saved by brl-pymc.")
        content = _HDF5 + file.read()
    body, seal, digest = content.rpartition(_SEAL)
    if not seal:
        raise ValueError(f"{path} is damaged or cut short, or is not a model saved by brl-pymc.")
    if hashlib.sha256(body).digest() != digest:
        raise ValueError(f"{path} is damaged: it has changed since it was saved.")
    return body
