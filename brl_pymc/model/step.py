"""The PyMC step method for rule lists."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods import STEP_METHODS, BlockedStep
from pymc.step_methods.compound import Competence
from pymc.util import get_random_generator, get_value_vars_from_user_vars

from ..sampler.chain import Chain, PaperChain
from ..sampler.consequents import draw_theta
from ..sampler.problem import MOVES
from ..sampler.target import Priors, Target, make_target
from ..sampler.tempered_chain import TemperedChain
from .distributions import ConsequentsRV, RuleListRV
from .recognise import as_priors, current_value, find_parts, is_random, observed_codes, prior_reader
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
        ``antecedents`` and ``theta``, which are also the default.
    moves : {"auto", "paper"}
        Tempered slot updates from searched starts, or exactly the paper's move, add and remove.
    proposals_per_draw : int, optional
        Counted over all temperatures. By default a pilot run sets it, and also how many each
        tuning step makes, which is more where modes are hard to find.
    """

    name = "rule_list"
    target: Target
    priors: Priors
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
        if moves not in CHAINS:
            raise ValueError(f"moves must be 'auto' or 'paper', not {moves!r}.")
        check_count("proposals_per_draw", proposals_per_draw)
        self.model = model = pm.modelcontext(model)
        self.parts = find_parts(model)
        self.vars = get_value_vars_from_user_vars([self.parts.rules, self.parts.theta], model)
        if vars is not None and set(get_value_vars_from_user_vars(vars, model)) != set(self.vars):
            raise ValueError(
                "RuleListStep samples 'antecedents' and 'theta' together, and no more."
            )
        self.var_names = [variable.name for variable in self.vars]
        self.rng = get_random_generator(rng)
        self.moves = moves
        self.slots = self.parts.rules.type.shape[0]
        self.read_priors = None
        if is_random(self.parts.parameters, model):
            self.read_priors = prior_reader(self.parts, model)
        self._read_model(initial_point)
        self.proposals_per_draw = proposals_per_draw or self.target.suggested_proposals()
        # The chain that the next run carries on; without one, each starts from its initial point.
        self.resume: Chain | None = None
        # How many draws' worth of proposals each tuning step makes.
        self.warm_up_pace = 1.0
        if moves == "auto" and proposals_per_draw is None:
            self.warm_up_pace = self.target.suggested_warm_up() / DRAWS / self.proposals_per_draw
        self.setup_chain(self.rng, tune=0, draws=0)

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        ours = var.owner is not None and isinstance(var.owner.op, RuleListRV | ConsequentsRV)
        return Competence.IDEAL if ours else Competence.INCOMPATIBLE

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        pairs = zip(self._fixed_values(), self._values_read, strict=True)
        if not all(now is then or np.array_equal(now, then) for now, then in pairs):
            self._read_model(None)  # pm.set_data was called since
        self.chain = self.resume
        if self.chain is not None:
            self.chain.attach(self.target)
        self.tune, self._draws = tune > 0, draws
        self._warm_up_proposals = round(tune * self.warm_up_pace * self.proposals_per_draw)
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
        padded = point[self.var_names[0]]
        rules = padded[padded >= 0].astype(np.int64)
        target, priors, unused_alpha = self.target, self.priors, self.unused_alpha
        if self.read_priors is not None:
            priors, unused_alpha = self.read_priors(point)
            target = target.under(priors)
        if self.chain is None:
            self.chain = CHAINS[self.moves](target, rules, self.rng)
        chain = self.chain

        if self.tune:
            rules = self._warm_up_further(chain, priors)
        elif self.read_priors is not None:
            rules = chain.follow(rules, target, self.proposals_per_draw)
        else:
            if self._last is not None and not np.array_equal(padded, self._last):
                chain.ladder.place(0, rules)
            chain.advance(self.proposals_per_draw)
            rules = chain.ladder.list_at(0)
        if len(rules) > self.slots:
            raise TooFewSlotsError(
                f"A list needs more than the model's {self.slots} slots; "
                f"call build_model with slots={2 * self.slots}."
            )

        log_posterior = chain.log_posterior(rules, target)
        theta = draw_theta(
            chain.counts(len(rules)), priors.alpha, unused_alpha, self.slots, chain.rng
        )
        self._last = np.full_like(padded, -1)
        self._last[: len(rules)] = rules
        values = dict(zip(self.var_names, (self._last, theta), strict=True))
        return {**point, **values}, [self._stats(chain, log_posterior)]

    def _warm_up_further(self, chain: Chain, priors: Priors) -> np.ndarray:
        if self.read_priors is not None:  # they are tracked in warm-up, and only then
            chain.target = chain.target.under(priors)
        if self._warm_up is None:
            self._warm_up = chain.warm_up(self._warm_up_proposals)
        self._credit += self.warm_up_pace * self.proposals_per_draw
        while self._credit > 0:
            self._credit -= next(self._warm_up, self._credit)
        return chain.ladder.list_at(0)

    def _stats(self, chain: Chain, log_posterior: float) -> dict[str, Any]:
        chain.best_seen = max(chain.best_seen, log_posterior)
        ladder, tally = chain.ladder, chain.work.tally
        stats = {
            "log_posterior": log_posterior,
            # Heights under different prior parameters cannot be compared.
            "best_log_posterior": chain.best_seen if self.read_priors is None else log_posterior,
            "proposals": self.proposals_per_draw,
            "temperatures": len(ladder.beta),
            "lowest_swap_rate": ladder.swap_rates().min(initial=1.0),
            "round_trips": ladder.round_trips,
            **dict(zip(_TALLIES, tally.ravel().tolist(), strict=True)),
        }
        tally[:] = 0
        return stats

    def _fixed_values(self) -> list[np.ndarray]:
        fixed = self.parts.data + (self.parts.parameters if self.read_priors is None else [])
        return [current_value(variable) for variable in fixed]

    def _read_model(self, point: Any) -> None:
        self._values_read = self._fixed_values()
        if self.read_priors is None:
            self.priors, self.unused_alpha = as_priors(self._values_read[2:])
        else:
            self.priors, self.unused_alpha = self.read_priors(point or self.model.initial_point(0))
        matches, weights = self._values_read[:2]
        bits = np.ascontiguousarray(matches).view(np.uint64)
        codes = observed_codes(self.parts, self.model)
        cardinalities = self.parts.rules.owner.op.cardinalities
        # With room beyond the slots, a chain can show that they are too few.
        capacity = min(2 * self.slots + 8, len(cardinalities))
        self.target = make_target(bits, cardinalities, codes, weights, self.priors, capacity)


def check_count(name: str, value: Any) -> None:
    """Refuse anything but None or a positive whole number."""
    if value is not None and not (isinstance(value, Integral) and int(value) > 0):
        raise ValueError(f"{name} must be a positive whole number, not {value!r}.")


STEP_METHODS.append(RuleListStep)
