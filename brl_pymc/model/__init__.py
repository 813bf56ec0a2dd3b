"""The PyMC model, its step method, and running it until it converges."""
