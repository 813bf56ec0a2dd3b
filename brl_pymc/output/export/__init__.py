"""A fitted model as SQL, Python, JSON, Markdown or LaTeX."""
