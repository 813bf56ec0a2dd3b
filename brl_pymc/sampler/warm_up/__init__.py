"""Heuristics that choose starts and tune proposals. None of them changes the posterior."""
