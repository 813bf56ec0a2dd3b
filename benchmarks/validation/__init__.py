"""Outside references, simulations and timings for evaluate, validate and weights."""
