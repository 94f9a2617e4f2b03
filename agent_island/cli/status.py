"""`status`. A status bar runs it every few seconds, so it imports no client and reads no home."""

import re
import signal
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from agent_island.cli.arguments import Command
from agent_island.cli.output import emit, say
from agent_island.core import wording
from agent_island.core.fields import moment
from agent_island.core.wire import Json
from agent_island.ipc.client import NoReplyError, NotRunningError, call, get_status
from agent_island.store.places import Places

COUNTS = ("blocked", "failed", "finished", "working", "warnings")
NO_APP: Json = {**dict.fromkeys(COUNTS), "snoozedUntil": None, "running": False}
ANSWER_WAIT_S = 5.0
LOOK_AGAIN_S = 1.0  # With `--follow`, between two looks for an app

_KEY = r"(?<![#$])\{(\w+)\}"  # tmux and the shell have braces of their own


def declare_status(parser: ArgumentParser) -> None:
    form = parser.add_mutually_exclusive_group()
    keys = ", ".join(f"{{{key}}}" for key in NO_APP)
    form.add_argument("--format", type=_checked, metavar="TEXT", help=f"with any of {keys}")
    form.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--follow", action="store_true", help="print a line at each change")


def run_status(args: Namespace) -> None:
    printed: list[object] = []

    def show(status: Json) -> None:
        line = status if args.json else _filled(args.format, status)
        if [line] != printed:
            printed[:] = [line]
            emit(line) if isinstance(line, dict) else say(line)

    places = Places.from_environment()
    if not args.follow:
        try:
            show(get_status(places, ANSWER_WAIT_S))
        except NotRunningError:
            show(NO_APP)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:  # A status bar outlives the app
            with suppress(NotRunningError, NoReplyError):
                call(places, "status", {"follow": True}, on_event=show, wait_s=None)
            show(NO_APP)
            time.sleep(LOOK_AGAIN_S)


def _checked(text: str) -> str:
    if unknown := [key for key in re.findall(_KEY, text) if key not in NO_APP]:
        raise ArgumentTypeError(f"there is no key {{{unknown[0]}}}; use {', '.join(NO_APP)}")
    return text


def _filled(text: str | None, status: Json) -> str:
    until = moment(status["snoozedUntil"])
    shown = {key: wording.UNKNOWN if status[key] is None else str(status[key]) for key in COUNTS}
    shown["snoozedUntil"] = wording.moment(until, time.time()) if until else ""
    shown["running"] = str(status["running"]).lower()
    if text is not None:
        return re.sub(_KEY, lambda key: shown[key[1]], text)
    if not status["running"]:
        return "Agent Island is off"
    if not (line := wording.counts_text(*(status[key] for key in COUNTS[:-1]))):
        return ""
    warnings = status["warnings"] and wording.counted(status["warnings"], "warning")
    return wording.dotted(
        line, warnings, f"snoozed until {shown['snoozedUntil']}" if until else None
    )


COMMANDS = {
    "status": Command(declare_status, run_status),
}
