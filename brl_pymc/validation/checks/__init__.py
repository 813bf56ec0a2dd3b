"""Posterior predictive checks, for every model of this package."""
