"""From a raw target to the `Outcome` of its kind."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from sklearn.base import is_classifier, is_regressor

from ..data.responses import Response, read_numbers
from ..families.survival import Survival
from .classes import Classes, check_threshold
from .fitted import FittedModel
from .numeric import Counts, Numbers
from .outcome import Outcome, refuse_options
from .survival import Times


def read_outcome(model: Any, y: Any, options: Mapping[str, Any], *, fitted: bool) -> Outcome:
    """The target as this model's kind of outcome. Another library's has classes or numbers."""
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(model, FittedModel):
        return model.outcome(y, **given)
    if is_regressor(model):
        return family_outcome("normal", read_numbers(y), **given)
    if not is_classifier(model):
        raise TypeError(f"Expected a classifier, a regressor or one of our models, not {model!r}.")
    known = (str(getattr(y, "name", None) or "y"), model.classes_) if fitted else None
    return Classes.read(y, known, **given)


def family_outcome(family: str, response: Response, **options: Any) -> Outcome:
    """A target without classes. By default, times get the horizon that a fit to them would."""
    if family != "survival":
        refuse_options(options, "counts" if family == "poisson" else "numbers")
        return Counts(response) if family == "poisson" else Numbers(response)
    horizon, threshold = options.pop("horizon", None), options.pop("threshold", None)
    refuse_options(options, "survival times")
    if horizon is None:
        horizon = Survival.learn(response).horizon
    if not (isinstance(horizon, Real) and 0 < float(horizon) < math.inf):
        raise ValueError(f"horizon must be one time after 0, not {horizon!r}.")
    return Times(response, float(horizon), check_threshold(threshold))
