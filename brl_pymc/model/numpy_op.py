"""NumPy functions as steps of a PyTensor graph, and random variables made of them.

Drawing a list, tallying it, or finding each row's first match takes dozens of tensor
operations, and compiling those takes far longer than running them ever does.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.pytensorf import normalize_rng_param
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key


class NumpyOp(Op):
    """Decorates a module-level function from arrays to a vector. It has no gradient."""

    __props__ = ("module", "function_name")

    def __init__(self, dtype: str, function: Callable[..., np.ndarray]) -> None:
        self.dtype, self.function = dtype, function
        self.module, self.function_name = function.__module__, function.__name__

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.module, self.function_name)

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [pt.as_tensor(each) for each in inputs], [pt.vector(dtype=self.dtype)])

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = _run(self.module, self.function_name, tuple(inputs))


integer_op, float_op = partial(NumpyOp, "int64"), partial(NumpyOp, "float64")


def random_variable(
    op: type[SymbolicRandomVariable], draw: Any, parameters: list[Any], **facts: Any
) -> Any:
    """The variable whose draws are `draw(rng, *parameters) -> (next rng, value)`."""
    rng, outer = normalize_rng_param(None), [pt.as_tensor(each) for each in parameters]
    inner = [rng.type(), *(each.type() for each in outer)]
    variable = op(inputs=inner, outputs=list(draw(*inner)))
    vars(variable).update(facts)
    return variable(rng, *outer)


def _find(module: str, name: str) -> NumpyOp:
    return getattr(import_module(module), name)


def _run(module: str, name: str, inputs: tuple[Any, ...]) -> np.ndarray:
    op = _find(module, name)
    return np.ascontiguousarray(op.function(*inputs), op.dtype)


@register_funcify_default_op_cache_key(NumpyOp)
def _call_from_numba(op: NumpyOp, **_: Any) -> Callable[..., np.ndarray]:
    """PyTensor's own way to call Python warns, and is compiled again in every process."""
    module, name, result = op.module, op.function_name, numba.typeof(np.empty(0, op.dtype))

    @numba_njit
    def call(*inputs: Any) -> np.ndarray:
        with numba.objmode(vector=result):
            vector = _run(module, name, inputs)
        return vector  # noqa: RET504 (Numba cannot return from within objmode)

    return call
