"""One chain's call of `pm.sample`, as a task that a thread, a process or a cluster can run."""

import copy
import threading
from typing import Any, NamedTuple

import pymc as pm
import pytensor
import xarray as xr
from pymc.backends.ndarray import NDArray

from ..sampler.chain import Chain
from .step import RuleListStep

GROUPS = ("posterior", "sample_stats")


class Monitor:
    """Counts the draws of tasks in this process, and stops them when asked."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.on_draw = lambda: None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Monitor, ()  # another process cannot be reached, so it gets a blank one


class Piece(NamedTuple):
    """Draws of one chain, and the state from which it can go on."""

    idata: xr.DataTree
    chain: Chain


class _Stopped(Exception):
    pass


class Start(NamedTuple):
    seed: int
    point: dict[str, Any]
    chain: Chain | None = None


def run_chain(
    template: RuleListStep, start: Start, tune: int, draws: int, monitor: Monitor
) -> Piece:
    """Sample one chain. The arguments are left as they were, so a lost task can be run again."""
    step, model = copy.copy(template), template.model
    step.resume = copy.deepcopy(start.chain)
    made = 0

    def count(**_: Any) -> None:
        nonlocal made
        made += 1
        if monitor.stop.is_set():
            raise _Stopped
        monitor.on_draw()

    try:
        idata = pm.sample(
            draws,
            tune=tune,
            step=step,
            model=model,
            chains=1,
            cores=1,
            blas_cores=None,
            random_seed=start.seed,
            initvals=start.point,
            trace=_trace(model, start.point),
            callback=count,
            progressbar=False,
            quiet=True,
            compute_convergence_checks=False,
        )
    except ValueError as error:
        if "Not enough samples" not in str(error):
            raise
    # PyMC swallows Ctrl-C, and returns what it has or finds that it has nothing.
    if made < tune + draws:
        raise KeyboardInterrupt
    assert step.chain is not None
    return Piece(idata, step.chain)


def _trace(model: pm.Model, point: dict[str, Any]) -> NDArray:
    """PyMC's own trace, less the seconds that compiling its few operations would take."""
    record = model.compile_fn(
        [pytensor.Out(variable, borrow=True) for variable in model.unobserved_value_vars],
        inputs=[pytensor.In(variable, borrow=True) for variable in model.value_vars],
        point_fn=False,
        trust_input=True,
        mode="FAST_COMPILE",
    )
    return NDArray(model=model, fn=record, test_point=point)
