"""`BRL`: a rule list as a variable of any PyMC model, and the step method that samples it."""
