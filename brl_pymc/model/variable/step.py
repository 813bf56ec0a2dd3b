"""The PyMC step method for `BRL` variables."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods import STEP_METHODS, BlockedStep
from pymc.step_methods.compound import Competence, StepMethodState
from pymc.step_methods.state import dataclass_state
from pymc.util import get_random_generator

from ...data.parameters import check_count
from ...posterior.variable import STATISTICS
from .chain import Adapted, VariableSampler
from .density import Density, Parts, find_variables
from .distributions import FingerprintRV, OwnRV


@dataclass_state
class BRLStepState(StepMethodState):
    adapted: dict[str, Adapted]
    tuned: int
    to_tune: int


class BRLStep(BlockedStep):
    """Update `BRL` variables under any likelihood that has a gradient.

    A bare `pm.sample` picks it; pass its options as ``pm.sample(brl={...})``. Lists are proposed
    under a normal approximation and accepted by the model's own density, so the draws are exact.

    Parameters
    ----------
    vars : list, optional
        Some `BRL` variables, or their parts. By default all of the model's.
    proposals_per_draw : int, optional
        Of changes to a list. By default warm-up sets it from the lists' length.
    """

    name = "brl"
    _state_class = BRLStepState

    def __init__(
        self,
        vars: Any = None,
        *,
        proposals_per_draw: int | None = None,
        model: pm.Model | None = None,
        rng: Any = None,
        initial_point: Any = None,
        compile_kwargs: Any = None,
    ) -> None:
        check_count("proposals_per_draw", proposals_per_draw)
        self.model = model = pm.modelcontext(model)
        every = find_variables(model)
        chosen, names = _choose(model, every, vars)
        self.vars = [model.rvs_to_values[model[name]] for name in names]
        self.var_names = names
        taken = {name for parts in every for name in parts.free}
        continuous = [v.name for v in model.continuous_value_vars if v.name not in taken]
        self._density = Density(model, every, compile_kwargs)
        # Every variable's row values enter the density, whichever step moves it.
        self._samplers = {
            parts.name: VariableSampler(
                parts, model, [*continuous, *every[:number]], proposals_per_draw
            )
            for number, parts in enumerate(every)
        }
        self._chosen = [parts.name for parts in chosen]
        stats = {f"{name}_{stat}": np.float64 for name in self._chosen for stat in STATISTICS}
        self.stats_dtypes: Any = [stats]
        self.stats_dtypes_shapes: Any = {name: (kind, []) for name, kind in stats.items()}
        self.rng = get_random_generator(rng)
        self.adapted: dict[str, Adapted] = {}
        self.tuned = self.to_tune = 0

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        ours = var.owner and isinstance(var.owner.op, OwnRV)
        return Competence.IDEAL if ours else Competence.INCOMPATIBLE

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        """With no warm-up, a restored `sampling_state` carries on as it is."""
        super().setup_chain(rng, tune, draws)
        for sampler in self._samplers.values():
            sampler.read_rows(self.model)
        self.tuned, self.to_tune = 0, tune
        if tune:
            self.adapted = {}

    def stop_tuning(self) -> None:
        self.to_tune = self.tuned

    def step(self, point: Any) -> tuple[Any, list[dict[str, Any]]]:
        full = point | {name: each.row_values(point) for name, each in self._samplers.items()}
        tuning, stats = None, dict[str, Any]()
        if self.tuned < self.to_tune:
            self.tuned += 1
            tuning = self.tuned, self.to_tune
        with np.errstate(all="ignore"):  # a proposal whose density is not finite is rejected
            for name in self._chosen:
                sampler = self._samplers[name]
                if name not in self.adapted:
                    self.adapted[name] = sampler.first_state(self._density, full, self.rng)
                full, own = sampler.draw(self.adapted[name], self._density, full, self.rng, tuning)
                stats |= {f"{name}_{stat}": value for stat, value in own.items()}
        return {name: np.asarray(full[name], old.dtype) for name, old in point.items()}, [stats]


def _choose(model: pm.Model, every: list[Parts], vars: Any) -> tuple[list[Parts], list[str]]:
    """The variables that `vars` asks for, and the names of all their free parts."""
    vars = vars if vars is None or isinstance(vars, list | tuple) else [vars]
    asked = {parts.name for parts in every} if vars is None else {each.name for each in vars}
    chosen = [parts for parts in every if asked & {parts.name, *parts.free}]
    names = [name for parts in chosen for name in parts.free]
    constants = asked | {f"{parts.name}_fingerprint" for parts in chosen}
    names += [
        rv.name
        for rv in model.free_RVs
        if isinstance(rv.owner.op, FingerprintRV) and rv.name in constants
    ]
    if not chosen or (asked := asked - {*names, *(parts.name for parts in chosen)}):
        raise ValueError(
            f"BRLStep samples BRL variables whose values are free; it cannot do {sorted(asked)}."
        )
    return chosen, list(dict.fromkeys(names))


STEP_METHODS.append(BRLStep)
