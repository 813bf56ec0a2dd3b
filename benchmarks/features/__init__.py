"""What every feature costs, through Python and through ``brl``."""
