"""The rotating log. Nothing from a transcript, and no secret, is ever passed to it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

LOG_NAME = "agent-island.log"
MAX_LOG_BYTES = 2**20
OLD_LOGS = 2


class _Handler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk must not fill the terminal too."""


@contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    logger = logging.getLogger("agent_island")
    handler: logging.Handler
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        handler = _Handler(
            folder / LOG_NAME, "a", MAX_LOG_BYTES, OLD_LOGS, "utf-8", errors="replace"
        )
    except OSError:
        handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):
            handler.close()
