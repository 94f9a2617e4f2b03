"""`compact` and `cancel`. They speak to the client itself, so they need no running app."""

import asyncio
from argparse import ArgumentParser, Namespace

from agent_island.cli.arguments import add_name
from agent_island.cli.link import find_among, find_session
from agent_island.cli.output import tell
from agent_island.control.turns import cancel, compact


def declare_compact(parser: ArgumentParser) -> None:
    add_name(parser)


def declare_cancel(parser: ArgumentParser) -> None:
    add_name(parser)


def run_compact(args: Namespace) -> None:
    tell(asyncio.run(compact(*find_among(args.name))))


def run_cancel(args: Namespace) -> None:
    tell(asyncio.run(cancel(find_session(args.name))))
