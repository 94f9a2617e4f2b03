"""When its X server or Wayland compositor goes, Qt warns, and ends its loop or the process."""

import logging
import re
import sys
from contextlib import suppress

from PySide6.QtCore import QMessageLogContext, QtMsgType, qFormatLogMessage, qInstallMessageHandler

# The warning is Qt's only sign of it. Its other warnings may quote a session, so none is logged.
_LAST_WORDS = re.compile(r"The (X11|Wayland) connection (broke|experienced a fatal error)")

log = logging.getLogger(__name__)


def log_when_lost() -> None:
    is_lost = False

    def on_message(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
        nonlocal is_lost
        if lost := _LAST_WORDS.match(text):
            if is_lost:  # Qt repeats it at each pass of the loop
                return
            is_lost = True
            # Only a critical line is on disk by the time that the call returns.
            log.critical("the connection to the %s display is lost, so the app ends", lost[1])
        with suppress(OSError):  # The terminal may have gone with the display
            print(qFormatLogMessage(kind, context, text), file=sys.stderr, flush=True)

    qInstallMessageHandler(on_message)
