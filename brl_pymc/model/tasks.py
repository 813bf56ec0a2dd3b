"""One chain's call of `pm.sample`, as a task that a thread, a process or a cluster can run."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cloudpickle
import pymc as pm
import pytensor
import xarray as xr
from pymc.backends.ndarray import NDArray

from ..sampler.chain import Chain
from .step import RuleListStep

GROUPS = ("posterior", "sample_stats")


class Start(NamedTuple):
    seed: int
    point: dict[str, Any]
    chain: Chain | None = None  # to carry on, in which case the seed and the point are not used


class Piece(NamedTuple):
    """Draws of one chain, and the state from which it can go on."""

    groups: dict[str, xr.Dataset]
    chain: Chain


class _Stopped(Exception):
    pass


@dataclass
class Job:
    """What the chains of one round share. Only those in this process see `show` and `stopped`."""

    step: RuleListStep
    tune: int
    draws: int
    show: Callable[[float], None] | None = None
    stopped: bool = False

    def count(self, draws: float) -> None:
        if self.stopped:
            raise _Stopped
        if self.show is not None:
            self.show(draws)

    def __reduce__(self) -> tuple[Any, ...]:
        # joblib's own pickler fails on a PyMC model.
        return _unpack, (cloudpickle.dumps(self.step), self.tune, self.draws)


def _unpack(step: bytes, tune: int, draws: int) -> Job:
    return Job(cloudpickle.loads(step), tune, draws)


def run_chain(job: Job, start: Start) -> Piece:
    """Sample one chain. The arguments are left as they were, so a lost task can be run again."""
    step, made = copy.copy(job.step), 0
    step.resume = copy.deepcopy(start.chain)

    def on_draw(**_: Any) -> None:
        nonlocal made
        job.count(step.warm_up_pace if made < job.tune else 1)
        made += 1

    try:
        idata = pm.sample(
            job.draws,
            tune=job.tune,
            step=step,
            model=step.model,
            chains=1,
            cores=1,
            blas_cores=None,
            random_seed=start.seed,
            initvals=start.point,
            trace=_trace(step.model, start.point),
            callback=on_draw,
            quiet=True,
            compute_convergence_checks=False,
        )
    except ValueError as error:
        if "Not enough samples" not in str(error):
            raise
    # PyMC swallows Ctrl-C, and returns what it has or finds that it has nothing.
    if made < job.tune + job.draws:
        raise KeyboardInterrupt
    assert step.chain is not None
    return Piece({name: idata[name].to_dataset() for name in GROUPS}, step.chain)


def _trace(model: pm.Model, point: dict[str, Any]) -> NDArray:
    """PyMC's own trace, less the seconds that compiling its few operations would take."""
    record = model.compile_fn(
        [pytensor.Out(variable, borrow=True) for variable in model.unobserved_value_vars],
        inputs=[pytensor.In(variable, borrow=True) for variable in model.value_vars],
        point_fn=False,
        trust_input=True,
        mode=pytensor.compile.Mode("py", "None"),
    )
    return NDArray(model=model, fn=record, test_point=point)
