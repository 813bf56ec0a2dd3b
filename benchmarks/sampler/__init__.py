"""Convergence and speed of the sampler."""
