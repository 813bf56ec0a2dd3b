"""The PyMC step method for rule lists."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pymc as pm
from pymc.step_methods import STEP_METHODS, BlockedStep
from pymc.step_methods.compound import Competence
from pymc.util import get_random_generator, get_value_vars_from_user_vars

from ..data.parameters import check_choice, check_count
from ..rules.conjunctions import Conjunctions
from ..rules.prior import Priors
from ..sampler.chain import Chain, PaperChain, State
from ..sampler.codes import decode, list_codes
from ..sampler.problem import MOVES
from ..sampler.target import Target, make_target
from ..sampler.warm_up.tempered_chain import TemperedChain
from .distributions import AlphaRV, ConsequentsRV
from .list_priors import RuleListRV
from .recognise import current_value, find_parts, is_random, prior_reader, training_rows
from .rounds import DRAWS

CHAINS: dict[str, type[Chain]] = {"auto": TemperedChain, "paper": PaperChain}
_TALLIES = [f"{move}_{what}" for move in MOVES for what in ("tried", "accepted")]


class TooFewSlotsError(RuntimeError):
    """The posterior holds lists that are longer than the model has room for."""


class RuleListStep(BlockedStep):
    """Update the list with ``theta`` summed out, then draw ``theta`` given the list.

    A bare `pm.sample` picks it for a model from `build_model`; pass its options as
    ``pm.sample(rule_list={"moves": "paper"})``. It refuses a model in which anything else
    depends on the list or on ``theta``.

    Parameters
    ----------
    vars : list, optional
        The list, ``theta`` and a random ``alpha``, which are also the default.
    moves : {"auto", "paper"}
        Tempered slot updates from searched starts, or exactly the paper's move, add and remove.
    proposals_per_draw : int, optional
        Counted over all temperatures. By default a short first run sets it, and also how many each
        tuning step makes, which is more where modes are hard to find.
    """

    name = "rule_list"
    target: Target
    stats_dtypes_shapes: dict[str, Any] = {  # noqa: RUF012 (PyMC reads it from the class)
        "log_posterior": (np.float64, []),
        "best_log_posterior": (np.float64, []),
        "proposals": (np.int64, []),
        "temperatures": (np.int64, []),
        "lowest_swap_rate": (np.float64, []),
        "round_trips": (np.int64, []),
        **{name: (np.int64, []) for name in _TALLIES},
    }

    def __init__(
        self,
        vars: Any = None,
        *,
        moves: str = "auto",
        proposals_per_draw: int | None = None,
        model: pm.Model | None = None,
        rng: Any = None,
        initial_point: Any = None,
        compile_kwargs: Any = None,
    ) -> None:
        check_choice("moves", moves, [*CHAINS])
        check_count("proposals_per_draw", proposals_per_draw)
        self.model = model = pm.modelcontext(model)
        self.parts = find_parts(model)
        self.vars = get_value_vars_from_user_vars(self.parts.free, model)
        self.var_names = [variable.name for variable in self.vars]
        if vars is not None and set(get_value_vars_from_user_vars(vars, model)) != set(self.vars):
            raise ValueError(f"RuleListStep samples {self.var_names} together, and no more.")
        self.basis = self.parts.rules.owner.op.basis
        if moves == "paper" and isinstance(self.basis, Conjunctions):
            raise ValueError("moves='paper' draws from a fixed pool, so it needs pool='frequent'.")
        self.rng = get_random_generator(rng)
        self.moves, self.chain_type = moves, CHAINS[moves]
        self.slots = self.parts.rules.type.shape[0]
        self.read_priors = None
        if is_random(self.parts.parameters, model):
            self.read_priors = prior_reader(self.parts, model)
        self._read_model(initial_point)
        self.proposals_per_draw = proposals_per_draw or self.target.suggested_proposals()
        # The chains that the next run carries on; without any, each starts from its initial point.
        self._resumed: list[Chain] = []
        # The proposals of each tuning step.
        self.warm_up_pace: float = self.proposals_per_draw
        if moves == "auto" and proposals_per_draw is None:
            self.warm_up_pace = self.target.suggested_warm_up() / DRAWS
        self.setup_chain(self.rng, tune=0, draws=0)

    def resuming(self, chains: list[Chain], proposals_per_draw: int, warm_up_pace: float) -> Self:
        """A copy for one call of `pm.sample`, whose chains carry on from copies of these."""
        other = copy.copy(self)
        other._resumed = list(chains)
        other.proposals_per_draw, other.warm_up_pace = proposals_per_draw, warm_up_pace
        return other

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        ours = var.owner and isinstance(var.owner.op, RuleListRV | ConsequentsRV | AlphaRV)
        return Competence.IDEAL if ours else Competence.INCOMPATIBLE

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        pairs = zip(self._fixed_values(), self._values_read, strict=True)
        if not all(now is then or np.array_equal(now, then) for now, then in pairs):
            self._read_model(None)  # pm.set_data was called since
        self.chain = self._resumed.pop(0).copy() if self._resumed else None
        if self.chain is not None:
            self.chain.attach(self.target)
        self.tune, self._draws = tune > 0, draws
        self._warm_up_proposals = round(tune * self.warm_up_pace)
        self._warm_up: Iterator[int] | None = None
        self._credit = 0.0
        self._last: np.ndarray | None = None

    def stop_tuning(self) -> None:
        """End all adaptation, after any warm-up that is still owed."""
        for _ in self._warm_up or ():
            pass
        self.tune, self._warm_up = False, None
        if self.chain is not None:
            self.chain.work.tally[:] = 0
            self.chain.sort_rows(self._draws * self.proposals_per_draw)

    def step(self, point: Any) -> tuple[Any, list[dict[str, Any]]]:
        given = point[self.var_names[0]]
        target, unused_alpha = self.target, self.unused_alpha
        if self.read_priors is not None:
            priors, unused_alpha = self.read_priors(point)
            alpha = point[self.var_names[2]] if priors.random_alpha else priors.alpha
            target = target.under(priors, alpha)
        if self.chain is None:
            self.chain = self.chain_type(target, list_codes(given), self.rng)
        chain = self.chain

        if self.tune:
            state = self._warm_up_further(chain, target)
        elif self.read_priors is not None:
            state = chain.follow(list_codes(given), target, self.proposals_per_draw)
        else:
            if self._last is not None and not (given is self._last or (given == self._last).all()):
                chain.ladder.place(0, list_codes(given))
            chain.advance(self.proposals_per_draw)
            state = chain.state()
        rules, terms = state
        if len(rules) > self.slots:
            raise TooFewSlotsError(
                f"A list needs more than the model's {self.slots} slots; "
                f"call build_model with slots={2 * self.slots}."
            )

        log_posterior, alpha = target.log_posterior(chain.work, rules, terms), terms.alpha[:-1]
        theta = target.draw_theta(
            chain.work, terms, len(rules), self.slots, unused_alpha, chain.rng
        )
        self._last = np.full(given.shape, -1)
        self._last[: len(rules)] = rules if given.ndim == 1 else decode(rules, given.shape[1])
        values = dict(zip(self.var_names, (self._last, theta, alpha.copy()), strict=False))
        return {**point, **values}, [self._stats(chain, log_posterior)]

    def _warm_up_further(self, chain: Chain, target: Target) -> State:
        if self.read_priors is not None:  # they are tracked in warm-up, and only then
            chain.target = target
        if self._warm_up is None:
            self._warm_up = chain.warm_up(self._warm_up_proposals)
        self._credit += self.warm_up_pace
        while self._credit > 0:
            self._credit -= next(self._warm_up, self._credit)
        return chain.state()

    def _stats(self, chain: Chain, log_posterior: float) -> dict[str, Any]:
        chain.best_seen = max(chain.best_seen, log_posterior)
        ladder, tally = chain.ladder, chain.work.tally
        stats = {
            "log_posterior": log_posterior,
            # Log posteriors under different prior parameters cannot be compared.
            "best_log_posterior": chain.best_seen if self.read_priors is None else log_posterior,
            "proposals": self.proposals_per_draw,
            "temperatures": len(ladder.beta),
            "lowest_swap_rate": ladder.lowest_swap_rate(),
            "round_trips": ladder.round_trips,
            **dict(zip(_TALLIES, tally.ravel().tolist(), strict=True)),
        }
        tally[:] = 0
        return stats

    def _fixed_values(self) -> list[np.ndarray]:
        fixed = [*self.parts.data, self.model.rvs_to_values[self.parts.labels]]
        fixed += self.parts.parameters if self.read_priors is None else []
        return [current_value(variable) for variable in fixed]

    def _read_model(self, point: Any) -> None:
        self._values_read = self._fixed_values()
        priors: Priors
        if self.read_priors is None:
            priors, self.unused_alpha = self.parts.as_priors(self._values_read[-4:])
        else:
            priors, self.unused_alpha = self.read_priors(point or self.model.initial_point(0))
        # With room beyond the slots, a chain can show that they are too few.
        capacity = 2 * self.slots + 8
        if not isinstance(self.basis, Conjunctions):
            capacity = min(capacity, len(self.basis))
        rows = training_rows(self.parts, self.model)
        if (family := self.parts.family) is None:
            self.target = make_target(self.basis, *rows, priors, capacity)
        else:
            from ..sampler.family_target import make_family_target  # it would slow other compiling

            self.target = make_family_target(family, self.basis, *rows, priors, capacity)


STEP_METHODS.append(RuleListStep)
