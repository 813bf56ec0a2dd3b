"""What depends on the rows, as steps of a PyTensor graph: their values, and the list's prior."""

import zlib
from functools import partial
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import grad_not_implemented
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from ...posterior.variable import Description
from ...rules.prior import FEWEST_ROWS
from ...sampler.padded import first_slots, log_padded_prior
from ...sampler.prior import ConjunctionPrior
from ..numpy_op import NumpyOp

OTHER_CONDITIONS = (
    "These draws were made with other conditions than this BRL variable has, so its X is not the "
    "table that they were fitted to. Build it on that table and then call set_rows or pm.set_data, "
    "or build it on the new rows with BRL(name, X, antecedents=idata)."
)
_MOST_REMEMBERED = 8
_remembered: dict[int, tuple[Any, np.ndarray]] = {}


class _CompiledOp(Op):
    """Its `function` of arrays runs in Python or in Numba, as the graph does."""

    __props__ = ()
    function: Any
    ndim: int

    def make_node(self, *inputs: Any) -> Apply:
        output = pt.tensor(dtype="float64", shape=(None,) * self.ndim)
        return Apply(self, [*map(pt.as_tensor, inputs)], [output])

    def pullback(self, inputs: Any, *_: Any) -> Any:
        return [grad_not_implemented(self, place, each) for place, each in enumerate(inputs)]

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = self.function(*inputs)


@register_funcify_default_op_cache_key(_CompiledOp)
def _in_numba(op: _CompiledOp, **_: Any) -> Any:
    # A kernel's name ends in a digest of the sampler's source, which PyTensor's cache must follow.
    return numba_njit(op.function), zlib.crc32(first_slots.__qualname__.encode())


class RowValues(_CompiledOp):
    """Each row's value. The last input says whether the list's numbers mean these conditions."""

    ndim = 1

    @staticmethod
    def function(values: Any, conditions: Any, bits: Any, n_rows: Any, same: Any) -> np.ndarray:
        if not same.item():
            raise ValueError(OTHER_CONDITIONS)
        slots = np.empty(n_rows.item(), np.int64)
        first_slots(conditions, bits, slots)
        return values.astype(np.float64)[slots]

    def infer_shape(self, node: Any, shapes: Any) -> Any:
        return [(node.inputs[3].astype("int64"),)]


class ListDensity(_CompiledOp):
    """The log prior of a list, less a constant, given the `ConjunctionPrior`'s tables."""

    ndim = 0

    @staticmethod
    def function(conditions: Any, bits: Any, n_rows: Any, *tables: Any) -> np.ndarray:
        prior, n_slots = ConjunctionPrior(*tables), len(conditions)
        work = np.empty(n_slots, np.int64), np.empty(len(prior.group_size) + 1, np.int64)
        density, length = log_padded_prior(prior, conditions, *work)
        slots = np.empty(n_rows.item(), np.int64)
        first_slots(conditions, bits, slots)
        filled = (np.bincount(slots) >= min(FEWEST_ROWS, len(slots))).sum()
        return np.array(density if filled > length else -np.inf)


@partial(NumpyOp, "uint64")
def _matched_bits(fingerprint: Any, description: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The rows of an array that meet each condition, as flattened bits.

    They are remembered, since NUTS asks for them at every leapfrog step.
    """
    known, table = _remembered.get(key := int(fingerprint)), (X.shape, X.dtype, X.tobytes())
    if known is None or known[0] != table:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        known = _remembered[key] = table, Description.read(description).bits(X)[0].ravel()
    return known[1]


def bits_of_tensor(fingerprint: int, description: Any, X: Any, n_conditions: int) -> Any:
    """The bits (condition, word) of a table that `pm.set_data` may replace."""
    flat: Any = _matched_bits(fingerprint, description, X)
    return flat.reshape((n_conditions, -1))
