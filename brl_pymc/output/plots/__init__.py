"""Plots. Each returns a matplotlib figure that pyplot does not hold; save it with `savefig`."""
