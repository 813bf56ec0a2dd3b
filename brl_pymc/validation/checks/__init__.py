"""Posterior predictive checks, for any classifier that has draws of its class probabilities."""
