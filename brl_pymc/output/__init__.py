"""Plots, the report, exports and saved models."""
