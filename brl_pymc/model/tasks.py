"""A call of `pm.sample` for some chains, as a task that a thread, process or cluster can run."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np
import pymc as pm
from pymc.backends.ndarray import NDArray

from ..sampler.chain import Chain
from .rounds import Round
from .step import RuleListStep

# A tuning step costs PyMC as much as a draw, and nothing is kept of it: so take few, long ones.
_TUNING_STEPS = 50


class Piece(NamedTuple):
    """Draws of one chain, and the state from which it can go on."""

    draws: dict[str, np.ndarray]
    stats: dict[str, np.ndarray]
    chain: Chain

    def __len__(self) -> int:
        return len(self.stats["log_posterior"])

    def take(self, kept: Any) -> Self:
        draws, stats = ({name: v[kept] for name, v in group.items()} for group in self[:2])
        return type(self)(draws, stats, self.chain)

    def followed_by(self, later: Self) -> Self:
        draws, stats = (
            {name: np.concatenate([values, more[name]]) for name, values in group.items()}
            for group, more in zip(self[:2], later[:2], strict=True)
        )
        return type(self)(draws, stats, later.chain)


class _Stopped(Exception):
    pass


@dataclass
class Job:
    """What the chains of one round share. Only those in this process see `show` and `stopped`."""

    step: RuleListStep
    point: dict[str, Any]
    plan: Round
    deadline: float = math.inf  # by the wall clock
    show: Callable[[float], None] | None = None
    stopped: bool = False

    def count(self, proposals: float, may_stop: bool) -> None:
        if self.stopped or (may_stop and self.deadline < math.inf and time.time() > self.deadline):
            raise _Stopped
        if self.show is not None:
            self.show(proposals)

    def __reduce__(self) -> tuple[Any, ...]:
        # joblib's own pickler fails on a PyMC model.
        return _unpack, (cloudpickle.dumps(self.step), self.point, self.plan, self.deadline)


def _unpack(step: bytes, *others: Any) -> Job:
    return Job(cloudpickle.loads(step), *others)


def run_chains(job: Job, chains: list[Chain], at_least: int = 0) -> list[Piece]:
    """Sample chains in turn, until the deadline; but `at_least` so many of them.

    The arguments are left as they were, so a lost task can be run again.
    """
    plan, pieces, made = job.plan, list[Piece](), 0
    tune = min(math.ceil(plan.warm_up / plan.proposals_per_draw), _TUNING_STEPS)
    step = job.step.resuming(chains, plan.proposals_per_draw, plan.warm_up / max(tune, 1))

    def on_draw(trace: NDArray, draw: Any) -> None:
        nonlocal made
        # PyMC swallows Ctrl-C, and goes on to the next chain.
        if (draw.chain, draw.draw_idx) != divmod(made, tune + plan.draws):
            raise _Stopped
        made += 1
        if draw.draw_idx + 1 == tune + plan.draws:
            draws = {name: trace.get_values(name, tune) for name in step.var_names}
            stats = {name: trace.get_sampler_stats(name, 0, tune) for name in trace.stat_names}
            assert step.chain is not None
            pieces.append(Piece(draws, stats, copy.copy(step.chain)))  # which holds no rows
            if len(pieces) == len(chains):
                raise _Stopped  # which spares converting the trace
        spent = step.warm_up_pace if draw.draw_idx < tune else plan.proposals_per_draw
        job.count(spent, may_stop=len(pieces) >= at_least)

    try:
        pm.sample(
            plan.draws,
            tune=tune,
            step=step,
            model=step.model,
            chains=len(chains),
            cores=1,
            blas_cores=None,
            random_seed=0,  # each chain brings its own generator
            initvals=job.point,
            trace=_Trace.of(step.model, job.point),
            callback=on_draw,
            quiet=True,
            compute_convergence_checks=False,
        )
    except _Stopped:
        if job.deadline < math.inf and time.time() > job.deadline:
            return pieces
    except ValueError as error:
        if "Not enough samples" not in str(error):
            raise
    if len(pieces) < len(chains):
        raise KeyboardInterrupt
    return pieces


class _Trace(NDArray):
    """PyMC's own trace, of the free variables alone, which takes no compiling."""

    @classmethod
    def of(cls, model: pm.Model, point: dict[str, Any]) -> Self:
        shapes = {name: value.shape for name, value in point.items()}
        dtypes = {name: value.dtype for name, value in point.items()}
        return cls(
            None, model, model.value_vars, fn=lambda *v: v, var_shapes=shapes, var_dtypes=dtypes
        )

    def setup(self, *arguments: Any) -> None:
        self.samples: dict[str, np.ndarray] = {}  # each chain gets a shallow copy of the trace
        super().setup(*arguments)
