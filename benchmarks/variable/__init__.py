"""`BRL` inside larger models: its speed beside pymc-bart, and whether it tells the truth."""
