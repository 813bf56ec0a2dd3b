"""Sampling until the chains have converged, or the budget is spent."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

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
from ..sampler.lessons import Lesson, make_lesson, stickiness
from ..sampler.recipes import Recipes
from ..sampler.search import best_height
from ..sampler.tempered_chain import TemperedChain
from .build import build_model
from .rounds import DRAWS, Kind, Round, Signs, next_round
from .step import RuleListStep, TooFewSlotsError, check_count
from .tasks import GROUPS, Job, Piece, Start, run_chain

# In nominal seconds for each chain (see Target.cost), warm-up included.
BUDGET = 100.0
# A tuning step costs PyMC as much as a draw, and nothing is kept of it: so take few, long ones.
_TUNING_STEPS = 50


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
                idata, report = _Run(step, seeds, n_jobs, progressbar).sample(draws)
        except TooFewSlotsError:
            model_options["slots"] = 2 * step.slots
            continue
        if not report.converged:
            warnings.warn(f"{report.verdict} {report.advice}", ConvergenceWarning, stacklevel=3)
        return idata, report


class _Run:
    """The chains of one fit, and the draws that are kept of each."""

    def __init__(
        self, step: RuleListStep, seeds: list[int], n_jobs: int | None, progressbar: bool
    ) -> None:
        self.step, self.n_jobs, self.progressbar = step, n_jobs, progressbar
        from_prior = make_initial_point_fn(model=step.model)
        self.starts = [Start(seed, from_prior(seed)) for seed in seeds]
        self.kept: dict[int, Piece] = {}
        self.audited = False
        self.recipes = Recipes()
        # Once, so that no task sends the rows back. PyMC wants draws of some kind, if only none.
        data = pm.to_inference_data(prior={}, model=step.model)
        self.data = {name: data[name].to_dataset() for name in ("constant_data", "observed_data")}

    def sample(self, draws: int | None) -> tuple[xr.DataTree, Convergence]:
        affordable, apart = BUDGET / self.step.target.cost(), self.step.proposals_per_draw
        warm_up = round((draws or DRAWS) * apart * self.step.warm_up_pace)
        plans, label = [Round(Kind.SEARCH, warm_up, draws or DRAWS, apart)], "Sampling"
        while True:
            self._play(plans[-1], label)
            idata = self._result()
            report = convergence_report(idata)
            if report.converged and self._audit(plans):
                idata = self._result()
                report = convergence_report(idata)
            if draws is not None or len(self.starts) == 1:
                return idata, report
            plan = self._prepare(plans, report, np.asarray(idata["posterior/antecedents"]))
            if plan is None or sum(p.proposals for p in [*plans, plan]) > affordable:
                return idata, report
            plans.append(plan)
            label = f"Sampling on (R-hat {report.rhat:.2f}, ESS {report.ess:.0f})"

    def _prepare(self, plans: list[Round], report: Convergence, lists: np.ndarray) -> Round | None:
        """Choose the next round, if any, and tell the chains what they need for it."""
        self._set_goals()
        chains = [piece.chain for piece in self.kept.values()]
        pupils = [chain for chain in chains if isinstance(chain, TemperedChain)]
        proposals = report.draws * report.proposals_per_draw
        lesson = cache(partial(self._lesson, pupils, lists, proposals))
        signs = Signs(
            some_lag=any(chain.lags for chain in chains),
            stickiness=stickiness(lists, self.step.target.pool),
            speed_up=lambda: lesson().speed_up if pupils else 1.0,
        )
        plan = next_round(report, plans, signs)
        if plan is not None and plan.kind in (Kind.LESSON, Kind.SEARCH):
            for chain in pupils:
                chain.take_lesson(lesson(), search=plan.kind == Kind.SEARCH)
        return plan

    def _lesson(self, chains: list[TemperedChain], lists: np.ndarray, proposals: int) -> Lesson:
        for chain in chains:
            self.recipes.take_in(chain.recipes)
        target = self.step.target.sorted_by(chains[0].ladder.list_at(0), proposals)
        return make_lesson(target, lists, proposals, self.recipes, chains[0].rng)

    def _audit(self, plans: list[Round]) -> bool:
        """Search for a better mode if the chains hardly have, or they could agree in a poor one.

        It tells them, and so the verdict, the height that it reaches. Returns whether it ran.
        """
        usual = self.step.target.suggested_warm_up()
        warm_up = len(self.starts) * sum(plan.warm_up for plan in plans)
        if self.audited or (self.step.moves != "paper" and warm_up >= 2 * usual):
            return False
        self.audited = True
        height = best_height(self.step.target, usual, np.random.default_rng(self.starts[0].seed))
        for piece in self.kept.values():
            piece.chain.best_seen = max(piece.chain.best_seen, height)
            stats = piece.groups["sample_stats"]
            stats["best_log_posterior"] = stats["best_log_posterior"].clip(min=height)
        return True

    def _set_goals(self) -> None:
        """Have each chain carry on, knowing the best height so far."""
        best = max(piece.chain.height for piece in self.kept.values())
        for number, piece in self.kept.items():
            piece.chain.goal = max(best, piece.chain.best_seen)
            self.starts[number] = self.starts[number]._replace(chain=piece.chain)

    def _play(self, plan: Round, label: str) -> None:
        laggards = [number for number, piece in self.kept.items() if piece.chain.lags]
        numbers = laggards if laggards and plan.kind == Kind.CATCH_UP else range(len(self.starts))
        warm_up_draws = plan.warm_up / plan.proposals_per_draw
        tune = min(math.ceil(warm_up_draws), _TUNING_STEPS)
        self.step.warm_up_pace = warm_up_draws / max(tune, 1)
        self.step.proposals_per_draw = plan.proposals_per_draw
        total = len(numbers) * (warm_up_draws + plan.draws)
        with _progress(label if self.progressbar else None, total) as show:
            job = Job(self.step, tune, plan.draws, show)
            try:
                tasks = (delayed(run_chain)(job, self.starts[number]) for number in numbers)
                pieces = Parallel(self.n_jobs, prefer="threads")(tasks)
            finally:
                job.stopped = True  # after Ctrl-C or an error, other threads are still sampling
        for number, piece in zip(numbers, pieces, strict=True):
            self.kept[number] = piece if tune else _extend(self.kept[number], plan.thin, piece)

    def _result(self) -> xr.DataTree:
        groups = {}
        for name in GROUPS:
            chains = [self.kept[number].groups[name] for number in range(len(self.starts))]
            groups[name] = _concatenate(chains, "chain")
        return xr.DataTree.from_dict(groups | self.data)


def _extend(earlier: Piece, thin: int, later: Piece) -> Piece:
    groups = {
        name: _concatenate(
            [group.isel(draw=slice(thin - 1, None, thin)), later.groups[name]], "draw"
        )
        for name, group in earlier.groups.items()
    }
    return Piece(groups, later.chain)


def _concatenate(parts: list[xr.Dataset], dim: str) -> xr.Dataset:
    whole = xr.concat(parts, dim)
    return whole.assign_coords({dim: np.arange(whole.sizes[dim])})


@contextmanager
def _progress(label: str | None, total: float) -> Iterator[Callable[[float], None] | None]:
    if label is None:
        yield None
        return
    columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    unseen = not (console.is_interactive or console.is_jupyter)
    with Progress(*columns, console=console, transient=True, disable=unseen) as bar:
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
