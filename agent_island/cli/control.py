"""`compact` and `cancel`. They speak to the client itself, so they need no running app."""

import asyncio
from argparse import ArgumentParser, Namespace

from agent_island.cli.link import find_session
from agent_island.cli.output import say
from agent_island.control.turns import cancel, compact
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Outcome


def declare_compact(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a session's name, id or id prefix")


declare_cancel = declare_compact


def run_compact(args: Namespace) -> None:
    _tell(asyncio.run(compact(find_session(args.name))))


def run_cancel(args: Namespace) -> None:
    _tell(asyncio.run(cancel(find_session(args.name))))


def _tell(outcome: Outcome) -> None:
    if not outcome.done:
        raise IslandError(": ".join(filter(None, (outcome.message, outcome.command))))
    say(outcome.message)
