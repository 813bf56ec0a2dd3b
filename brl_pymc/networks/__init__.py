"""Bayesian-network classifiers: counts, structures and inference."""
