"""Sampling until the chains have converged, or the budget is spent."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from joblib import Parallel, delayed
from pymc.initial_point import make_initial_point_fn
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from sklearn.exceptions import ConvergenceWarning

from ..posterior.convergence import ESS_WANTED, Convergence, convergence_report
from ..rules.antecedents import Antecedents
from .build import build_model
from .step import RuleListStep, TooFewSlotsError, check_count
from .tasks import GROUPS, Monitor, Piece, Start, run_chain

DRAWS = 500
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
    plan: Round | None = Round(draws or DRAWS, draws or DRAWS, step.proposals_per_draw)
    from_prior = make_initial_point_fn(model=step.model)
    starts = [Start(seed, from_prior(seed)) for seed in seeds]
    idata = None
    while plan is not None:
        step.proposals_per_draw = plan.proposals_per_draw
        # A tuning step costs PyMC as much as a draw, and nothing is kept of it: so take few.
        tune = math.gcd(plan.tune, 50) if plan.tune else 0
        step.warm_up_pace = plan.tune // max(tune, 1)
        with _monitor(len(seeds) * (tune + plan.draws), progressbar) as monitor:
            pieces = Parallel(n_jobs, prefer="threads")(
                delayed(run_chain)(step, start, tune, plan.draws, monitor) for start in starts
            )
        starts = [
            start._replace(chain=piece.chain) for start, piece in zip(starts, pieces, strict=True)
        ]
        idata = _join(None if plan.tune else idata, pieces)
        report = convergence_report(idata)
        affordable -= plan.proposals
        done = draws is not None or report.converged or len(seeds) == 1
        plan = None if done else _next_round(report, affordable)
    assert idata is not None
    return idata, report


def _next_round(report: Convergence, affordable: int) -> Round | None:
    apart = report.proposals_per_draw
    if report.ess > ESS_WANTED / 4 and not report.missed_a_mode and report.draws < 4 * DRAWS:
        plan = Round(0, report.draws, apart)
    else:
        plan = Round(DRAWS, DRAWS, 3 * apart * report.draws // DRAWS)
    return plan if plan.proposals <= affordable else None


def _join(earlier: xr.DataTree | None, pieces: list[Piece]) -> xr.DataTree:
    groups = {name: node.to_dataset() for name, node in pieces[0].idata.children.items()}
    for name in GROUPS:
        group = xr.concat([piece.idata[name].to_dataset() for piece in pieces], "chain")
        group = group.assign_coords(chain=np.arange(len(pieces)))
        if earlier is not None:
            group = xr.concat([earlier[name].to_dataset(), group], "draw")
        groups[name] = group.assign_coords(draw=np.arange(group.sizes["draw"]))
    return xr.DataTree.from_dict(groups)


@contextmanager
def _monitor(total: int, progressbar: bool) -> Iterator[Monitor]:
    monitor = Monitor()
    columns = TextColumn("Sampling"), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not progressbar
    ) as bar:
        task = bar.add_task("", total=total)
        if progressbar:
            monitor.on_draw = lambda: bar.advance(task)
        try:
            yield monitor
        finally:
            monitor.stop.set()


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    """Each pm.sample mutes the logger and restores it, which threads can do in the wrong order."""
    logger = logging.getLogger("pymc")
    level = logger.level
    try:
        yield
    finally:
        logger.setLevel(level)
