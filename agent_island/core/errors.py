"""The one exception that a person is meant to read."""


class IslandError(Exception):
    """An expected failure. Its message is one line that names the cause and the next step."""
