"""Benchmarks of the three Bayesian-network classifiers."""
