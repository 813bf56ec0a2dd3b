"""NumPy functions as steps of a PyTensor graph.

Drawing a list, tallying it, or finding each row's first match takes dozens of tensor
operations, and compiling those takes far longer than running them ever does.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key


class IndexOp(Op):
    """Decorates a module-level function from arrays to a vector of integers."""

    __props__ = ("module", "function_name")

    def __init__(self, function: Callable[..., np.ndarray]) -> None:
        self.function = function
        self.module, self.function_name = function.__module__, function.__name__

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.module, self.function_name)

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [pt.as_tensor(each) for each in inputs], [pt.lvector()])

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = _run(self.module, self.function_name, tuple(inputs))


def _find(module: str, name: str) -> IndexOp:
    return getattr(import_module(module), name)


def _run(module: str, name: str, inputs: tuple[Any, ...]) -> np.ndarray:
    return np.ascontiguousarray(_find(module, name).function(*inputs), np.int64)


@register_funcify_default_op_cache_key(IndexOp)
def _call_from_numba(op: IndexOp, **_: Any) -> Callable[..., np.ndarray]:
    """PyTensor's own way to call Python warns, and is compiled again in every process."""
    module, name = op.module, op.function_name

    @numba_njit
    def call(*inputs: Any) -> np.ndarray:
        with numba.objmode(indices="int64[::1]"):
            indices = _run(module, name, inputs)
        return indices  # noqa: RET504 (Numba cannot return from within objmode)

    return call
