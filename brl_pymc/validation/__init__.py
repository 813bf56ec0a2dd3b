"""How well a fitted model does: predictive checks, scores on new rows, refits and decisions."""
