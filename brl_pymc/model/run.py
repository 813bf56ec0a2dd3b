"""Sampling until the chains have converged, or the budget is spent."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import xarray as xr
from joblib import Parallel, delayed
from pymc.initial_point import make_initial_point_fn
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from sklearn.exceptions import ConvergenceWarning

from ..posterior.convergence import Convergence, convergence_report
from ..rules.antecedents import Antecedents
from .build import build_model
from .step import RuleListStep, TooFewSlotsError, check_count
from .tasks import GROUPS, Job, Piece, Start, run_chain

DRAWS, MOST_DRAWS = 500, 3000
_TUNING_STEPS = 50
# In nominal seconds for each chain (see Target.cost), warm-up included.
BUDGET = 75.0


class Round(NamedTuple):
    """With no warm-up, its draws join those of the round before; otherwise they replace them."""

    tune: int
    draws: int
    proposals_per_draw: int

    @property
    def proposals(self) -> int:
        return (self.tune + self.draws) * self.proposals_per_draw


def sample_rule_lists(
    antecedents: Antecedents,
    X: Any,
    y: Any,
    *,
    moves: str = "auto",
    chains: int = 4,
    draws: int | None = None,
    proposals_per_draw: int | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    progressbar: bool = False,
    **model_options: Any,
) -> tuple[xr.DataTree, Convergence]:
    """Sample `build_model(antecedents, X, y, **model_options)`, and warn unless it converged.

    `draws=None` runs until converged; a number is the kept draws of each chain, after as many
    for warm-up.
    """
    check_count("chains", chains)
    check_count("draws", draws)
    seeds = np.random.default_rng(random_state).integers(2**62, size=chains).tolist()
    while True:
        model = build_model(antecedents, X, y, **model_options)
        step = RuleListStep(model=model, moves=moves, proposals_per_draw=proposals_per_draw)
        try:
            with _quiet_pymc():
                idata, report = _run_rounds(step, seeds, draws, n_jobs, progressbar)
        except TooFewSlotsError:
            model_options["slots"] = 2 * step.slots
            continue
        if not report.converged:
            warnings.warn(f"{report.verdict} {report.advice}", ConvergenceWarning, stacklevel=3)
        return idata, report


def _run_rounds(
    step: RuleListStep, seeds: list[int], draws: int | None, n_jobs: int | None, progressbar: bool
) -> tuple[xr.DataTree, Convergence]:
    affordable = int(BUDGET / step.target.cost())
    from_prior = make_initial_point_fn(model=step.model)
    starts = [Start(seed, from_prior(seed)) for seed in seeds]
    # Once, so that no task sends the rows back. PyMC wants draws of some kind, if only none.
    data = pm.to_inference_data(prior={}, model=step.model)
    groups = {name: data[name].to_dataset() for name in ("constant_data", "observed_data")}
    plan, label = Round(draws or DRAWS, draws or DRAWS, step.proposals_per_draw), "Sampling"
    while True:
        pieces = _run_round(step, starts, plan, n_jobs, label if progressbar else None)
        for name in GROUPS:
            groups[name] = _join(
                None if plan.tune else groups[name], [p.groups[name] for p in pieces]
            )
        idata = xr.DataTree.from_dict(groups)
        report = convergence_report(idata)
        affordable -= plan.proposals
        if draws is not None or report.converged or len(seeds) == 1:
            return idata, report
        following = _next_round(report, affordable)
        if following is None:
            return idata, report
        plan, label = following, f"Sampling on (R-hat {report.rhat:.2f}, ESS {report.ess:.0f})"
        goal = max(piece.chain.height for piece in pieces)
        for number, piece in enumerate(pieces):
            piece.chain.goal = goal
            starts[number] = starts[number]._replace(chain=piece.chain)


def _run_round(
    step: RuleListStep, starts: list[Start], plan: Round, n_jobs: int | None, label: str | None
) -> list[Piece]:
    # A tuning step costs PyMC as much as a draw, and nothing is kept of it: so take few, long ones.
    tune = min(plan.tune, _TUNING_STEPS)
    step.warm_up_pace = plan.tune / max(tune, 1)
    step.proposals_per_draw = plan.proposals_per_draw
    with _progress(label, len(starts) * (plan.tune + plan.draws)) as show:
        job = Job(step, tune, plan.draws, show)
        try:
            return Parallel(n_jobs, prefer="threads")(delayed(run_chain)(job, s) for s in starts)
        finally:
            job.stopped = True  # after Ctrl-C or an error, other threads are still sampling


def _next_round(report: Convergence, affordable: int) -> Round | None:
    """Draw more if that is all that is lacking; otherwise warm up again, for a longer run."""
    apart, shortfall = report.proposals_per_draw, report.shortfall
    more = DRAWS * math.ceil((1.2 * shortfall - 1) * report.draws / DRAWS)
    if report.missed_a_mode:
        plan = Round(DRAWS, DRAWS, math.ceil(1.5 * apart))
    elif report.draws + more <= MOST_DRAWS:
        plan = Round(0, more, apart)
    else:
        plan = Round(DRAWS // 2, DRAWS, math.ceil(2.5 * apart * math.sqrt(report.draws / DRAWS)))
    return plan if plan.proposals <= affordable else None


def _join(earlier: xr.Dataset | None, chains: list[xr.Dataset]) -> xr.Dataset:
    group = xr.concat(chains, "chain").assign_coords(chain=np.arange(len(chains)))
    if earlier is not None:
        group = xr.concat([earlier, group], "draw")
    return group.assign_coords(draw=np.arange(group.sizes["draw"]))


@contextmanager
def _progress(label: str | None, total: int) -> Iterator[Callable[[float], None] | None]:
    if label is None:
        yield None
        return
    columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    """Each pm.sample mutes the logger and restores it, which threads can do in the wrong order."""
    logger = logging.getLogger("pymc")
    level = logger.level
    try:
        yield
    finally:
        logger.setLevel(level)
