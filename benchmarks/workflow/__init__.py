"""Benchmarks of what follows a fit: checks, LOO and the report."""
