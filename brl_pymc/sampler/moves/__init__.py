"""Exact moves. Each file begins with why its move leaves the posterior as it is."""
