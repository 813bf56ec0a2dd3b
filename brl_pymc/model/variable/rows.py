"""From a list and its rules' values to a value for each row, as steps of a PyTensor graph.

NUTS evaluates these at every leapfrog step, so they are compiled, or remember their last result.
"""

from functools import partial
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable
from pytensor.gradient import grad_not_implemented
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from ...data.compiled import entry
from ...posterior.variable import Description
from ..numpy_op import NumpyOp

OTHER_CONDITIONS = (
    "These draws were made with other conditions than this BRL variable has, so its X is not the "
    "table that they were fitted to. Build it on that table and then call set_rows or pm.set_data, "
    "or build it on the new rows with BRL(name, X, antecedents=idata)."
)
_MOST_REMEMBERED = 8
_remembered: dict[int, tuple[np.ndarray, np.ndarray]] = {}


@register_jitable
def _spread(conditions: np.ndarray, bits: np.ndarray, figures: np.ndarray, out: np.ndarray) -> None:
    """Give each row of `out` the figure of its first rule, or else the last of `figures`."""
    for row in range(len(out)):
        out[row] = figures[-1]
    for word in range(bits.shape[1]):
        free = ~np.uint64(0)
        for slot in range(len(conditions)):
            if conditions[slot, 0] < 0:
                break
            taken = free
            for member in conditions[slot]:
                if 0 <= member < len(bits):
                    taken &= bits[member, word]
            free ^= taken
            while taken:
                row = 64 * word + np.int64(trailing_zeros(taken))
                if row < len(out):
                    out[row] = figures[slot]
                taken &= taken - np.uint64(1)


@entry
def spread(conditions: np.ndarray, bits: np.ndarray, figures: np.ndarray, out: np.ndarray) -> None:
    _spread(conditions, bits, figures, out)


class RowValues(Op):
    """Inputs: the rules' values, the list, the conditions' rows as bits, and the number of rows.

    A last input says whether the list's numbers mean these conditions.
    """

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [*map(pt.as_tensor, inputs)], [pt.vector(dtype=inputs[0].dtype)])

    def infer_shape(self, node: Apply, shapes: Any) -> Any:
        return [(node.inputs[3].astype("int64"),)]

    def pullback(self, inputs: Any, *_: Any) -> Any:
        return [grad_not_implemented(self, place, each) for place, each in enumerate(inputs)]

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        values, conditions, bits, n_rows, same_conditions = inputs
        if not same_conditions:
            raise ValueError(OTHER_CONDITIONS)
        outputs[0][0] = np.empty(n_rows, values.dtype)
        spread(conditions, bits, values, outputs[0][0])


@register_funcify_default_op_cache_key(RowValues)
def _row_values_in_numba(op: RowValues, **_: Any) -> Any:
    @numba_njit
    def row_values(values: Any, conditions: Any, bits: Any, n_rows: Any, same: Any) -> np.ndarray:
        if not same.item():
            raise ValueError(OTHER_CONDITIONS)
        out = np.empty(n_rows.item(), values.dtype)
        _spread(conditions, bits, values, out)
        return out

    return row_values


@partial(NumpyOp, "uint64")
def _matched_bits(fingerprint: Any, description: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The rows of an array that meet each condition, as flattened bits."""
    known = _remembered.get(key := int(fingerprint))
    if known is None or not np.array_equal(known[0], X):
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        known = _remembered[key] = X.copy(), Description.read(description).bits(X)[0].ravel()
    return known[1]


def bits_of_tensor(fingerprint: int, description: Any, X: Any, n_conditions: int) -> Any:
    """The bits (condition, word) of a table that `pm.set_data` may replace."""
    flat: Any = _matched_bits(fingerprint, description, X)
    return flat.reshape((n_conditions, -1))
