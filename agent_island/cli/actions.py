"""`open`, `cancel` and `compact`. They go through the app, or do without it if none runs."""

import asyncio
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from agent_island.cli.arguments import NAME_HELP, Command, add_json, add_name
from agent_island.cli.link import caller, find_among, full_name, known_to_app
from agent_island.cli.output import tell, warn
from agent_island.clients.registry import calling_session_id
from agent_island.core.outcome import Outcome
from agent_island.core.session import Session
from agent_island.ipc.client import call
from agent_island.service.visits import Visit, carry_out
from agent_island.store.places import Places
from agent_island.warden.senders import PERSON, Sender, identify

if TYPE_CHECKING:
    from agent_island.service.actions import Actions

ACTION_WAIT_S = 660.0  # A compaction may take ten minutes

Act = Callable[["Actions", Sender, Session], Awaitable[Outcome | Visit]]


def declare_open(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("name", nargs="?", metavar="NAME", help=NAME_HELP)
    choice.add_argument(
        "--next",
        action="store_true",
        help="the unseen one that has waited longest, or else the next that is blocked",
    )
    add_json(parser)


def declare_named(parser: ArgumentParser) -> None:
    add_name(parser)
    add_json(parser)


def run_open(args: Namespace) -> None:
    async def act(actions: "Actions", sender: Sender, session: Session) -> Visit:
        return actions.open(sender, session)

    outcome = _in_app("open", next=True) if args.next else _anywhere("open", args.name, act)
    tell(outcome, as_json=args.json)


def run_cancel(args: Namespace) -> None:
    async def act(actions: "Actions", sender: Sender, session: Session) -> Outcome:
        from agent_island.service.actions import cancel_outcome

        return cancel_outcome(*await actions.cancel(sender, [session]))

    tell(_anywhere("cancel", args.name, act), as_json=args.json)


def run_compact(args: Namespace) -> None:
    async def act(actions: "Actions", sender: Sender, session: Session) -> Outcome | Visit:
        return await actions.compact(sender, session)

    tell(_anywhere("compact", args.name, act), as_json=args.json)


def _anywhere(operation: str, name: str, act: Act) -> Outcome:
    if known := known_to_app(name := full_name(name)):
        return _in_app(operation, name=known["sessionId"])
    return asyncio.run(_here(act, *find_among(name)))


def _in_app(operation: str, **params: object) -> Outcome:
    params["caller"] = caller()
    reply = call(Places.from_environment(), operation, params, wait_s=ACTION_WAIT_S)
    if "outcome" in reply:
        return Outcome(**reply["outcome"])
    session, others = find_among(reply["sessionId"])
    session = replace(session, tmux_socket=reply.get("tmuxSocket"))
    return asyncio.run(carry_out(Visit(session, reply["compactCommand"]), others))


async def _here(act: Act, session: Session, others: list[Session]) -> Outcome:
    from agent_island.service.actions import without_app

    def tell_problem(topic: str, text: str | None) -> None:
        if text:
            warn(text)

    async with without_app(Places.from_environment(), tell_problem) as actions:
        result = await act(actions, identify(others, calling_session_id()) or PERSON, session)
    return await carry_out(result, others) if isinstance(result, Visit) else result


COMMANDS = {
    "open": Command(declare_open, run_open),
    "cancel": Command(declare_named, run_cancel),
    "compact": Command(declare_named, run_compact),
}
