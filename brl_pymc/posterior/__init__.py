"""What the draws say: convergence, inclusion, the printed list and predictions."""
