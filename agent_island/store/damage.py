"""A damaged file of ours is kept, for whoever can still rescue something from it."""

import time
from itertools import count
from pathlib import Path


def set_aside(path: Path) -> Path:
    """Rename it, never over an earlier one, and return its new path. Raises OSError."""
    name = f"{path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (path.with_name(f"{name}-{number}" if number else name) for number in count())
    return path.rename(next(free for free in names if not free.exists()))
