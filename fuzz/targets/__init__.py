"""A module for each target. Its `prepare` returns the check that is made of each input."""
