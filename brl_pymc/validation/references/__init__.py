"""The tuned tree and the regression that our models are set beside."""

from .models import ReferenceRegression, ReferenceTree, reference_models

__all__ = ["ReferenceRegression", "ReferenceTree", "reference_models"]
