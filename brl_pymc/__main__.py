"""``python -m brl_pymc`` is the ``brl`` command."""

from .cli import main

if __name__ == "__main__":
    main()
