"""Coverage-guided fuzzing with atheris. Run `python -m fuzz`."""
