"""`open`."""

from argparse import ArgumentParser, Namespace

from agent_island.cli.arguments import NAME_HELP, add_json
from agent_island.cli.link import ask, find_among
from agent_island.cli.output import tell
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Outcome
from agent_island.desktop.jump import go_to


def declare_open(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("name", nargs="?", metavar="NAME", help=NAME_HELP)
    choice.add_argument("--next", action="store_true", help="the one that has waited longest")
    add_json(parser)


def run_open(args: Namespace) -> None:
    try:
        reply = ask("attend", name=args.name, next=args.next)
    except IslandError:
        if args.next:
            raise
        reply = None  # No app is running, or the session is older than those it follows
    if reply and reply["outcome"]:
        outcome = Outcome(**reply["outcome"])
    else:
        outcome = go_to(*find_among(reply["sessionId"] if reply else args.name))
    tell(outcome, as_json=args.json)
