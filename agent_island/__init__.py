"""Agent Island."""

__version__ = "0.1.0"
