"""Sampling until the chains have converged, or the budget is spent."""

import logging
import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import xarray as xr
from joblib import Parallel, delayed, effective_n_jobs
from pymc.initial_point import make_initial_point_fn
from sklearn.exceptions import ConvergenceWarning

from ..data.parameters import check_count
from ..posterior.convergence import Convergence, convergence_report
from ..rules.antecedents import Antecedents
from ..sampler.chain import Chain
from ..sampler.codes import list_codes
from ..sampler.warm_up.plain_chain import PlainChain
from ..sampler.warm_up.pooling import Pooled, pool_proposals, stickiness
from ..sampler.warm_up.rewrites import FoundRewrites
from ..sampler.warm_up.search import best_log_posterior
from ..sampler.warm_up.tempered_chain import TemperedChain
from . import rounds
from .budget import FIRST_SHARE, Budget
from .build import build_model
from .progress import Reporter
from .results import Results, earlier_draws
from .rounds import Kind, Round, Signs
from .step import RuleListStep, TooFewSlotsError
from .tasks import Job, Piece, run_chains


def sample_rule_lists(
    antecedents: Antecedents,
    X: Any,
    y: Any,
    *,
    moves: str = "auto",
    chains: int = 4,
    draws: int | None = None,
    proposals_per_draw: int | None = None,
    max_time: float | None = None,
    earlier: xr.DataTree | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    progressbar: bool = False,
    **model_options: Any,
) -> tuple[xr.DataTree, Convergence]:
    """Sample `build_model(antecedents, X, y, **model_options)`, and warn unless it converged.

    `draws=None` runs until converged; a number is the kept draws of each chain, after as many
    for warm-up. `earlier` is a result for the same model, whose chains are carried on.
    """
    check_count("chains", chains)
    check_count("draws", draws)
    deadline = math.inf if max_time is None else time.time() + max_time
    seed = np.random.default_rng(random_state).integers(2**62)
    while True:
        model = build_model(antecedents, X, y, **model_options)
        results = Results(model)
        if earlier is not None and earlier["posterior"].attrs.get("model") != results.digest:
            message = "The rows or the model have changed, so warm_start starts afresh."
            warnings.warn(message, stacklevel=3)
            earlier = None
        if earlier is not None and earlier["posterior"].sizes["slot"] > len(model.coords["slot"]):
            model_options["slots"] = earlier["posterior"].sizes["slot"]
            continue
        step = RuleListStep(model=model, moves=moves, proposals_per_draw=proposals_per_draw)
        if max_time is not None:  # compiling, on first use, must not leave no time at all
            deadline = max(deadline, time.time() + max_time / 2)
        try:
            with _quiet_pymc():
                run = _Run(
                    step, results, int(seed), chains, deadline, n_jobs, Reporter(progressbar)
                )
                idata, report = run.sample(draws, earlier)
        except TooFewSlotsError:
            model_options["slots"] = 2 * step.slots
            continue
        if not report.converged:
            warnings.warn(f"{report.verdict} {report.advice}", ConvergenceWarning, stacklevel=3)
        return idata, report


class _Run:
    """The chains of one fit, and the draws that are kept of each."""

    def __init__(
        self,
        step: RuleListStep,
        results: Results,
        seed: int,
        n_chains: int,
        deadline: float,
        n_jobs: int | None,
        reporter: Reporter,
    ) -> None:
        self.step, self.target, self.n_chains = step, step.target, n_chains
        self.n_jobs, self.reporter = n_jobs, reporter
        self.budget = Budget(
            self.target, n_chains, deadline, min(effective_n_jobs(n_jobs), n_chains)
        )
        self.rng = np.random.default_rng(seed)
        self.from_prior = make_initial_point_fn(model=step.model)
        self.point = self.from_prior(0)
        self.results = results
        self.kept: list[Piece] = []
        self.played: list[Round] = []
        self.rewrites = FoundRewrites()
        self.audited = False

    def sample(self, draws: int | None, earlier: Any) -> tuple[xr.DataTree, Convergence]:
        step, others = self.step, list[Piece]()
        plan = rounds.first_round(draws, step.proposals_per_draw, step.warm_up_pace)
        if earlier is None:
            chains = [self._new_chain(step.chain_type) for _ in range(self.n_chains)]
        else:
            plan, chains, others = self._resume(earlier, plan)
        fixed = draws is not None or self.n_chains == 1
        share = self.budget.left() / self.n_chains * (1 if fixed else FIRST_SHARE)
        if plan.proposals > share and self.target.is_smooth and not fixed:
            return self._sample_apart([*self.kept, *others])
        if not fixed or self.budget.is_timed:
            plan = plan.within(share)
        self._play(plan, chains, "Sampling")
        while True:
            idata, report = self._judge()
            if report.converged and self._audit():
                idata, report = self._judge()
            if fixed:
                return idata, report
            following = self._prepare(report)
            if following is None:
                return idata, report
            if self.budget.is_hopeless(report, following):
                return self._sample_apart([*self.kept, *others])
            left = self.budget.left(report) / self.n_chains
            if following.proposals > left:
                following = rounds.last_round(report, left)
                if following is None or report.converged:
                    return idata, report
            label = f"Sampling on (R-hat {report.rhat:.2f}, ESS {report.ess:.0f})"
            self._play(following, [piece.chain for piece in self.kept], label)

    def _new_chain(self, kind: type[Chain]) -> Chain:
        rng = self.rng.spawn(1)[0]
        start = self.from_prior(rng.integers(2**30))[self.step.var_names[0]]
        return kind(self.target, list_codes(start), rng)

    def _resume(self, earlier: Any, plan: Round) -> tuple[Round, list[Chain], list[Piece]]:
        """The first round, its chains, and the draws of any further ones that ran before."""
        self.rng = np.random.default_rng(
            [self.rng.integers(2**62), *earlier["posterior"].sizes.values()]
        )
        pieces = [
            Piece(draws, stats, self._new_chain(self.step.chain_type))
            for draws, stats in earlier_draws(earlier, self.point)
        ]
        for piece in pieces:
            piece.chain.restart(list_codes(piece.draws[self.step.var_names[0]][-1]))
            piece.chain.best_seen = piece.stats["best_log_posterior"].max()
        self.kept, others = pieces[: self.n_chains], pieces[self.n_chains :]
        self.n_chains = len(self.kept)
        self._share(self._pooled(int(pieces[0].stats["proposals"].sum())), search=False)
        apart = max(plan.proposals_per_draw, int(pieces[0].stats["proposals"].max()))
        plan = Round(Kind.RESUME, plan.draws * apart // 4, plan.draws, apart)
        return plan, [piece.chain for piece in self.kept], others

    def _prepare(self, report: Convergence) -> Round | None:
        """Choose the next round, if any, and tell the chains what they need for it."""
        chains = [piece.chain for piece in self.kept]
        best = max(chain.best for chain in chains)
        for chain in chains:
            chain.goal = max(best, chain.best_seen)
        pooled = cache(partial(self._pooled, report.draws * report.proposals_per_draw))
        signs = Signs(
            some_lag=any(chain.lags for chain in chains),
            stickiness=stickiness(self._lists()) if self.target.is_pool else 0.0,
            smooth=self.target.is_smooth,
            speed_up=lambda: pooled().speed_up,
        )
        plan = rounds.next_round(report, self.played, signs)
        affordable = plan is not None and plan.proposals * self.n_chains <= self.budget.left(report)
        if plan and affordable and plan.kind in (Kind.POOL, Kind.SEARCH):
            self._share(pooled(), search=plan.kind == Kind.SEARCH)
        return plan

    def _lists(self) -> np.ndarray:
        draws = np.array([piece.draws[self.step.var_names[0]] for piece in self.kept])
        return self.results.codes(draws)

    def _tempered(self) -> list[TemperedChain]:
        return [piece.chain for piece in self.kept if isinstance(piece.chain, TemperedChain)]

    def _pooled(self, proposals: int) -> Pooled:
        for chain in self._tempered():
            self.rewrites.take_in(chain.found)
        lists = self._lists()
        target = self.target.sorted_by(list_codes(lists[0, -1]), proposals)
        return pool_proposals(target, lists, proposals, self.rewrites, self.rng)

    def _share(self, pooled: Pooled, *, search: bool) -> None:
        for chain in self._tempered():
            chain.adopt(pooled, search=search)

    def _audit(self) -> bool:
        """Search for a better mode if the chains hardly have, or they could agree in a poor one.

        It tells them, and so the verdict, how high it gets. Returns whether it ran.
        """
        usual = self.target.suggested_warm_up()
        warm_up = self.n_chains * sum(plan.warm_up for plan in self.played)
        if self.audited or (self.step.moves != "paper" and warm_up >= 2 * usual):
            return False
        self.audited = True
        best = best_log_posterior(self.target, usual, int(self.rng.integers(2**62)))
        for piece in self.kept:
            piece.chain.best_seen = max(piece.chain.best_seen, best)
            piece.stats["best_log_posterior"] = piece.stats["best_log_posterior"].clip(min=best)
        return True

    def _play(self, plan: Round, chains: list[Chain], label: str) -> None:
        """Run a round. One that the deadline cuts short is dropped, if there are earlier draws."""
        numbers = [n for n, chain in enumerate(chains) if plan.kind == Kind.CATCH_UP and chain.lags]
        numbers = numbers or list(range(len(chains)))
        pieces = self._run(plan, [chains[number] for number in numbers], label)
        self.played.append(plan)
        if not self.kept:
            self.kept = pieces
        elif len(pieces) == len(numbers):
            for number, piece in zip(numbers, pieces, strict=True):
                before = self.kept[number].take(slice(plan.thin - 1, None, plan.thin))
                joins = plan.kind in (Kind.EXTEND, Kind.RESUME)
                self.kept[number] = before.followed_by(piece) if joins else piece

    def _run(self, plan: Round, chains: list[Chain], label: str) -> list[Piece]:
        n_tasks = min(effective_n_jobs(self.n_jobs), len(chains))
        parts = np.array_split(np.arange(len(chains)), n_tasks)
        total = len(chains) * plan.proposals
        with self.budget.spending(total), self.reporter.round(label, total) as show:
            job = Job(self.step, self.point, plan, self.budget.deadline, show)
            try:
                done = Parallel(self.n_jobs, prefer="threads")(
                    delayed(run_chains)(job, [chains[n] for n in part], int(not self.kept))
                    for part in parts
                )
            finally:
                job.stopped = True  # after Ctrl-C or an error, other threads are still sampling
        return [piece for pieces in done for piece in pieces]

    def _sample_apart(self, earlier: list[Piece]) -> tuple[xr.DataTree, Convergence]:
        """Spend the rest on many independent chains, whose average is the best that can be had."""
        n_chains, plan = self.budget.many_chains(len(earlier))
        kind = PlainChain if self.target.is_smooth else TemperedChain
        chains = [self._new_chain(kind) for _ in range(n_chains)]
        self.kept = earlier
        label = f"The chains will not meet in time; running {n_chains} independent ones"
        pieces = [*earlier, *(self._run(plan, chains, label) if chains else [])]
        fewest = min(plan.draws, *map(len, pieces))
        spaced = [
            len(piece) - 1 - np.arange(fewest)[::-1] * len(piece) // fewest for piece in pieces
        ]
        self.kept = [piece.take(kept) for piece, kept in zip(pieces, spaced, strict=True)]
        return self._judge()

    def _judge(self) -> tuple[xr.DataTree, Convergence]:
        idata = self.results.of([piece[:2] for piece in self.kept])
        return idata, convergence_report(idata)


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    """Each pm.sample mutes the logger and restores it, which threads can do in the wrong order."""
    logger = logging.getLogger("pymc")
    level = logger.level
    try:
        yield
    finally:
        logger.setLevel(level)
