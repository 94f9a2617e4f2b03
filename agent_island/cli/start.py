"""The commands that run the engine: the tray app, `serve` and `demo`."""

import os
import time
from argparse import ArgumentParser, Namespace
from functools import partial

from agent_island.app import running
from agent_island.cli.allocator import share_one_heap
from agent_island.cli.arguments import Command, no_arguments
from agent_island.cli.link import ask_if_running
from agent_island.cli.output import say, warn
from agent_island.cli.serving import Start, serve
from agent_island.clients.registry import HOME_VARIABLES
from agent_island.core.errors import IslandError
from agent_island.core.launch import Launch
from agent_island.desktop.login_shell import places_for_app
from agent_island.ipc.lock import AlreadyRunningError, sole_instance

FIRST_INSTANCE_WAIT_S = 10.0
RETRY_S = 0.1


def run_app() -> None:
    share_one_heap()
    places = places_for_app(HOME_VARIABLES)
    try:
        with sole_instance(places) as lock:
            _show_or_serve(partial(running, places, lock), show_sessions=False)
    except AlreadyRunningError:
        _show_first_instance()


def declare_serve(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every event, as JSON")


def run_serve(args: Namespace) -> None:
    share_one_heap()
    places = places_for_app(HOME_VARIABLES)
    with sole_instance(places) as lock:
        serve(partial(running, places, lock), as_json=args.json)


def run_demo(args: Namespace) -> None:
    from agent_island.demo.stage import staged

    with staged() as places, sole_instance(places) as lock:
        warn(f"the demo's home is {places.config_file.parent.parent}, and goes when you quit")
        variables = {name: os.environ[name] for name in ("AGENT_ISLAND_HOME", *HOME_VARIABLES)}
        say(f"To point a command at it: {Launch(['agent-island', 'ls'], None, variables).line}")
        _show_or_serve(partial(running, places, lock), show_sessions=True)


def _show_or_serve(start: Start, *, show_sessions: bool) -> None:
    from agent_island.ui.bindings import load_qt
    from agent_island.ui.preflight import has_display, missing_libraries

    if not has_display():
        warn("there is no display, so this runs as `agent-island serve`")
        serve(start, as_json=False)
        return
    if missing := missing_libraries():
        raise IslandError(missing)
    load_qt()
    from agent_island.ui.main import run

    run(start, show_sessions=show_sessions)


def _show_first_instance() -> None:
    deadline = time.monotonic() + FIRST_INSTANCE_WAIT_S
    while (reply := ask_if_running("show_window")) is None:  # It may still be starting
        if time.monotonic() > deadline:
            raise IslandError("another instance holds this home but does not answer; end it first")
        time.sleep(RETRY_S)
    if not reply["shown"]:
        raise IslandError("`agent-island serve` is already running for this home; stop it first")
    say("Agent Island is already running, and shows its window.")


COMMANDS = {
    "serve": Command(declare_serve, run_serve),
    "demo": Command(no_arguments, run_demo),
}
