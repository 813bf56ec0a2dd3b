"""The draws of separate calls of `pm.sample` as one result, and back."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from ..posterior.draws import numbered
from ..sampler.codes import encode
from .recognise import find_parts

type Arrays = dict[str, np.ndarray]


class Results:
    """Makes what `pm.sample` would return, with antecedents numbered from 0."""

    def __init__(self, model: pm.Model) -> None:
        self._model, self._sizes = model, find_parts(model).rules.owner.op.basis.cardinalities
        constants = {v.name: v.get_value(borrow=True) for v in model.data_vars}
        digest = hashlib.sha256()
        for name, value in constants.items():
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(value).data)
        self.digest = digest.hexdigest()  # of the rows, the basis and the prior
        observed = constants["values"] if "values" in constants else constants["labels"].astype(int)
        self._data = {
            "constant_data": self._group(constants, ()),
            "observed_data": self._group({"y": observed}, ()),
        }

    @staticmethod
    def codes(lists: np.ndarray) -> np.ndarray:
        """Draws (chain, draw, slot[, place]) of the list as codes."""
        return lists if lists.ndim == 3 else encode(lists)

    def of(self, chains: Sequence[tuple[Arrays, ...]]) -> xr.DataTree:
        """From each chain's free variables and statistics."""
        draws, stats = (
            {name: np.stack([one[name] for one in group]) for name in group[0]}
            for group in zip(*chains, strict=True)
        )
        if "conditions" in draws:
            members = draws["conditions"] = draws["conditions"].astype(np.int16)
            draws["antecedents"] = numbered(encode(members), members)[0]
        else:
            members = draws["antecedents"][..., None]
        draws["length"] = (members[..., 0] >= 0).sum(axis=-1)
        _drop_noise(draws["theta"], unused=members[..., :1] < 0)
        draws["cardinalities"] = np.append(self._sizes, 0)[members].sum(axis=-1)
        groups = {"posterior": draws, "sample_stats": stats}
        sampled = {name: self._group(group, ("chain", "draw")) for name, group in groups.items()}
        sampled["posterior"].attrs["model"] = self.digest
        return xr.DataTree.from_dict(sampled | self._data)

    def _group(self, arrays: Arrays, first: tuple[str, ...]) -> xr.Dataset:
        dims, known = self._model.named_vars_to_dims, self._model.coords
        group = xr.Dataset({n: ((*first, *dims.get(n, ())), v) for n, v in arrays.items()})
        coords = {dim: np.array(known.get(dim) or np.arange(n)) for dim, n in group.sizes.items()}
        return group.assign_coords(coords)


def _drop_noise(theta: np.ndarray, unused: np.ndarray) -> None:
    """Clear, in place, the random bits that say nothing and would be most of a saved model.

    Those are the prior draws in unused slots, and all digits past the eighth.
    """
    np.copyto(theta[:, :, :-1], theta[:, :, -1:], where=unused)
    default = theta[:, :, -1].reshape(-1, theta.shape[-1])
    if (np.abs(default) < 1e5 * default.std(axis=0)).all():  # a mean far from 0 needs them all
        theta.view(np.int64)[...] &= -1 << 24


def earlier_draws(idata: Any, point: Arrays) -> Iterator[tuple[Arrays, Arrays]]:
    """Each chain's free variables and statistics, with as many slots as `point` has."""
    for chain in range(idata["posterior"].sizes["chain"]):
        draws = {}
        for name, like in point.items():
            values = idata["posterior"][name].values[chain].astype(like.dtype)
            # Unused slots go before theta's last row, and after the last of any other variable.
            spare = np.full(
                (len(values), len(like) - values.shape[1], *like.shape[1:]),
                like[0] if name == "theta" else -1,
            )
            at = values.shape[1] - (name == "theta")
            draws[name] = np.concatenate([values[:, :at], spare, values[:, at:]], axis=1)
        yield draws, {name: v.values[chain] for name, v in idata["sample_stats"].data_vars.items()}
